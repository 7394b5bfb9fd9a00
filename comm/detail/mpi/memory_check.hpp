#pragma once

#include <string>

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/device.hpp>

namespace halostep {

/// Throws on all ranks, before anything is allocated, if the ranks that share a GPU or a host need
/// more memory than it has free. `job` is the subject of the message: "a 65x65x65 grid".
void require_memory(const Communicator& comm, const Device& device, double bytes,
                    const std::string& job);

/// The same for work that this process does alone. It makes no MPI call.
void require_memory(const Device& device, double bytes, const std::string& job);

}  // namespace halostep
