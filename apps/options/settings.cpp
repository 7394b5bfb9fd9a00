#include <halostep/apps/options/settings.hpp>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/io/hdf5/linked_files.hpp>
#include <halostep/io/text/ini_file.hpp>

namespace halostep {
namespace {

constexpr auto device_names = choice_list<DeviceChoice>(
    {{"auto", DeviceChoice::automatic}, {"cpu", DeviceChoice::cpu}, {"cuda", DeviceChoice::cuda}});

constexpr auto route_names = choice_list<HaloRoute>({{"auto", HaloRoute::automatic},
                                                     {"ipc", HaloRoute::ipc},
                                                     {"mpi", HaloRoute::mpi},
                                                     {"pinned", HaloRoute::pinned}});

/// The general options are declared first, by the base class, but the help lists them last.
constexpr std::size_t general_group = 0;

/// The lines of one option in the result's `config`.
std::string config_lines(const OptionRecord& option) {
  std::string lines;
  for (const Setting& value : option.effective_values())
    lines += ini_line(option.name, value.text());
  return lines;
}

/// Two spellings of one value, such as 1e-3 and 0.001, count as the same.
bool is_same_value(const OptionRecord& option, const Setting& a, const Setting& b) {
  if (a.is_in_memory() || b.is_in_memory()) return false;
  if (a.text() == b.text()) return true;
  try {
    return option.canonical_text && option.canonical_text(a) == option.canonical_text(b);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Option<bool> OptionGroup::flag(const std::string& name, const std::string& help,
                               const OptionTrait& trait) {
  const ValueType<bool> type{"", &Setting::flag, [](bool on) { return fmt::to_string(on); }};
  return add(name, type, "", help, trait);
}

OptionRecord& OptionGroup::declare(OptionRecord record, std::initializer_list<OptionTrait> traits) {
  HALOSTEP_ASSERT(settings_->find(record.name) == nullptr);
  record.group = index_;
  record.identity_key = record.name;
  for (const OptionTrait& trait : traits) {
    if (trait) trait(record);
  }
  HALOSTEP_ASSERT(record.positional_name.empty() || settings_->positional_option() == nullptr);
  const std::string text = record.is_flag() ? "false" : record.default_text;
  if (!text.empty()) record.default_setting.emplace(text, "--" + record.name);
  return settings_->records_.emplace_back(std::move(record));
}

GeneralOptions::GeneralOptions(OptionGroup group)
    : config(group.add("config", as::file("FILE", ValueKind::config_text), "",
                       "INI file with these keys; the command line wins, and paths in the file are "
                       "relative to it",
                       may_change_on_resume)),
      separator(group.add("separator", as::text("CHAR"), "",
                          "of the CSV files that are read: comma, semicolon, tab, space, or a "
                          "character (default: from the header)",
                          may_change_on_resume)),
      decimal(group.add("decimal", as::text("MARK"), "",
                        "their decimal mark: point or comma (default: from the numbers)",
                        may_change_on_resume)),
      device(
          group.add("device", as::one_of(device_names), "auto",
                    "auto takes GPUs if every rank has one that it can use, unless the job is too "
                    "small to repay starting CUDA",
                    may_change_on_resume)),
      halo_route(group.add("halo-route", as::one_of(route_names), "auto",
                           "of any halos between GPUs: ipc is CUDA IPC within a host and pinned "
                           "buffers between hosts; mpi hands GPU memory to a CUDA-aware MPI; auto "
                           "is ipc, with mpi between hosts where it can",
                           may_change_on_resume)),
      json(group.flag("json", "print the summary as one JSON object", may_change_on_resume)),
      quiet(group.flag("quiet", "show no progress", may_change_on_resume)) {}

Settings::Settings() : general_(run_control_group("General")) {}

OptionGroup Settings::add_group(Group group) {
  groups_.push_back(std::move(group));
  return {*this, groups_.size() - 1};
}

void Settings::accept_sections(std::vector<std::string> kinds, SectionWriter write) {
  section_kinds_ = std::move(kinds);
  write_sections_ = std::move(write);
}

void Settings::order_in_identity(const AnyOption& earlier, const AnyOption& later) {
  HALOSTEP_ASSERT(earlier.record().identity_role == IdentityRole::own_entry);
  HALOSTEP_ASSERT(later.record().identity_role == IdentityRole::own_entry);
  identity_exceptions_.emplace_back(&earlier.record(), &later.record());
}

std::vector<const OptionRecord*> Settings::options() const {
  std::vector<const OptionRecord*> list;
  for (const OptionRecord& record : records_) {
    if (record.is_offered) list.push_back(&record);
  }
  std::ranges::stable_sort(list, {}, [&](const OptionRecord* option) {
    return option->group == general_group ? groups_.size() : option->group;
  });
  return list;
}

const OptionRecord* Settings::find(std::string_view name) const {
  const auto found = std::ranges::find(records_, name, &OptionRecord::name);
  return found != records_.end() && found->is_offered ? &*found : nullptr;
}

OptionRecord& Settings::record_of(std::string_view name) {
  HALOSTEP_ASSERT(find(name) != nullptr);
  return *std::ranges::find(records_, name, &OptionRecord::name);
}

const OptionRecord* Settings::positional_option() const {
  const auto found = std::ranges::find_if(
      records_, [](const OptionRecord& option) { return !option.positional_name.empty(); });
  return found != records_.end() ? &*found : nullptr;
}

std::vector<const OptionRecord*> Settings::identity_options() const {
  std::vector<const OptionRecord*> list;
  for (const OptionRecord& record : records_) {
    if (record.is_offered && record.identity_role == IdentityRole::own_entry)
      list.push_back(&record);
  }
  for (const auto& [earlier, later] : identity_exceptions_) {
    std::erase(list, earlier);
    list.insert(std::ranges::find(list, later), earlier);
  }
  return list;
}

void Settings::set(std::string_view name, OptionValue value, const std::string& key) {
  OptionRecord& option = record_of(name);
  const bool is_accepted = accepts(option.memory_kind, value);
  Setting setting = Setting::of(std::move(value), "--" + option.name, key);
  if (!is_accepted) setting.fail(fmt::format("this option cannot be {}", setting.text()));
  if (!option.is_repeatable) {
    option.replaced.insert(option.replaced.end(), option.given.begin(), option.given.end());
    option.given.clear();
  }
  option.given.push_back(std::move(setting));
}

void Settings::warn_of_replaced_values() {
  for (const OptionRecord& option : records_) {
    std::vector<std::string> dropped;
    for (const Setting& earlier : option.replaced) {
      if (!is_same_value(option, earlier, option.setting()))
        dropped.push_back(in_quotes(excerpt(earlier.text())));
    }
    if (dropped.empty()) continue;
    warn(fmt::format("--{} is given more than once; the last value, {}, replaces {}", option.name,
                     in_quotes(excerpt(option.setting().text())), fmt::join(dropped, " and ")));
  }
}

std::vector<std::string> Settings::take_new_warnings() {
  return {warnings_.begin() + std::exchange(warnings_taken_, warnings_.size()), warnings_.end()};
}

std::optional<std::string> Settings::sections_text() const {
  return write_sections_ ? std::optional(write_sections_(sections_)) : std::nullopt;
}

std::string Settings::config_text() const {
  std::string text;
  for (const OptionRecord& option : records_) {
    if (option.is_offered && option.is_in_config && groups_[option.group].is_in_config)
      text += config_lines(option);
  }
  text += config_lines(general_.halo_route.record());
  text += config_lines(general_.separator.record()) + config_lines(general_.decimal.record());
  return text + sections_text().value_or("");
}

std::vector<std::filesystem::path> Settings::input_files() const {
  std::vector<std::filesystem::path> files;
  for (const OptionRecord& option : records_)
    files.insert(files.end(), option.input_files.begin(), option.input_files.end());
  return with_linked_files(std::move(files));
}

}  // namespace halostep
