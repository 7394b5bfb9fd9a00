#pragma once

#include <filesystem>

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/state.hpp>

namespace halostep {

/// The layout of docs/file-formats.md, with the names in each solver's state.
inline constexpr std::int64_t checkpoint_format_version = 1;

struct Checkpoint {
  std::string command;
  std::string problem;  ///< an INI text of the options that a resumed run may not change
  State state;
};

/// Writes a checkpoint through to the disk, or leaves the earlier one as it was. Collective.
void write_checkpoint(const Communicator& comm, const std::filesystem::path& path,
                      const Checkpoint& checkpoint);

/// Checks every value, and throws an input error if the file is damaged, too new, or no checkpoint.
/// The state's arrays keep the file open. Collective.
Checkpoint read_checkpoint(const Communicator& comm, const std::filesystem::path& path);

/// Of an array that the ranks read in equal shares, unless each has `held` a block. Collective.
std::uint64_t checksum_of(const Communicator& comm, Index3 shape, const BoxReader<double>& read,
                          std::optional<Box> held = {});

}  // namespace halostep
