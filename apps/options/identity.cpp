#include <halostep/apps/options/identity.hpp>

#include <algorithm>
#include <stdexcept>

#include <halostep/core/detail/state/checksum.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/text/ini_file.hpp>

namespace halostep {
namespace {

constexpr const char* no_value = "none";

std::string canonical_text_of(const OptionRecord& option) {
  const std::vector<Setting> values = option.effective_values();
  if (values.empty()) return no_value;
  if (!option.canonical_text) {
    throw std::logic_error(fmt::format(
        "--{} has no text for the checkpoint's identity; its reader must call identify_as",
        option.name));
  }
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), option.canonical_text);
  return fmt::format("{}", fmt::join(texts, ";"));
}

bool is_at_default(const OptionRecord& option) {
  return std::ranges::all_of(option.given, [&](const Setting& value) {
    return option.default_setting && value.text() == option.default_setting->text();
  });
}

}  // namespace

Identity identity_of(const Communicator& comm, const Settings& settings) {
  Identity identity;
  if (const std::optional<std::string> sections = settings.sections_text()) {
    Checksum sum;
    sum.append(*sections);
    identity.push_back({"model", checksum_text(sum.value()), sections->empty()});
  }
  for (const OptionRecord* option : settings.identity_options()) {
    identity.push_back({option->identity_key,
                        option->identity_text
                            ? option->identity_text(comm)
                            : comm.collective_try([&] { return canonical_text_of(*option); }),
                        is_at_default(*option), option->is_stored_at_default});
  }
  return identity;
}

std::string checksum_text(std::uint64_t checksum) {
  return fmt::format("data with checksum {:016x}", checksum);
}

std::string identity_text(const Identity& identity) {
  std::string text;
  for (const IdentityEntry& entry : identity) {
    if (!entry.is_default || entry.is_stored_at_default) text += ini_line(entry.key, entry.text);
  }
  return text;
}

void require_same_identity(const std::string& file, const std::string& saved_text,
                           const Identity& identity) {
  const auto require_equal = [&](const std::string& key, const std::string& saved,
                                 const std::string& now) {
    require(now == saved,
            "{} is the checkpoint of another problem: for {} it has {}, and this run {}; repeat "
            "the earlier options, or name another checkpoint",
            file, key, excerpt(saved), excerpt(now));
  };
  const std::vector<IniEntry> saved = parse_ini(saved_text, file);
  for (const IniEntry& entry : saved) {
    const auto own = std::ranges::find(identity, entry.key, &IdentityEntry::key);
    require_equal(entry.key, entry.value, own == identity.end() ? no_value : own->text);
  }
  for (const IdentityEntry& own : identity) {
    if (!own.is_default && std::ranges::count(saved, own.key, &IniEntry::key) == 0)
      require_equal(own.key, "the default", own.text);
  }
}

}  // namespace halostep
