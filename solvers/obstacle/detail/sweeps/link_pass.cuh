#pragma once
// The pass of link_pass.hpp on a GPU. A block of threads covers a tile of a plane and walks up z.
// In each turn it does the first stage on one plane, and the second on the plane below. A thread
// keeps its column's values and its last row in registers, and shares its first-stage value with
// its four neighbours through shared memory. The threads on the rim of a tile do only the first
// stage, so tiles overlap by two nodes. The loads of the next turn are started a turn ahead.

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/solvers/obstacle/detail/operator/layout.hpp>

namespace halostep::obstacle {

/// Of the shapes from 32 x 8 to 64 x 16, this tile is the fastest on an H200 in both precisions.
inline constexpr int link_tile_width = 32;
inline constexpr int link_tile_height = 16;

/// A thread may take 128 registers in double precision, and 64 in single.
template <class Job>
__global__ void __launch_bounds__(link_tile_width* link_tile_height,
                                  sizeof(double) / sizeof(typename Job::Value))
    link_pass_kernel(const Job job, const Box box, const Index3 tiles, const int depth) {
  using Value = typename Job::Value;
  __shared__ Value planes[2][link_tile_height][link_tile_width];
  const int i = threadIdx.x % link_tile_width;
  const int j = threadIdx.x / link_tile_width;
  const int x = box.lower.x - 1 + blockIdx.x % tiles.x * (link_tile_width - 2) + i;
  const int y = box.lower.y - 1 + blockIdx.x / tiles.x % tiles.y * (link_tile_height - 2) + j;
  const int bottom = box.lower.z + blockIdx.x / tiles.x / tiles.y * depth;
  const int top = std::min(bottom + depth, box.upper.z);
  const Box& stored = job.layout.stored;
  const bool writes = i > 0 && i < link_tile_width - 1 && j > 0 && j < link_tile_height - 1 &&
                      x < box.upper.x && y < box.upper.y;

  // A node that is not stored has no links to it, so any finite value serves for it, and a thread
  // or a neighbour beyond the stored nodes takes the nearest one. No load then needs a branch.
  const Box read = box.grown(1) & stored;
  const int near_x = std::min(std::max(x, read.lower.x), read.upper.x - 1);
  const int near_y = std::min(std::max(y, read.lower.y), read.upper.y - 1);
  const auto row = static_cast<unsigned>(job.layout.row);
  const auto plane = static_cast<unsigned>(job.layout.plane);
  const unsigned west = near_x > stored.lower.x ? 1 : 0;
  const unsigned east = near_x + 1 < stored.upper.x ? 1 : 0;
  const unsigned south = near_y > stored.lower.y ? row : 0;
  const unsigned north = near_y + 1 < stored.upper.y ? row : 0;
  const int start = std::max(bottom - 1, stored.lower.z);
  const auto column = static_cast<unsigned>(job.layout.offset({near_x, near_y, stored.lower.z}));
  const auto offset_in = [&](int z) {
    return column + (std::min(z, stored.upper.z - 1) - stored.lower.z) * plane;
  };

  struct Loaded {
    decltype(job.relaxation.load(0U)) row;
    Value west, east, south, north, above;
  };
  const auto load = [&](int z) {
    const unsigned at = offset_in(z);
    return Loaded{job.relaxation.load(at),   job.old_value(at - west),
                  job.old_value(at + east),  job.old_value(at - south),
                  job.old_value(at + north), job.old_value(offset_in(z + 1))};
  };

  const auto first_colouring = job.colouring(0);
  const auto second_colouring = job.colouring(1);
  Value old_below = job.old_value(offset_in(std::max(start - 1, stored.lower.z)));
  Value old = job.old_value(offset_in(start));
  Loaded next = load(start);
  decltype(job.relaxation.row(next.row)) last_row{};
  Value two_below = 0;
  Value one_below = 0;
  for (int z = start; z <= top; ++z) {
    const Loaded now = next;
    const auto this_row = job.relaxation.row(now.row);
    const Value relaxed =
        this_row.relaxed(old, {now.west, now.east, now.south, now.north, old_below, now.above});
    const Value value = first_colouring.has(x + y + z) ? relaxed : old;
    old_below = old;
    old = now.above;
    next = load(std::min(z + 1, top));
    if constexpr (sizeof(Value) == sizeof(double)) {
      // These rows leave room for few threads, whose loads alone would not keep the memory busy.
      const auto prefetch = [ahead = offset_in(std::min(z + 3, top))](const auto* values) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(values + ahead));
      };
      job.relaxation.for_each_array(prefetch);
      prefetch(job.from + (z + 4 < stored.upper.z ? plane : 0));
    }
    if (writes && z > bottom) {
      const auto& beside = planes[(z - 1) & 1];
      const Value twice =
          last_row.relaxed(one_below, {beside[j][i - 1], beside[j][i + 1], beside[j - 1][i],
                                       beside[j + 1][i], two_below, value});
      job.to[offset_in(z - 1)] = second_colouring.has(x + y + z - 1) ? twice : one_below;
    }
    planes[z & 1][j][i] = value;
    last_row = this_row;
    two_below = one_below;
    one_below = value;
    __syncthreads();
  }
}

template <class Job>
void run_link_pass_on_gpu(const Device& device, const Job& job, const Box& box) {
  // Each block repeats the first stage on two planes, so it should walk far. But there must be
  // blocks enough to fill the GPU several times, or its last round would be half empty.
  constexpr int max_depth = 64;
  constexpr int min_depth = 4;
  constexpr int wanted_blocks = 2048;
  const Index3 shape = box.shape();
  Index3 tiles{divide_up(shape.x, link_tile_width - 2), divide_up(shape.y, link_tile_height - 2),
               1};
  const int layers = divide_up(wanted_blocks, tiles.x * tiles.y);
  tiles.z = divide_up(shape.z, std::clamp(shape.z / layers, min_depth, max_depth));
  link_pass_kernel<<<static_cast<unsigned>(tiles.product()), link_tile_width * link_tile_height, 0,
                     device.stream()>>>(job, box, tiles, divide_up(shape.z, tiles.z));
  gpu::check_launch();
}

}  // namespace halostep::obstacle
