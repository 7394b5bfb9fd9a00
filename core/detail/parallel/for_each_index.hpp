#pragma once
// Loops over the items of a list on any device. Call them from *.cu files.

#include <halostep/core/detail/parallel/for_each.hpp>

namespace halostep {

#ifdef __CUDACC__
template <class Function>
__global__ void __launch_bounds__(Tiling::threads)
    for_each_index_kernel(unsigned count, Function function) {
  const unsigned index = blockIdx.x * Tiling::threads + threadIdx.x;
  if (index < count) function(static_cast<int>(index));
}
#endif

/// Calls `function(index)` for each index below `count`, in any order. On a GPU the work is queued.
template <class Function>
void for_each_index(const Device& device, int count, const Function& function) {
  if (count <= 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const unsigned blocks = (count - 1) / Tiling::threads + 1;
    for_each_index_kernel<<<blocks, Tiling::threads, 0, device.stream()>>>(count, function);
    return gpu::check_launch();
  }
#endif
  // An item is taken to be the work of a few nodes.
  if (device.threads() == 1 || count < min_parallel_nodes / 4) {
    const Function own = function;
    for (int index = 0; index < count; ++index) own(index);
    return;
  }
  // Chunks are dealt out in turn, since the costly items may lie together.
#pragma omp parallel for firstprivate(function) schedule(static, 1024) num_threads(device.threads())
  for (int index = 0; index < count; ++index) function(index);
}

}  // namespace halostep
