#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <halostep/apps/options/memory_input.hpp>
#include <halostep/core/big_integer.hpp>
#include <halostep/core/box.hpp>
#include <halostep/core/detail/assert.hpp>
#include <halostep/core/error.hpp>
#include <halostep/core/points.hpp>

namespace halostep {

/// A word that an option accepts, with its meaning.
template <class T>
using Choice = std::pair<std::string_view, T>;
template <class T, std::size_t Count>
using ChoiceList = std::array<Choice<T>, Count>;
template <class T>
using Choices = std::span<const Choice<T>>;

/// Counts its argument, as in `choice_list<Side>({{"left", Side::left}, {"right", Side::right}})`.
template <class T, std::size_t Count>
// NOLINTNEXTLINE(modernize-avoid-c-arrays): only an array takes its length from a braced list
constexpr ChoiceList<T, Count> choice_list(const Choice<T> (&choices)[Count]) {
  return std::to_array(choices);
}

/// The word for a meaning, which must be among the choices.
template <class T>
std::string name_of(T meaning, Choices<std::type_identity_t<T>> choices) {
  const auto found = std::ranges::find(choices, meaning, &Choice<T>::second);
  HALOSTEP_ASSERT(found != choices.end());
  return std::string(found->first);
}

/// An option's text and where it was given. Reading it as a wrong kind throws an input error that
/// names that location. A number may be a constant formula, such as 2*pi.
class Setting {
 public:
  /// `location` is a flag or a line of a file. Relative paths in `text` start from `folder`.
  Setting(std::string text, std::string location, std::filesystem::path folder = {})
      : text_(std::move(text)), location_(std::move(location)), folder_(std::move(folder)) {}

  /// Data in memory gets a text that describes it, such as "<an array in memory>". A `key`
  /// stands before that text, as in "x1=<an array in memory>".
  static Setting of(OptionValue value, std::string location, const std::string& key = "");

  [[nodiscard]] bool is_in_memory() const { return data_ != nullptr; }
  /// Null unless the value is data of this kind.
  template <class Data>
  [[nodiscard]] const Data* in_memory() const {
    return std::get_if<Data>(data_.get());
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Whether the text is this word, in any letter case.
  [[nodiscard]] bool is(std::string_view word) const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  /// Beyond 1e15, it must be digits or a power such as 1e30 or 2^100.
  [[nodiscard]] BigInteger big_integer() const;
  /// A number, or one with K, M, G or T for a power of 1024.
  [[nodiscard]] std::int64_t bytes() const;
  /// A comma list with one of the allowed lengths; `form` shows them in the message.
  [[nodiscard]] std::vector<double> numbers(const std::vector<std::size_t>& lengths,
                                            std::string_view form) const;
  /// Three numbers, or a single 0.
  [[nodiscard]] Vector3 vector(std::string_view form) const;
  /// NXxNYxNZ, or N for a cube if `allow_cube`.
  [[nodiscard]] Index3 shape(bool allow_cube) const;
  /// The path that a part of the text stands for.
  [[nodiscard]] std::filesystem::path path(std::string_view part) const { return folder_ / part; }
  /// The path that the whole text stands for, which must not be empty.
  [[nodiscard]] std::filesystem::path file() const;

  template <class T>
  [[nodiscard]] T choice(Choices<T> choices) const {
    std::string words;
    for (const auto& [word, meaning] : choices) {
      if (is(word)) return meaning;
      words.append(words.empty() ? "" : ", ").append(word);
    }
    fail_as("one of " + words);
  }

  /// Another text from the same location, and with the same data in memory.
  [[nodiscard]] Setting part(std::string_view text) const {
    Setting other(std::string(text), location_, folder_);
    other.data_ = data_;
    return other;
  }
  /// The items of a comma list.
  [[nodiscard]] std::vector<std::string_view> items(std::string_view separators = ",;") const;

  /// Runs `work`, and puts this setting's location in front of any error that it throws.
  template <class Work>
  auto with_location(const Work& work) const {  // NOLINT(modernize-use-nodiscard): it may be void
    try {
      return work();
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  /// Throws "LOCATION: CAUSE".
  [[noreturn]] void fail(std::string_view cause) const;
  /// Throws "LOCATION: "TEXT" is not EXPECTED".
  [[noreturn]] void fail_as(std::string_view expected) const;

 private:
  std::string text_;
  std::string location_;
  std::filesystem::path folder_;
  std::shared_ptr<const OptionValue> data_;
};

}  // namespace halostep
