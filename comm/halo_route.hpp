#pragma once

#include <cstdint>

namespace halostep {

/// How halos leave a GPU. It has no effect on the CPU.
enum class HaloRoute : std::uint8_t {
  /// Straight from GPU memory if MPI is CUDA-aware; otherwise by CUDA IPC to the ranks of the same
  /// host that can be reached that way, and through pinned buffers to the rest.
  automatic,
  /// Always through pinned host buffers.
  pinned,
};

}  // namespace halostep
