#pragma once
// What belongs to the process, and so to all runs in it: MPI, the GPU, and whose turn it is.
// `define_process` adds the hooks that keep those sound across a fork and at the exit.

#include <mutex>
#include <optional>

#include <halostep/apps/python/native/module.hpp>
#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/detail/device/memory_cache.hpp>
#include <halostep/core/device.hpp>

namespace halostep::python {

/// The right to call the solvers, which one thread has at a time: HDF5 and PETSc are not
/// thread-safe. Make it with the GIL, which is released while it waits.
class Turn {
 public:
  /// A wait that is `interruptible` ends with the exception of a signal handler.
  explicit Turn(bool interruptible = true);

 private:
  std::unique_lock<std::recursive_timed_mutex> lock_;
};

/// Whether the interpreter is about to exit. A run in a daemon thread must then stop.
bool is_exiting();

/// Throws a machine error if MPI has been finalised.
void require_mpi_not_finalized();

/// For the runs of one rank.
gpu::MemoryCache& gpu_memory_cache();

/// The communicator with this Fortran handle, or else one of this process alone, for which MPI is
/// started if need be. It needs a Turn, but not the GIL.
Communicator communicator_of(std::optional<int> handle);

/// A stream of a GPU for moving the caller's arrays. When this returns, all work that was queued on
/// any stream of that GPU is complete.
Device idle_gpu(int index);

}  // namespace halostep::python
