#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/reduce.hpp>
#include <halostep/core/detail/parallel/scan.hpp>
#include <halostep/core/detail/parallel/warp.hpp>
#include <halostep/core/error.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/level_operations.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/transfers.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// Calls `visit(theirs, weight)` for the links that leave a group, from its members that take part.
/// `theirs` is the group at the other end, and is negative if that node takes no part. Returns the
/// sum of those members' leaks.
template <class Visit>
HALOSTEP_HOST_DEVICE float for_each_outer_link(const LevelTransfer& fine, int group,
                                               const Visit& visit) {
  float leak = 0;
  fine.members.for_each(group, [&](int node) {
    if (fine.graph.group[node] < 0) return;
    leak += fine.graph.leak[node];
    fine.graph.for_each_link(node, [&](int other, float weight) {
      if (const int theirs = fine.graph.group[other]; theirs != group) visit(theirs, weight);
    });
  });
  return leak;
}

/// A cell reads some thirty rows, which is more than a CPU's prefetcher follows. The cells of one
/// colour are four nodes apart, so each asks for a later line of one of its four rows.
HALOSTEP_HOST_DEVICE void prefetch_row([[maybe_unused]] const GridGraph& graph,
                                       [[maybe_unused]] int node) {
#ifndef __CUDA_ARCH__
  constexpr int nodes_ahead = 48;
  const std::int64_t ahead = node + nodes_ahead;
  for (int side = 1; side < 6; ++side) __builtin_prefetch(graph.links.sides[side] + ahead);
  __builtin_prefetch(graph.leak + ahead);
  for (const int step : {0, -graph.plane, graph.plane})
    __builtin_prefetch(graph.group + ahead + step);
#endif
}

/// On the grid, the links on one side of a cell mostly lead to one group, and come as one.
template <class Visit>
HALOSTEP_HOST_DEVICE float for_each_outer_link(const GridTransfer& fine, int group,
                                               const Visit& visit) {
  const GridGraph& graph = fine.graph;
  const int corner = fine.members.corners[group];
  const auto node_of = [&](int bit) {
    return corner + bit % 2 + bit / 2 % 2 * graph.row + bit / 4 * graph.plane;
  };
  prefetch_row(graph, node_of(2 * (group % 4)));
  unsigned active = fine.members.masks[group];
  float leak = 0;
  HALOSTEP_GPU_UNROLL
  for (int bit = 0; bit < 8; ++bit) {
    if ((active >> bit & 1) != 0 && graph.group[node_of(bit)] < 0) active &= ~(1U << bit);
    if ((active >> bit & 1) != 0) leak += graph.leak[node_of(bit)];
  }
  constexpr std::array<unsigned, 3> lower_halves{0x55, 0x33, 0x0F};
  const std::array<int, 3> strides{1, graph.row, graph.plane};
  HALOSTEP_GPU_UNROLL
  for (int side = 0; side < 6; ++side) {
    const int axis = side / 2;
    const unsigned pairs = active & active >> (1 << axis) & lower_halves[axis];
    const int step = (2 * (side % 2) - 1) * strides[axis];
    int current = -1;
    float sum = 0;
    for (unsigned rest = active & ~(pairs << ((1 - side % 2) << axis)); rest != 0;
         rest &= rest - 1) {
      const int node = node_of(warp::lowest_bit(rest));
      const float weight = graph.links.sides[side][node];
      const int theirs = weight > 0 ? std::max(graph.group[node + step], -1) : current;
      if (theirs != current && sum > 0) visit(current, sum);
      sum = theirs == current ? sum + weight : weight;
      current = theirs;
    }
    if (sum > 0) visit(current, sum);
  }
  return leak;
}

/// Counts a group's links, or lists them if there is room. The count keeps the first few, which for
/// most groups are all, so that they need not be found again.
template <class Fine>
struct FindLinks {
  static constexpr int kept_count = 6;

  Fine fine;
  int* starts;
  std::array<int, kept_count>* kept;
  Link* links;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    if (links != nullptr && starts[group + 1] - starts[group] <= kept_count) {
      for (int k = starts[group]; k < starts[group + 1]; ++k)
        links[k] = {kept[group][k - starts[group]], 0};
      return;
    }
    const auto neighbours = [&](const auto& emit) {
      for_each_outer_link(fine, group, [&](int theirs, float /*weight*/) {
        if (theirs >= 0) emit(theirs, 0);
      });
    };
    int count = 0;
    for_each_distinct<int>(neighbours, [&](int theirs, int /*sum*/) {
      if (links != nullptr) links[starts[group] + count] = {theirs, 0};
      if (count < kept_count) kept[group][count] = theirs;
      ++count;
    });
    if (links == nullptr) starts[group] = count;
  }
};

struct RowLength {
  const int* lengths;

  HALOSTEP_HOST_DEVICE std::int64_t operator()(Index3 row) const { return lengths[row.x]; }
};

/// The first links of the row are summed in registers, and any others in memory.
template <class Fine>
struct SumRow {
  static constexpr int in_registers = SumsByKey<float>::size;

  Fine fine;
  SparseGraph coarse;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    Link* row = coarse.links + coarse.starts[group];
    const int length = coarse.starts[group + 1] - coarse.starts[group];
    SumsByKey<float> first;
    HALOSTEP_GPU_UNROLL
    for (int k = 0; k < in_registers; ++k) first.keys[k] = k < length ? row[k].to : INT_MAX;
    for (int k = in_registers; k < length; ++k) row[k].weight = 0;

    float cut_links = 0;
    const float leak = for_each_outer_link(fine, group, [&](int theirs, float weight) {
      if (theirs < 0) {
        cut_links += weight;
      } else if (!first.add(theirs, weight)) {
        find(row, length, theirs).weight += weight;
      }
    });
    HALOSTEP_GPU_UNROLL
    for (int k = 0; k < in_registers; ++k) {
      if (k < length) row[k] = {first.keys[k], first.sums[k]};
    }
    coarse.leak[group] = leak + cut_links;
  }

  /// By bisection.
  HALOSTEP_HOST_DEVICE static Link& find(Link* row, int length, int to) {
    int low = in_registers;
    for (int high = length - 1; low < high;) {
      const int middle = (low + high) / 2;
      if (row[middle].to < to) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    HALOSTEP_ASSERT(low < length && row[low].to == to);
    return row[low];
  }
};

template <class Fine, class Real>
struct AverageMembers {
  Fine fine;
  const Real* from;
  Real constant;
  Real factor;
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    Real mean = constant;
    if (from != nullptr) {
      double sum = 0;
      double weights = 0;
      fine.members.for_each(group, [&](int node) {
        const double weight = diagonal_of(fine.graph, node);
        sum += weight * from[node];
        weights += weight;
      });
      mean = static_cast<Real>(sum / weights);
    }
    to[group] = static_cast<float>(factor * mean);
  }
};

struct FindCentre {
  GridTransfer grid;
  Layout layout;
  std::array<float*, 3> centres;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    const int corner = grid.members.corners[group];
    std::array<float, 3> sums{};
    float weights = 0;
    HALOSTEP_GPU_UNROLL
    for (int bit = 0; bit < 8; ++bit) {
      if ((grid.members.masks[group] >> bit & 1) == 0) continue;
      const Index3 shift{bit % 2, bit / 2 % 2, bit / 4};
      const float weight = diagonal_of(
          grid.graph, corner + shift.x + shift.y * grid.graph.row + shift.z * grid.graph.plane);
      for (int axis = 0; axis < 3; ++axis) sums[axis] += shift[axis] == 1 ? weight : 0;
      weights += weight;
    }
    const Index3 origin = layout.node_at(corner);
    for (int axis = 0; axis < 3; ++axis)
      centres[axis][group] = static_cast<float>(origin[axis]) + sums[axis] / weights;
  }
};

}  // namespace

void find_centres(const GridTransfer& grid, const Layout& layout, const SparseLevel& coarse,
                  const std::array<float*, 3>& centres) {
  for_each_index(coarse.device, coarse.size, FindCentre{grid, layout, centres});
}

template <class Graph, class Members>
void Transfer<Graph, Members>::find_pattern(SparseLevel& coarse) const {
  const Device& device = coarse.device;
  coarse.starts = Buffer<int>(device, coarse.size + 1);
  const Buffer<std::array<int, FindLinks<Transfer>::kept_count>> kept(device, coarse.size);
  for_each_index(device, coarse.size,
                 FindLinks<Transfer>{*this, coarse.starts.data(), kept.data(), nullptr});
  // A level's nodes are counted twice over when it is grouped.
  const Box rows{{}, {coarse.size, 1, 1}};
  if (coarse.size > INT_MAX / 2 ||
      reduce(device, rows, std::int64_t{0}, Sum{}, RowLength{coarse.starts.data()}) > INT_MAX)
    throw machine_error(
        "a coarse level of multigrid has over 2^31 links on one rank; use more ranks");
  const int count = exclusive_scan(device, coarse.starts.span());
  if (count == 0) return;
  coarse.links = Buffer<Link>(device, count);
  for_each_index(
      device, coarse.size,
      FindLinks<Transfer>{*this, coarse.starts.data(), kept.data(), coarse.links.data()});
}

template <class Graph, class Members>
void Transfer<Graph, Members>::sum_operator(const SparseLevel& coarse) const {
  for_each_index(coarse.device, coarse.size, SumRow<Transfer>{*this, coarse.graph()});
}

template <class Graph, class Members>
void Transfer<Graph, Members>::restrict_to(const SparseLevel& coarse, const float* from,
                                           float* to) const {
  for_each_index(coarse.device, coarse.size, SumMembers<Members>{members, graph.group, from, to});
}

template <class Graph, class Members>
template <class Real>
void Transfer<Graph, Members>::average(const SparseLevel& coarse, const Real* from, Real constant,
                                       Real factor, float* to) const {
  for_each_index(coarse.device, coarse.size,
                 AverageMembers<Transfer, Real>{*this, from, constant, factor, to});
}

template struct Transfer<GridGraph, CellMembers>;
template struct Transfer<SparseGraph, ListedMembers>;
template void GridTransfer::average(const SparseLevel&, const double*, double, double,
                                    float*) const;
template void LevelTransfer::average(const SparseLevel&, const float*, float, float, float*) const;

}  // namespace halostep::obstacle::aggregation
