#pragma once
// The GPU kernel that does both stages of a pass with one read and one write of memory.
//
// A block of threads marches a tile of the x-y plane upwards. Each thread holds a patch of the tile
// in registers: three planes of u, and three planes of first-stage values, one plane behind. The
// neighbours in x come from the next lanes by shuffles, and those in y from the next warps through
// shared memory. Each stage spoils one more node at the rim of the tile, so tiles overlap.

#include <halostep/core/detail/boxes.hpp>
#include <halostep/solvers/obstacle/detail/kernels.hpp>

namespace halostep::obstacle::tiled {

/// A warp spans the tile in x with two nodes a lane, and has `Rows` rows of it.
template <int Rows, int Warps, int Resident, int Prefetch>
struct Shape {
  static constexpr int rows = Rows;
  static constexpr int warps = Warps;
  static constexpr int resident = Resident;  ///< blocks on one multiprocessor
  static constexpr int prefetch = Prefetch;
  static constexpr int lanes = 32;
  static constexpr int written_x = 2 * lanes - 2 * pass_reach;
  static constexpr int written_y = Rows * Warps - 2 * pass_reach;
};

struct Job {
  System system;
  Pass pass;
  View<const double> from;
  View<double> to;
  Box box;
  int first_x;  ///< where the first tile's written nodes start: on a 32-byte boundary
  int tiles_x;
  int tiles_y;
  int depth;  ///< planes that a block writes
};

template <int Rows>
struct Patch {
  std::array<double2, Rows> row;
};

/// One bit for each node of a patch: bit 2 r + i is node i of row r.
using Mask = unsigned;

template <int Rows>
__device__ Mask nodes_inside(const Box& box, int x, int y) {
  Mask mask = 0;
#pragma unroll
  for (int bit = 0; bit < 2 * Rows; ++bit) {
    mask |= Mask{box.contains({x + bit % 2, y + bit / 2, box.lower.z})} << bit;
  }
  return mask;
}

/// The nodes that a stage relaxes, in a patch whose first node has this sum of indices.
__device__ inline Mask relaxed_nodes(Pass pass, int stage, int index_sum) {
  constexpr Mask like_the_first = 0x99999999;
  return (relaxes(pass, stage, index_sum) ? like_the_first : 0) |
         (relaxes(pass, stage, index_sum + 1) ? ~like_the_first : 0);
}

template <int Rows>
__device__ Patch<Rows> load(const double* first, std::int64_t row, Mask wanted) {
  Patch<Rows> patch{};
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    if (wanted >> 2 * r & 3)
      patch.row[r] = __ldg(reinterpret_cast<const double2*>(first + r * row));
  }
  return patch;
}

template <int Rows>
__device__ void prefetch(const double* first, std::int64_t row, Mask wanted) {
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    if (wanted >> 2 * r & 3) asm volatile("prefetch.global.L2 [%0];" ::"l"(first + r * row));
  }
}

template <bool IsArray, int Rows>
__device__ Patch<Rows> load(const Operand& operand, std::int64_t offset, std::int64_t row,
                            Mask wanted) {
  Patch<Rows> patch;
#pragma unroll
  for (double2& pair : patch.row) pair = {operand.constant, operand.constant};
  return IsArray ? load<Rows>(operand.array.data + offset, row, wanted) : patch;
}

template <int Rows>
__device__ void store(const Patch<Rows>& patch, double* first, std::int64_t row, Mask wanted) {
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    double* pair = first + r * row;
    const Mask bits = wanted >> 2 * r & 3;
    if (bits == 3) *reinterpret_cast<double2*>(pair) = patch.row[r];
    if (bits == 1) pair[0] = patch.row[r].x;
    if (bits == 2) pair[1] = patch.row[r].y;
  }
}

/// Three planes of one thread's patch.
template <int Rows>
struct Column {
  Patch<Rows> below, centre, above;

  __device__ void climb() {
    below = centre;
    centre = above;
  }
};

/// The rows just outside a patch.
struct Rim {
  double2 south, north;
};

/// The first and last row of each warp's patch.
template <class Shape>
struct Borders {
  __device__ void publish(const Patch<Shape::rows>& patch) {
    south[threadIdx.y][threadIdx.x] = patch.row[0];
    north[threadIdx.y][threadIdx.x] = patch.row[Shape::rows - 1];
  }
  /// The outermost warps get a wrong row, which reaches only nodes that are not written.
  __device__ Rim rim() const {
    const int warp = threadIdx.y;
    return {north[max(warp - 1, 0)][threadIdx.x],
            south[min(warp + 1, Shape::warps - 1)][threadIdx.x]};
  }

  std::array<std::array<double2, Shape::lanes>, Shape::warps> south, north;
};

template <int Rows>
__device__ Patch<Rows> relax_patch(const Weights& weights, const Column<Rows>& u, const Rim& rim,
                                   const Patch<Rows>& rhs, const Patch<Rows>& obstacle,
                                   Mask active) {
  constexpr unsigned whole_warp = 0xffffffff;
  Patch<Rows> result;
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const double2 centre = u.centre.row[r];
    const double2 south = r == 0 ? rim.south : u.centre.row[max(r - 1, 0)];
    const double2 north = r == Rows - 1 ? rim.north : u.centre.row[min(r + 1, Rows - 1)];
    const double2 below = u.below.row[r];
    const double2 above = u.above.row[r];
    const double west = __shfl_up_sync(whole_warp, centre.y, 1);
    const double east = __shfl_down_sync(whole_warp, centre.x, 1);
    const double left =
        relax(weights, {centre.x, west, centre.y, south.x, north.x, below.x, above.x}, rhs.row[r].x,
              obstacle.row[r].x);
    const double right =
        relax(weights, {centre.y, centre.x, east, south.y, north.y, below.y, above.y}, rhs.row[r].y,
              obstacle.row[r].y);
    result.row[r] = {active >> 2 * r & 1 ? left : centre.x, active >> 2 * r & 2 ? right : centre.y};
  }
  return result;
}

template <class Shape, bool RhsIsArray, bool ObstacleIsArray>
__global__ void __launch_bounds__(Shape::lanes* Shape::warps, Shape::resident)
    pass_kernel(const Job job) {
  constexpr int rows = Shape::rows;
  const System& system = job.system;
  const int tile = blockIdx.x;
  const Index3 corner{job.first_x + tile % job.tiles_x * Shape::written_x,
                      job.box.lower.y + tile / job.tiles_x % job.tiles_y * Shape::written_y,
                      job.box.lower.z + tile / job.tiles_x / job.tiles_y * job.depth};
  const Box written =
      job.box & Box{corner, corner + Index3{Shape::written_x, Shape::written_y, job.depth}};
  const Box relaxed = written.grown(1) & system.unknowns;
  const Box read = relaxed.grown(1);

  const int x = corner.x - pass_reach + 2 * threadIdx.x;
  const int y = corner.y - pass_reach + rows * threadIdx.y;
  const Mask to_write = nodes_inside<rows>(written, x, y);
  const Mask to_relax = nodes_inside<rows>(relaxed, x, y);
  const Mask to_read = nodes_inside<rows>(read, x, y);
  const auto on_plane = [](Mask mask, const Box& box, int z) {
    return box.lower.z <= z && z < box.upper.z ? mask : 0;
  };

  const std::int64_t row = job.from.row;
  const std::int64_t plane = job.from.plane;
  const std::int64_t ground = job.from.offset({x, y, 0});
  const auto load_u = [&](int z) {
    return load<rows>(job.from.data + ground + z * plane, row, on_plane(to_read, read, z));
  };
  const auto load_rhs = [&](int z) {
    return load<RhsIsArray, rows>(system.rhs, ground + z * plane, row,
                                  on_plane(to_relax, relaxed, z));
  };
  const auto load_obstacle = [&](int z) {
    return load<ObstacleIsArray, rows>(system.obstacle, ground + z * plane, row,
                                       on_plane(to_relax, relaxed, z));
  };

  __shared__ Borders<Shape> u_borders;
  __shared__ Borders<Shape> staged_borders;
  const int bottom = written.lower.z - 1;
  Column<rows> u{load_u(bottom - 1), load_u(bottom), load_u(bottom + 1)};
  Column<rows> staged{};
  Patch<rows> rhs = load_rhs(bottom);
  Patch<rows> obstacle = load_obstacle(bottom);
  Patch<rows> rhs_below = rhs;
  Patch<rows> obstacle_below = obstacle;

  for (int z = bottom; z <= written.upper.z; ++z) {
    // The next round's loads travel while this one computes.
    const Patch<rows> next_u = load_u(z + 2);
    const Patch<rows> next_rhs = load_rhs(z + 1);
    const Patch<rows> next_obstacle = load_obstacle(z + 1);
    if constexpr (Shape::prefetch > 0) {
      const int ahead = z + 1 + Shape::prefetch;
      prefetch<rows>(job.from.data + ground + (ahead + 1) * plane, row,
                     on_plane(to_read, read, ahead + 1));
      if (RhsIsArray)
        prefetch<rows>(system.rhs.array.data + ground + ahead * plane, row,
                       on_plane(to_relax, relaxed, ahead));
      if (ObstacleIsArray)
        prefetch<rows>(system.obstacle.array.data + ground + ahead * plane, row,
                       on_plane(to_relax, relaxed, ahead));
    }

    u_borders.publish(u.centre);
    staged_borders.publish(staged.centre);
    __syncthreads();
    const Rim u_rim = u_borders.rim();
    const Rim staged_rim = staged_borders.rim();
    __syncthreads();

    staged.above =
        relax_patch(system.weights, u, u_rim, rhs, obstacle,
                    on_plane(to_relax, relaxed, z) & relaxed_nodes(job.pass, 0, x + y + z));
    const Patch<rows> result =
        relax_patch(system.weights, staged, staged_rim, rhs_below, obstacle_below,
                    relaxed_nodes(job.pass, 1, x + y + z - 1));
    store(result, job.to.data + ground + (z - 1) * plane, row, on_plane(to_write, written, z - 1));

    staged.climb();
    u.climb();
    u.above = next_u;
    rhs_below = rhs;
    rhs = next_rhs;
    obstacle_below = obstacle;
    obstacle = next_obstacle;
  }
}

}  // namespace halostep::obstacle::tiled
