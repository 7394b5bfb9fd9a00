#pragma once

#include <filesystem>

#include <halostep/comm/detail/communicator.hpp>
#include <halostep/io/snapshot.hpp>

namespace halostep {

/// Creates an HDF5 file that holds the result's fields, each rank writing its own box slab by slab,
/// so that no second copy of the grid is made. Collective.
void write_fields(const Communicator& ranks, const std::filesystem::path& path,
                  const Snapshot& result, const Encoding& encoding);

}  // namespace halostep
