#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/scan.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/transfers.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// Counts a group's links, or lists them if there is room.
template <class Fine>
struct FindLinks {
  Fine fine;
  int* starts;
  Link* links;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    const auto neighbours = [&](const auto& emit) {
      fine.members.for_each(group, [&](int node) {
        fine.graph.for_each_link(node, [&](int other, float /*weight*/) {
          const int theirs = fine.graph.group[other];
          if (theirs >= 0 && theirs != group) emit(theirs, 0);
        });
      });
    };
    int count = 0;
    for_each_distinct<int>(neighbours, [&](int theirs, int /*sum*/) {
      if (links != nullptr) links[starts[group] + count] = {theirs, 0};
      ++count;
    });
    if (links == nullptr) starts[group] = count;
  }
};

/// The first links of the row are summed in registers, and any others in memory.
template <class Fine>
struct SumRow {
  static constexpr int in_registers = 8;

  Fine fine;
  SparseGraph coarse;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    Link* row = coarse.links + coarse.starts[group];
    const int length = coarse.starts[group + 1] - coarse.starts[group];
    std::array<int, in_registers> targets;
    std::array<float, in_registers> sums{};
    HALOSTEP_UNROLL
    for (int k = 0; k < in_registers; ++k) targets[k] = k < length ? row[k].to : INT_MAX;
    for (int k = in_registers; k < length; ++k) row[k].weight = 0;

    float leak = 0;
    fine.members.for_each(group, [&](int node) {
      if (fine.graph.group[node] < 0) return;
      leak += fine.graph.leak[node];
      fine.graph.for_each_link(node, [&](int other, float weight) {
        const int theirs = fine.graph.group[other];
        if (theirs == group) return;
        leak += theirs < 0 ? weight : 0;
        HALOSTEP_UNROLL
        for (int k = 0; k < in_registers; ++k) sums[k] += targets[k] == theirs ? weight : 0;
        if (theirs > targets[in_registers - 1]) find(row, length, theirs).weight += weight;
      });
    });
    HALOSTEP_UNROLL
    for (int k = 0; k < in_registers; ++k) {
      if (k < length) row[k] = {targets[k], sums[k]};
    }
    coarse.leak[group] = leak;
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

template <class Fine>
struct SumMembers {
  Fine fine;
  const float* from;
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(int group) const {
    float sum = 0;
    fine.members.for_each(group,
                          [&](int node) { sum += fine.graph.group[node] >= 0 ? from[node] : 0; });
    to[group] = sum;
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

}  // namespace

template <class Graph, class Members>
void Transfer<Graph, Members>::find_pattern(SparseLevel& coarse) const {
  const Device& device = coarse.device;
  coarse.starts = Buffer<int>(device, coarse.size + 1);
  for_each_index(device, coarse.size, FindLinks<Transfer>{*this, coarse.starts.data(), nullptr});
  const int count = exclusive_scan(device, coarse.starts.span());
  if (count == 0) return;
  coarse.links = Buffer<Link>(device, count);
  for_each_index(device, coarse.size,
                 FindLinks<Transfer>{*this, coarse.starts.data(), coarse.links.data()});
}

template <class Graph, class Members>
void Transfer<Graph, Members>::sum_operator(const SparseLevel& coarse) const {
  for_each_index(coarse.device, coarse.size, SumRow<Transfer>{*this, coarse.graph()});
}

template <class Graph, class Members>
void Transfer<Graph, Members>::restrict_to(const SparseLevel& coarse, const float* from,
                                           float* to) const {
  for_each_index(coarse.device, coarse.size, SumMembers<Transfer>{*this, from, to});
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
