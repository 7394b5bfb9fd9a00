#pragma once

#include <filesystem>

#include <halostep/comm/detail/communicator.hpp>
#include <halostep/io/snapshot.hpp>

namespace halostep {

enum class Durability : std::uint8_t {
  in_cache,
  on_disk,  ///< before the file takes its name, so that it outlasts a loss of power
};

/// Writes an HDF5 file with the fields of all parts, or leaves an earlier one as it was. Each rank
/// writes its own box slab by slab, so that no second copy of the grid is made. All ranks then call
/// `complete` with the file's temporary name. Collective.
void replace_file(const Communicator& ranks, const std::filesystem::path& path,
                  std::span<const Snapshot> parts, const Encoding& encoding, Durability durability,
                  const std::function<void(const std::string&)>& complete);

/// Throws a machine error if the disk has no room for the fields, uncompressed.
void require_disk_space(const std::filesystem::path& path, std::span<const Snapshot> parts,
                        const Encoding& encoding);

}  // namespace halostep
