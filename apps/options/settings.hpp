#pragma once

#include <deque>

#include <halostep/apps/options/option_traits.hpp>
#include <halostep/apps/options/value_types.hpp>
#include <halostep/comm/halo_route.hpp>
#include <halostep/comm/placement.hpp>

namespace halostep {

class Settings;

/// A heading of the help, under which options are declared.
class OptionGroup {
 public:
  /// `default_text` is what the user would type for the default, or empty if there is none.
  template <class T, class... Traits>
  Option<T> add(const std::string& name, ValueType<T> type, const std::string& default_text,
                const std::string& help, const Traits&... traits) {
    OptionRecord record{.name = name,
                        .value_name = std::move(type.value_name),
                        .default_text = default_text,
                        .help = help,
                        .memory_kind = type.memory_kind,
                        .form = form_of<T>(),
                        .separator = type.separator};
    if (type.canonical_text) {
      record.canonical_text = [parse = type.parse, text_of = std::move(type.canonical_text)](
                                  const Setting& setting) { return text_of(parse(setting)); };
    }
    return {declare(std::move(record), {traits...}), std::move(type.parse)};
  }

  /// An option without a value, which is false unless it is given.
  Option<bool> flag(const std::string& name, const std::string& help,
                    const OptionTrait& trait = {});

 private:
  friend class Settings;
  OptionGroup(Settings& settings, std::size_t index) : settings_(&settings), index_(index) {}

  OptionRecord& declare(OptionRecord record, std::initializer_list<OptionTrait> traits);

  Settings* settings_;
  std::size_t index_;
};

/// A part of a config file under a heading [KIND NAME], whose keys are not options.
struct Section {
  std::string kind;
  Setting name;
  std::vector<std::pair<std::string, Setting>> entries{};
};

/// The options that every command has.
struct GeneralOptions {
  explicit GeneralOptions(OptionGroup group);

  Option<std::filesystem::path> config;
  /// These two settle a CSV file that is ambiguous. They have no default, and the result's `config`
  /// records them if they are given.
  Option<std::string> separator;
  Option<std::string> decimal;
  Option<DeviceChoice> device;
  Option<HaloRoute> halo_route;  ///< the result's `config` records it
  Option<bool> json;
  Option<bool> quiet;
};

/// The options of a command, and their values in one run. Each command derives a struct from this
/// class whose members are its groups and options; see option.hpp.
///
/// The command line overrides the config file, which overrides the defaults.
class Settings {
 public:
  struct Group {
    std::string title;
    bool is_in_config;
  };
  /// Gives an INI text that has the same meaning as the sections.
  using SectionWriter = std::function<std::string(const std::vector<Section>&)>;

  Settings();
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  virtual ~Settings() = default;

  // Declaring.

  /// For options that say what to compute, and how. The result's `config` records them.
  OptionGroup group(std::string title) { return add_group({std::move(title), true}); }
  /// For options that say where results go and when a run stops, which `config` does not record.
  OptionGroup run_control_group(std::string title) { return add_group({std::move(title), false}); }
  /// Lets the config file have sections [KIND NAME] of these kinds. They are part of the result's
  /// `config` and of a checkpoint's identity.
  void accept_sections(std::vector<std::string> kinds, SectionWriter write);
  /// Marks the command as one with checkpoints.
  void enable_checkpoints(const Option<bool>& resume) { resume_ = resume; }
  /// A checkpoint's identity lists options as they are declared, but for these exceptions.
  void order_in_identity(const AnyOption& earlier, const AnyOption& later);

  // Looking at the declarations.

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  /// In the order of the help: group by group, with the general options last.
  [[nodiscard]] std::vector<const OptionRecord*> options() const;
  /// Null if the command has no such option.
  [[nodiscard]] const OptionRecord* find(std::string_view name) const;
  /// The option that words without a flag set, or null.
  [[nodiscard]] const OptionRecord* positional_option() const;
  /// The options that have an entry in a checkpoint's identity, in its order.
  [[nodiscard]] std::vector<const OptionRecord*> identity_options() const;
  [[nodiscard]] bool has_checkpoints() const { return resume_.has_value(); }

  // Giving values.

  /// As the command line does. The option must exist. Unless it is repeatable, its last value wins.
  /// Data in memory may have a `key`; see Setting::of.
  void set(std::string_view name, OptionValue value, const std::string& key = "");
  /// Warns of each option whose last value has replaced a different one.
  void warn_of_replaced_values();
  /// Takes the values that the command line has not given. Sections other than [`command`] and
  /// those of accept_sections are refused. `path` is for messages and relative paths.
  void read_config(const std::filesystem::path& path, std::string_view text,
                   std::string_view command);

  // Using them.

  [[nodiscard]] const GeneralOptions& general() const { return general_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] std::optional<std::string> sections_text() const;
  /// Whether --resume is given.
  [[nodiscard]] bool resumes() const { return resume_ && resume_->value(); }
  /// An INI text that repeats the run, with every open choice resolved. Data that was given in
  /// memory appears only as a placeholder.
  [[nodiscard]] std::string config_text() const;
  /// The files that the run reads, which it must not overwrite.
  [[nodiscard]] std::vector<std::filesystem::path> input_files() const;

  /// What is allowed but probably not meant.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void warn(std::string text) { warnings_.push_back(std::move(text)); }
  /// The warnings that no earlier call has returned, so that each is shown once.
  std::vector<std::string> take_new_warnings();

 private:
  friend class OptionGroup;

  OptionGroup add_group(Group group);
  OptionRecord& record_of(std::string_view name);

  std::deque<OptionRecord> records_;  ///< in the order of declaration; handles point into it
  std::vector<Group> groups_;
  GeneralOptions general_;
  std::vector<std::pair<const OptionRecord*, const OptionRecord*>> identity_exceptions_;
  std::optional<Option<bool>> resume_;
  std::vector<std::string> section_kinds_;
  SectionWriter write_sections_;
  std::vector<Section> sections_;
  std::vector<std::string> warnings_;
  std::size_t warnings_taken_ = 0;
};

}  // namespace halostep
