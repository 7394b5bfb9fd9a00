#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <halostep/core/big_integer.hpp>
#include <halostep/core/box.hpp>
#include <halostep/core/error.hpp>
#include <halostep/core/points.hpp>

namespace halostep {

/// An option of a command, on the command line and in a config file alike.
struct Option {
  std::string name;
  std::string value_name;  ///< empty for a flag
  std::string fallback;    ///< the default, if it has one
  std::string help;
  bool repeats = false;  ///< whether several values add up, with ";" between them
};

/// The words that an option accepts, with their meanings.
template <class T>
using Choices = std::span<const std::pair<std::string_view, T>>;

template <class T>
std::string word_for(T meaning, Choices<std::type_identity_t<T>> choices) {
  return std::string(
      std::ranges::find(choices, meaning, [](const auto& c) { return c.second; })->first);
}

/// An option's text and where it was given. Reading it as a wrong kind throws an input error that
/// names that place. A number may be a constant formula, such as 2*pi.
class Setting {
 public:
  /// Relative paths in `text` start from `folder`.
  Setting(std::string text, std::string place, std::filesystem::path folder = {})
      : text_(std::move(text)), place_(std::move(place)), folder_(std::move(folder)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is(std::string_view word) const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  /// Beyond 1e15, it must be digits or a power such as 1e30 or 2^100.
  [[nodiscard]] BigInteger big_integer() const;
  /// A number, or one with K, M, G or T for a power of 1024.
  [[nodiscard]] std::int64_t bytes() const;
  /// A comma list with one of the allowed lengths; `form` shows them in the message.
  [[nodiscard]] std::vector<double> numbers(std::initializer_list<std::size_t> lengths,
                                            std::string_view form) const;
  /// Three numbers, or a single 0.
  [[nodiscard]] Vector3 vector(std::string_view form) const;
  /// NXxNYxNZ, or N for a cube if `allow_cube`.
  [[nodiscard]] Index3 shape(bool allow_cube) const;
  [[nodiscard]] std::filesystem::path path(std::string_view part) const { return folder_ / part; }

  template <class T>
  [[nodiscard]] T choice(Choices<T> choices) const {
    std::string words;
    for (const auto& [word, meaning] : choices) {
      if (is(word)) return meaning;
      words.append(words.empty() ? "" : ", ").append(word);
    }
    fail_as("one of " + words);
  }

  /// Another text from the same place.
  [[nodiscard]] Setting part(std::string_view text) const {
    return {std::string(text), place_, folder_};
  }
  /// The items of a comma list.
  [[nodiscard]] std::vector<std::string_view> items(std::string_view separators = ",;") const;

  /// Puts this setting's place in front of any error.
  template <class Work>
  auto blaming(const Work& work) const {  // NOLINT(modernize-use-nodiscard): it may be void
    try {
      return work();
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_as(std::string_view expected) const;

 private:
  std::string text_;
  std::string place_;
  std::filesystem::path folder_;
};

/// A part of a config file under a heading [KIND NAME], whose keys are no options.
struct Section {
  std::string kind;
  Setting name;
  std::vector<std::pair<std::string, Setting>> entries{};
};

/// The options of one run. The command line wins over the config file, and that over the defaults.
class Settings {
 public:
  explicit Settings(std::vector<Option> options);

  void set_from_command_line(const std::string& name, const std::string& text);
  /// Sections other than [`command`] and those of the given kinds are refused.
  void read_config(const std::filesystem::path& path, std::string_view text,
                   std::string_view command, std::span<const std::string> kinds);
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

  /// Whether the user gave the option.
  [[nodiscard]] bool given(const std::string& name) const { return given_.contains(name); }
  /// The option must be given or have a default.
  const Setting& operator[](const std::string& name) const;

  /// Records what an open choice became, or a path's absolute form, for config_text.
  void resolve(const std::string& name, std::string text);
  /// An INI text of these options' values.
  [[nodiscard]] std::string config_text(std::span<const Option> options) const;

  /// The file that an option names, which is noted as an input and resolved.
  std::filesystem::path input_file(const std::string& name);
  /// The files that the run reads, which it must not overwrite.
  [[nodiscard]] const std::vector<std::filesystem::path>& inputs() const { return inputs_; }
  void note_input(const std::filesystem::path& path) { inputs_.push_back(path); }

  /// What is allowed but probably not meant. The run loop prints these as it starts.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void warn(std::string text) { warnings_.push_back(std::move(text)); }

 private:
  /// Adds the sections, still empty, and gives the place of each by its heading.
  std::map<std::string, std::size_t> read_headings(const std::filesystem::path& path,
                                                   std::string_view text, std::string_view command,
                                                   std::span<const std::string> kinds);
  [[nodiscard]] bool repeats(const std::string& name) const;

  std::vector<Option> options_;
  std::map<std::string, Setting> given_;
  std::map<std::string, Setting> defaults_;
  std::map<std::string, std::string> resolved_;
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::string> warnings_;
  std::vector<Section> sections_;
};

}  // namespace halostep
