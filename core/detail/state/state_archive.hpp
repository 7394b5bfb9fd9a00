#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include <halostep/core/error.hpp>
#include <halostep/core/state.hpp>

namespace halostep {

/// Saves values in a state, or restores them from one, so that a class names its state only once:
///
///     void serialize(const StateArchive& archive) { archive.serialize("sweeps", sweeps_); }
///
/// The names are part of the checkpoint format. Whole numbers are exact up to 2^53.
class StateArchive {
 public:
  static StateArchive saving(State& to) { return {&to, &to, ""}; }
  static StateArchive restoring(const State& from) { return {&from, nullptr, ""}; }

  [[nodiscard]] bool restores() const { return to_ == nullptr; }
  /// The same archive, with "part." before each name.
  [[nodiscard]] StateArchive under(const std::string& part) const {
    return {from_, to_, prefix_ + part + "."};
  }
  [[nodiscard]] bool has(const std::string& name) const {
    return from_->records.contains(prefix_ + name);
  }

  [[nodiscard]] bool has_array(const std::string& name) const {
    return from_->arrays.contains(prefix_ + name);
  }

  /// A number, a flag or an enumerator.
  template <class T>
  void serialize(const std::string& name, T& value) const {
    serialize(name, std::span<T>(&value, 1));
  }
  /// A list, or one member of each row of a table, whose length is known.
  template <class T, class Member = std::identity>
  void serialize(const std::string& name, std::span<T> rows, const Member& member = {}) const {
    if (restores() && record(name).size() != rows.size()) refuse(name);
    serialize_each(name, rows, member);
  }
  /// A list of any length.
  template <class T, class Member = std::identity>
  void serialize(const std::string& name, std::vector<T>& rows, const Member& member = {}) const {
    if (restores()) rows.resize(record(name).size());
    serialize_each(name, std::span(rows), member);
  }

  void save_array(const std::string& name, State::Array array) const {
    array.read = [owned = array.owned, read = std::move(array.read)](const Box& box,
                                                                     std::span<double> to) {
      const Box rows{{owned.lower.x, box.lower.y, box.lower.z},
                     {owned.upper.x, box.upper.y, box.upper.z}};
      if (box != (rows & owned) || !std::cmp_equal(box.size(), to.size()))
        throw input_error("a state is read in whole rows, with room for exactly their values");
      if (!box.empty()) read(box, to);
    };
    to_->arrays[prefix_ + name] = std::move(array);
  }
  [[nodiscard]] const BoxReader<double>& array(const std::string& name, Index3 shape) const {
    const auto found = from_->arrays.find(prefix_ + name);
    if (found == from_->arrays.end() || found->second.shape != shape) refuse(name);
    return found->second.read;
  }

 private:
  StateArchive(const State* from, State* to, std::string prefix)
      : from_(from), to_(to), prefix_(std::move(prefix)) {}

  [[nodiscard]] const std::vector<double>& record(const std::string& name) const {
    if (!has(name)) refuse(name);
    return from_->records.at(prefix_ + name);
  }

  template <class T, class Member>
  void serialize_each(const std::string& name, std::span<T> rows, const Member& member) const {
    using Value = std::remove_reference_t<std::invoke_result_t<Member, T&>>;
    if (restores()) {
      auto saved = record(name).begin();
      for (T& row : rows) std::invoke(member, row) = static_cast<Value>(*saved++);
    } else {
      std::vector<double>& saved = to_->records[prefix_ + name];
      saved.resize(rows.size());
      std::ranges::transform(
          rows, saved.begin(), [](Value value) { return static_cast<double>(value); }, member);
    }
  }

  /// All ranks are given the same state, so all come here.
  [[noreturn]] void refuse(const std::string& name) const {
    throw CollectiveError(Error::Cause::input, "the saved state has no \"" + prefix_ + name +
                                                   "\" that fits this problem");
  }

  const State* from_;
  State* to_;
  std::string prefix_;
};

}  // namespace halostep
