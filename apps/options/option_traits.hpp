#pragma once
// What may follow the help text in the declaration of an option.

#include <halostep/apps/options/option.hpp>
#include <halostep/core/detail/assert.hpp>

namespace halostep {

using OptionTrait = std::function<void(OptionRecord&)>;

/// Leaves the option out of a checkpoint's identity. This is a promise that it does not define the
/// problem: a run that resumes with another value reaches the answer that a new run would.
inline void may_change_on_resume(OptionRecord& option) {
  option.identity_role = IdentityRole::may_change;
}

/// Its effect is part of the text that the command gives to `other.identify_as`.
inline OptionTrait identified_through(const AnyOption& other) {
  HALOSTEP_ASSERT(other.record().identity_role == IdentityRole::own_entry);
  return [](OptionRecord& option) { option.identity_role = IdentityRole::covered; };
}

/// For an option that is newer than the checkpoint format. A checkpoint stores its entry only if it
/// is not at its default, so a run that does not use it has the identity that it always had.
inline void added_after_format(OptionRecord& option) { option.is_stored_at_default = false; }

/// The key of its entry in the identity, where the checkpoint format does not use its name.
inline OptionTrait identity_key(const std::string& key) {
  return [key](OptionRecord& option) { option.identity_key = key; };
}

/// Words after the command's name set it too. `usage` stands for them in the help.
inline OptionTrait positional(const std::string& usage) {
  return [usage](OptionRecord& option) { option.positional_name = usage; };
}

inline OptionTrait short_name(char letter) {
  return [letter](OptionRecord& option) { option.short_name = letter; };
}

/// It may be given several times; see AnyOption::each.
inline void repeatable(OptionRecord& option) { option.is_repeatable = true; }

/// The result's `config` leaves it out, because other options are resolved to its effect.
inline void omitted_from_config(OptionRecord& option) { option.is_in_config = false; }

/// For a shared declaration that some commands lack. To those it is never given.
inline OptionTrait offered_if(bool condition) {
  return [condition](OptionRecord& option) { option.is_offered = condition; };
}

}  // namespace halostep
