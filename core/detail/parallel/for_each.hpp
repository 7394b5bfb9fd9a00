#pragma once
// Loops over the nodes of a box on any device. Call them from *.cu files.

#include <bit>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/grid/boxes.hpp>
#include <halostep/core/device.hpp>

/// Has a GPU's compiler unroll the next loop, so that the arrays which it indexes stay in
/// registers.
#ifdef __CUDA_ARCH__
#define HALOSTEP_GPU_UNROLL _Pragma("unroll")
#else
#define HALOSTEP_GPU_UNROLL
#endif

namespace halostep {

/// Below this many nodes, waking the other threads costs more than it saves.
inline constexpr std::int64_t min_parallel_nodes = 1 << 14;

#ifdef __CUDACC__
/// Covers a box with tiles, one for each block of threads. A thread walks a short column in z.
struct Tiling {
  static constexpr int threads = 256;
  /// A tile has at least this many rows if the box does, so that its threads share cache lines with
  /// their neighbours in y.
  static constexpr int min_rows = 4;
  /// A thread's column grows with the box, by one node for each 2^19 of the box, so that even a
  /// small box starts about twice the threads that a large GPU holds at once.
  static constexpr int log2_nodes_per_layer = 19;
  static constexpr int max_column = 8;

  Box box;
  Index3 tile;
  Index3 tiles;

  explicit Tiling(const Box& nodes) : box(nodes) {
    const auto cover = [](int count, int limit) {
      return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(count, limit))));
    };
    const Index3 shape = box.shape();
    tile.x = cover(shape.x, threads / cover(shape.y, min_rows));
    tile.y = threads / tile.x;
    tile.z = static_cast<int>(
        std::clamp<std::int64_t>(box.size() >> log2_nodes_per_layer, 1, max_column));
    tiles = {divide_up(shape.x, tile.x), divide_up(shape.y, tile.y), divide_up(shape.z, tile.z)};
  }

  [[nodiscard]] unsigned count() const { return static_cast<unsigned>(tiles.product()); }

  /// Visits this thread's nodes of one tile.
  template <class Function>
  __device__ void visit(unsigned index, const Function& function) const {
    const int x = box.lower.x + index % tiles.x * tile.x + threadIdx.x % tile.x;
    const int y = box.lower.y + index / tiles.x % tiles.y * tile.y + threadIdx.x / tile.x;
    const int bottom = box.lower.z + index / tiles.x / tiles.y * tile.z;
    if (x >= box.upper.x || y >= box.upper.y) return;
    const int top = std::min(bottom + tile.z, box.upper.z);
    for (int z = bottom; z < top; ++z) function(Index3{x, y, z});
  }
};

template <class Function>
__global__ void __launch_bounds__(Tiling::threads)
    for_each_kernel(Tiling tiling, Function function) {
  tiling.visit(blockIdx.x, function);
}
#endif

/// Calls `function(node)` for each node of the box, in any order. On a GPU the work is queued.
/// nvcc calls a lambda indirectly on the CPU, so give a warm loop a function object.
template <class Function>
void for_each(const Device& device, const Box& box, const Function& function) {
  if (box.empty()) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const Tiling tiling(box);
    for_each_kernel<<<tiling.count(), Tiling::threads, 0, device.stream()>>>(tiling, function);
    return gpu::check_launch();
  }
#endif
  // A copy of the function can stay in registers, where the original might be what it writes to.
#pragma omp parallel for collapse(2) firstprivate(function) \
    num_threads(device.threads()) if (box.size() > min_parallel_nodes)
  for (int z = box.lower.z; z < box.upper.z; ++z) {
    for (int y = box.lower.y; y < box.upper.y; ++y) {
      const int end = box.upper.x;
      for (int x = box.lower.x; x < end; ++x) function(Index3{x, y, z});
    }
  }
}

}  // namespace halostep
