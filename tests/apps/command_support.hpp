#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include <halostep/apps/run_command.hpp>

#include "support/field.hpp"

namespace halostep::test {

/// An array with `value_at(node)` at each node.
template <class ValueAt>
GridArray array_of(Index3 shape, const ValueAt& value_at) {
  Field<> field(Box{{}, shape});
  each_node(field.box, [&](Index3 node) { field[node] = value_at(node); });
  return {shape, field.reader()};
}

/// Names are those of the command line, without "--" and with "_" or "-" between words.
using OptionValues = std::vector<std::pair<std::string, OptionValue>>;

inline Outcome run_command(const Communicator& comm, std::string_view command,
                           const OptionValues& options, Caller caller = {}) {
  Invocation invocation = comm.collective_try([&] {
    Invocation filled(command);
    for (auto [name, value] : options) {
      std::ranges::replace(name, '_', '-');
      if (filled.settings->find(name) == nullptr) throw std::invalid_argument(name);
      filled.settings->set(name, std::move(value));
    }
    return filled;
  });
  return run_command(comm, invocation, std::move(caller));
}

/// Later values replace earlier ones, unless the option is repeatable.
inline OptionValues with(OptionValues options, const OptionValues& more) {
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

/// Runs commands on the CPU, in an empty working directory that all ranks share.
class CommandTest : public testing::Test {
 protected:
  CommandTest() {
    std::string name = (std::filesystem::temp_directory_path() / "halostep-XXXXXX").string();
    if (comm.is_root() && mkdtemp(name.data()) == nullptr) ADD_FAILURE() << "cannot make " << name;
    folder_ = comm.broadcast(name, 0);
    std::filesystem::current_path(folder_);
  }

  ~CommandTest() override {
    std::error_code ignored;
    std::filesystem::current_path(earlier_folder_, ignored);
    MPI_Barrier(comm.handle());
    if (comm.is_root()) std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] Outcome run(std::string_view command, const OptionValues& options) const {
    return run_command(comm, command, with({{"device", "cpu"}}, options));
  }

  /// The message of the input error that a run ends with, or "" if there is none.
  [[nodiscard]] std::string error_of(std::string_view command, const OptionValues& options) const {
    try {
      std::ignore = run(command, options);
      return "";
    } catch (const CollectiveError& error) {
      EXPECT_EQ(error.cause(), Error::Cause::input);
      return error.what();
    }
  }

  /// A whole field of a result, on every rank, with x running fastest.
  [[nodiscard]] std::vector<double> gathered(const Outcome& outcome, std::string_view name) const {
    const DistributedData data = outcome.result.value_or(Snapshot{}).data();
    const auto field = std::ranges::find(data.fields, name, &DistributedField::name);
    if (field == data.fields.end()) throw std::runtime_error(fmt::format("no field {}", name));
    const Index3 shape = data.layout.shape;
    const int components = field->components;
    std::vector<double> whole(shape.product() * components);
    std::visit(
        [&]<class T>(const BoxReader<T>& read) {
          std::vector<T> own(data.layout.owned.size() * components);
          if (!own.empty()) read(data.layout.owned, own);
          auto value = own.begin();
          each_node(data.layout.owned, [&](Index3 node) {
            const int first = ((node.z * shape.y + node.y) * shape.x + node.x) * components;
            for (int i = 0; i < components; ++i) whole[first + i] = static_cast<double>(*value++);
          });
        },
        field->read);
    comm.sum_in_place(whole);
    return whole;
  }

  void write(const std::filesystem::path& path, std::string_view text) const {
    comm.on_root([&] { std::ofstream(path) << text; });
  }

  const Communicator comm{MPI_COMM_WORLD};

 private:
  std::filesystem::path earlier_folder_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

}  // namespace halostep::test
