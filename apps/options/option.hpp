#pragma once
// The declaration of an option, and the handle through which a command reads it.
//
// A command declares each option once, as a member of its Settings:
//
//   Option<double> diffusion = problem.add("diffusion", as::number("ETA"), "1", "in m^2/s");
//
// This gives the flag --diffusion with its help and default, the key of a config file, the keyword
// in Python, a line of the result's `config` attribute, and an entry of a
// checkpoint's identity. `diffusion.value()` parses it. Further arguments, from option_traits.hpp,
// change these rules.

#include <functional>
#include <optional>

#include <halostep/apps/options/setting.hpp>

namespace halostep {

class Communicator;

/// How the text of an option becomes a value. value_types.hpp has the common ones.
template <class T>
struct ValueType {
  std::string value_name;  ///< stands for the value in the help; empty for a flag
  std::function<T(const Setting&)> parse;
  /// One spelling for all texts that mean the same value, for a checkpoint's identity. A type whose
  /// text does not determine the value, such as a file's name, has none; see
  /// AnyOption::identify_as.
  std::function<std::string(const T&)> canonical_text{};
  ValueKind memory_kind = ValueKind::text;  ///< the data in memory that it also accepts, if any
  char separator = ',';                     ///< between the items, if the text is a list
};

/// What an option's text stands for, from which its type in Python follows.
enum class ValueForm : std::uint8_t { text, flag, number, integer, numbers, path, word };

template <class T>
constexpr ValueForm form_of() {
  if (std::is_same_v<T, bool>) return ValueForm::flag;
  if (std::is_integral_v<T> || std::is_same_v<T, BigInteger>) return ValueForm::integer;
  if (std::is_same_v<T, double> || std::is_same_v<T, std::optional<double>>)
    return ValueForm::number;
  if (std::is_same_v<T, std::vector<double>> || std::is_same_v<T, Vector3> ||
      std::is_same_v<T, Index3>)
    return ValueForm::numbers;
  if (std::is_same_v<T, std::filesystem::path>) return ValueForm::path;
  return std::is_enum_v<T> ? ValueForm::word : ValueForm::text;
}

/// What a checkpoint's identity records of an option.
enum class IdentityRole : std::uint8_t {
  own_entry,   ///< its value, which must match on resuming
  covered,     ///< nothing, because another option's entry reflects its effect
  may_change,  ///< nothing, because it does not define the problem
};

/// One option's declaration and its values in one run.
struct OptionRecord {
  std::string name;
  std::string value_name;
  std::string default_text;  ///< empty if there is no default, or if the command chooses it
  std::string help;
  std::size_t group = 0;  ///< an index into Settings::groups()
  ValueKind memory_kind = ValueKind::text;
  ValueForm form = ValueForm::text;
  char separator = ',';
  std::function<std::string(const Setting&)> canonical_text{};
  char short_name = '\0';
  std::string positional_name{};  ///< in the usage line, if the option can be given without a flag
  bool is_repeatable = false;
  bool is_offered = true;
  bool is_in_config = true;
  IdentityRole identity_role = IdentityRole::own_entry;
  std::string identity_key{};
  bool is_stored_at_default = true;  ///< whether a checkpoint then has its entry

  std::optional<Setting> default_setting{};
  std::vector<Setting> given{};
  std::vector<Setting> replaced{};  ///< by a later value, if the option is not repeatable
  std::vector<std::string> resolved{};
  std::vector<std::filesystem::path> input_files{};
  std::function<std::string(const Communicator&)> identity_text{};

  [[nodiscard]] bool is_flag() const { return value_name.empty(); }
  /// The last value given, or else the default. There must be one.
  [[nodiscard]] const Setting& setting() const;
  /// The values that the run uses: those resolved, or else those given, or else the default if any.
  [[nodiscard]] std::vector<Setting> effective_values() const;
};

/// The part of an option's handle that does not depend on its type. It lives as long as the
/// Settings that declared it.
class AnyOption {
 public:
  explicit AnyOption(OptionRecord& record) : record_(&record) {}

  [[nodiscard]] const OptionRecord& record() const { return *record_; }
  [[nodiscard]] const std::string& name() const { return record_->name; }
  /// Whether the user gave the option.
  [[nodiscard]] bool given() const { return !record_->given.empty(); }
  /// Its text and where it was given. The option must be given or have a default.
  [[nodiscard]] const Setting& setting() const { return record_->setting(); }
  /// Each value of a repeatable option.
  [[nodiscard]] std::span<const Setting> each() const { return record_->given; }

  /// These throw an input error that names the flag, or the line of the config file.
  [[noreturn]] void fail(std::string_view cause) const { setting().fail(cause); }
  [[noreturn]] void fail_as(std::string_view expected) const { setting().fail_as(expected); }

  /// Records what an open choice became, or the absolute form of a path, for the result's `config`.
  void resolve(std::string text) { record_->resolved = {std::move(text)}; }
  /// The same for all the values of a repeatable option.
  void resolve_each(std::vector<std::string> texts) { record_->resolved = std::move(texts); }

  /// The file that the option names, which is noted as an input and resolved. For data in memory it
  /// is only a name for messages.
  std::filesystem::path input_file();
  /// The same for a repeatable option. A value may stand for other files, so none is noted.
  std::vector<std::filesystem::path> input_paths();
  /// Protects a file from being overwritten by the run's output.
  void note_input(const std::filesystem::path& path) { record_->input_files.push_back(path); }

  /// Replaces the option's text in a checkpoint's identity. The reader of a file must do so, with a
  /// checksum of the data; otherwise a run with a checkpoint refuses to start.
  void identify_as(std::string text);
  /// The same for a text that is costly, and is computed collectively only if it is needed.
  void identify_by(std::function<std::string(const Communicator&)> compute) {
    record_->identity_text = std::move(compute);
  }

 private:
  OptionRecord* record_;
};

/// The handle of an option whose value is a T. Reading a bad value throws an input error.
template <class T>
class Option : public AnyOption {
 public:
  Option(OptionRecord& record, std::function<T(const Setting&)> parse)
      : AnyOption(record), parse_(std::move(parse)) {}

  /// The option must be given or have a default.
  [[nodiscard]] T value() const { return parse_(setting()); }
  /// The value that another text would give it, such as a cell of a table.
  [[nodiscard]] T parse(const Setting& other) const { return parse_(other); }
  [[nodiscard]] std::optional<T> if_given() const {
    return given() ? std::optional<T>(value()) : std::nullopt;
  }

 private:
  std::function<T(const Setting&)> parse_;
};

}  // namespace halostep
