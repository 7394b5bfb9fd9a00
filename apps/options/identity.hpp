#pragma once
// A checkpoint's identity: the values that define its problem, and that a run must repeat in order
// to resume from it. The keys and texts are part of the checkpoint format.

#include <halostep/apps/options/settings.hpp>
#include <halostep/comm/detail/mpi/communicator.hpp>

namespace halostep {

struct IdentityEntry {
  std::string key;
  std::string text;
  /// Whether the option is at its default. A checkpoint that was written before the option existed
  /// has no entry for it, and then fits only the default.
  bool is_default;
  bool is_stored_at_default = true;
};

using Identity = std::vector<IdentityEntry>;

/// Has an entry for the config file's sections, and for every option that is not declared
/// `may_change_on_resume` or `identified_through` another. An entry's text is the first of:
///
/// 1. what the command gave to `identify_as` or `identify_by`;
/// 2. "none", if the option has no value;
/// 3. the canonical text of the value that it was resolved to, was given, or has by default.
///
/// Throws std::logic_error if there is none, as for a file whose reader gave no checksum.
/// Collective.
Identity identity_of(const Communicator& comm, const Settings& settings);

/// The text for data that is too long to spell out.
std::string checksum_text(std::uint64_t checksum);

/// The INI text that a checkpoint stores.
std::string identity_text(const Identity& identity);

/// Throws an input error that names the first entry in which the checkpoint `file`, whose identity
/// is `saved_text`, differs from this run.
void require_same_identity(const std::string& file, const std::string& saved_text,
                           const Identity& identity);

}  // namespace halostep
