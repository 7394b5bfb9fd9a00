#pragma once
// A loop over jobs that are written with warp.hpp. Call it from *.cu files.

#include <vector>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/parallel/warp.hpp>
#include <halostep/core/device.hpp>

namespace halostep {

/// How jobs are laid out on a GPU.
struct WarpShape {
  static constexpr int max_warps_per_block = 4;
  static constexpr int max_block_scratch = 48 << 10;

  int scratch_bytes = 0;  ///< of each job; a multiple of 8
  int warps_per_block =
      std::clamp(max_block_scratch / std::max(scratch_bytes, 1), 1, int{max_warps_per_block});
};

#ifdef __CUDACC__
/// The bound on registers lets a multiprocessor hold `Job::resident_warps`.
template <class Job>
__global__ void __launch_bounds__(WarpShape::max_warps_per_block* warp::gpu_lanes,
                                  Job::resident_warps / WarpShape::max_warps_per_block)
    warp_kernel(int count, WarpShape shape, const __grid_constant__ Job job) {
  extern __shared__ __align__(16) std::int64_t warp_scratch[];  // NOLINT(modernize-avoid-c-arrays)
  // The shuffle tells the compiler that the lanes agree.
  const int warp = warp::shuffle(0, static_cast<int>(threadIdx.x / warp::gpu_lanes));
  const int index = static_cast<int>(blockIdx.x) * shape.warps_per_block + warp;
  if (index < count) job(index, warp_scratch + warp * (shape.scratch_bytes / 8));
}
#endif

/// Calls `job(index, scratch)` for each index below `count`, on a warp or a CPU thread. The scratch
/// memory is the job's own, and not cleared. It is aligned to 16 bytes if its size is a multiple of
/// that. On a GPU the work is queued.
template <class Job>
void for_each_warp(const Device& device, int count, WarpShape shape, const Job& job) {
  HALOSTEP_ASSERT(shape.scratch_bytes % 8 == 0);
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const int warps = shape.warps_per_block;
    warp_kernel<<<(count + warps - 1) / warps, warps * warp::gpu_lanes, warps * shape.scratch_bytes,
                  device.stream()>>>(count, shape, job);
    return gpu::check_launch();
  }
#endif
#pragma omp parallel num_threads(device.threads()) if (count > 1)
  {
    std::vector<std::int64_t> scratch(shape.scratch_bytes / 8);
#pragma omp for schedule(dynamic)
    for (int index = 0; index < count; ++index) job(index, scratch.data());
  }
}

}  // namespace halostep
