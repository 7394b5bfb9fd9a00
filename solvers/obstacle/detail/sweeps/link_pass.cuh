#pragma once
// The pass of link_pass.hpp on a GPU. A block of threads covers a tile of a plane and walks up z.
// In each turn it does the first stage on one plane, and the second on the plane below. A thread
// keeps its column's values and its last row in registers, and shares its first-stage value with
// its four neighbours through shared memory. The threads on the rim of a tile do only the first
// stage, so tiles overlap by two nodes.

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/solvers/obstacle/detail/operator/layout.hpp>

namespace halostep::obstacle {

template <int Width, int Height, int MinBlocks, class Job>
__global__ void __launch_bounds__(Width* Height, MinBlocks)
    link_pass_kernel(const Job job, const Box box, const Index3 tiles, const int depth) {
  using Value = typename Job::Value;
  __shared__ Value planes[2][Height][Width];
  const int i = threadIdx.x % Width;
  const int j = threadIdx.x / Width;
  const int x = box.lower.x - 1 + blockIdx.x % tiles.x * (Width - 2) + i;
  const int y = box.lower.y - 1 + blockIdx.x / tiles.x % tiles.y * (Height - 2) + j;
  const int bottom = box.lower.z + blockIdx.x / tiles.x / tiles.y * depth;
  const int top = std::min(bottom + depth, box.upper.z);
  const Box& stored = job.layout.stored;
  const bool reads = (box.grown(1) & stored).contains({x, y, bottom});
  const bool writes =
      i > 0 && i < Width - 1 && j > 0 && j < Height - 1 && x < box.upper.x && y < box.upper.y;

  // A neighbour that is not stored has no link, so any finite value serves.
  const int west = x > stored.lower.x ? 1 : 0;
  const int east = x + 1 < stored.upper.x ? 1 : 0;
  const int south = y > stored.lower.y ? static_cast<int>(job.layout.row) : 0;
  const int north = y + 1 < stored.upper.y ? static_cast<int>(job.layout.row) : 0;
  const std::int64_t plane = job.layout.plane;
  const int start = std::max(bottom - 1, stored.lower.z);
  std::int64_t at = job.layout.offset({x, y, start});
  Value old_below = reads && start > stored.lower.z ? job.old_value(at - plane) : 0;
  Value old = reads ? job.old_value(at) : 0;

  const auto first_colouring = job.colouring(0);
  const auto second_colouring = job.colouring(1);
  decltype(job.relaxation[0]) last_row{};
  Value two_below = 0;
  Value one_below = 0;
  for (int z = start; z <= top; ++z, at += plane) {
    decltype(last_row) row{};
    Value value = 0;
    if (reads && z < stored.upper.z) {
      row = job.relaxation[at];
      const Value old_above = z + 1 < stored.upper.z ? job.old_value(at + plane) : 0;
      const Value relaxed = row.relaxed(
          old, {job.old_value(at - west), job.old_value(at + east), job.old_value(at - south),
                job.old_value(at + north), old_below, old_above});
      value = first_colouring.has(x + y + z) ? relaxed : old;
      old_below = old;
      old = old_above;
    }
    if (writes && z > bottom) {
      const auto& beside = planes[(z - 1) & 1];
      const Value relaxed =
          last_row.relaxed(one_below, {beside[j][i - 1], beside[j][i + 1], beside[j - 1][i],
                                       beside[j + 1][i], two_below, value});
      job.to[at - plane] = second_colouring.has(x + y + z - 1) ? relaxed : one_below;
    }
    planes[z & 1][j][i] = value;
    last_row = row;
    two_below = one_below;
    one_below = value;
    __syncthreads();
  }
}

template <int Width, int Height, int MinBlocks, class Job>
void launch_link_pass(const Device& device, const Job& job, const Box& box) {
  // Each block repeats the first stage on two planes, so it should walk far. But there must be
  // blocks enough to fill the GPU several times, or its last round would be half empty.
  constexpr int max_depth = 64;
  constexpr int min_depth = 4;
  constexpr int wanted_blocks = 2048;
  const Index3 shape = box.shape();
  Index3 tiles{divide_up(shape.x, Width - 2), divide_up(shape.y, Height - 2), 1};
  const int layers = divide_up(wanted_blocks, tiles.x * tiles.y);
  tiles.z = divide_up(shape.z, std::clamp(shape.z / layers, min_depth, max_depth));
  link_pass_kernel<Width, Height, MinBlocks>
      <<<static_cast<unsigned>(tiles.product()), Width * Height, 0, device.stream()>>>(
          job, box, tiles, divide_up(shape.z, tiles.z));
  gpu::check_launch();
}

template <class Job>
void run_link_pass_on_gpu(const Device& device, const Job& job, const Box& box) {
  if constexpr (sizeof(typename Job::Value) == sizeof(double)) {
    launch_link_pass<32, 16, 1>(device, job, box);
  } else {
    launch_link_pass<32, 16, 2>(device, job, box);
  }
}

}  // namespace halostep::obstacle
