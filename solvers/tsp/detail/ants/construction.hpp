#pragma once
// The construction of one ant's tour. The ant starts at a random node, and then repeats:
//
// 1. If its node has a partner that it has not visited, it goes there.
// 2. It draws one of the node's unvisited candidates, by their weights (sampling.hpp).
// 3. If there is none, it takes the first unvisited node of the backup list, or failing that the
//    nearest unvisited node of the whole graph.
//
// Written with warp.hpp: a warp builds one tour, with a candidate or two for each lane.

#include <limits>

#include <halostep/core/detail/assert.hpp>
#include <halostep/solvers/tsp/detail/ants/iteration.hpp>
#include <halostep/solvers/tsp/detail/ants/sampling.hpp>

namespace halostep::tsp {

/// The nodes that an ant has not visited, as a bit mask. Consecutive nodes belong to different
/// lanes. The last unvisited nodes tend to have close numbers, so the lanes then share a scan
/// evenly.
///
/// A CPU also keeps each bit as a float, by which the roulette wheel multiplies a weight.
class UnvisitedSet {
 public:
  /// The scratch memory needed: the words of the mask, and on a CPU 32 floats for each word.
  static int bytes(const Device& device, int nodes) {
    return 4 * words_for(nodes) * (device.is_gpu() ? 1 : 33);
  }

  HALOSTEP_HOST_DEVICE UnvisitedSet(void* memory, int nodes)
      : words_(static_cast<unsigned*>(memory)), count_(words_for(nodes)) {
    if constexpr (warp::lanes == 1) warp::each(nodes, [&](int node) { factors()[node] = 1; });
    warp::each(count_, [&](int word) {
      const int bits =
          std::clamp((nodes - node_at(word, 0) + warp::lanes - 1) / warp::lanes, 0, 32);
      words_[word] = static_cast<unsigned>((std::uint64_t{1} << bits) - 1);
    });
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool has(int node) const {
    return (word_of(node) >> bit_of(node) & 1) != 0;
  }
  /// `has`, in the form that the device's sampler reads fastest.
  [[nodiscard]] HALOSTEP_HOST_DEVICE auto factor(int node) const {
    if constexpr (warp::lanes == 1) {
      return factors()[node];
    } else {
      return has(node);
    }
  }
  HALOSTEP_HOST_DEVICE void remove(int node) const {
    HALOSTEP_ASSERT(has(node));
    word_of(node) &= ~(1U << bit_of(node));
    if constexpr (warp::lanes == 1) factors()[node] = 0;
  }

  /// The nearest unvisited node to which `from` may be joined. There must be one.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int nearest(const Costs& costs, int from) const {
    std::int64_t closest = std::numeric_limits<std::int64_t>::max();
    const auto scan = [&](const auto& key_of) {
      warp::each(count_, [&](int word) {
        for (unsigned bits = words_[word]; bits != 0; bits &= bits - 1)
          closest = std::min(closest, key_of(node_at(word, warp::lowest_bit(bits))));
      });
    };
    // The usual metrics rank points as their squared distances do, which saves the root. Positive
    // doubles compare as their bit patterns, of which a key has room for the first 36.
    const bool is_plain = (costs.metric == Metric::euc || costs.metric == Metric::euclidean) &&
                          costs.partners == nullptr && costs.free_nodes == 0;
    if (is_plain) {
      const Vector3 here = costs.node_data[from].point;
      scan([&](int node) {
        const Vector3& there = costs.node_data[node].point;
        const double x = there[0] - here[0];
        const double y = there[1] - here[1];
        const double z = there[2] - here[2];
        return HalfEdge(node, std::bit_cast<Cost>(x * x + y * y + z * z) >> 28).key();
      });
    } else {
      scan([&](int node) {
        return costs.allows(from, node) ? HalfEdge(node, costs.unpenalised(from, node)).key()
                                        : closest;
      });
    }
    return HalfEdge::node_of(-warp::max(-closest));
  }

 private:
  /// Whole groups of 32 words, one for each lane, which hold 1024 nodes.
  HALOSTEP_HOST_DEVICE static int words_for(int nodes) { return (nodes + 1023) / 1024 * 32; }
  [[nodiscard]] HALOSTEP_HOST_DEVICE float* factors() const {
    return reinterpret_cast<float*>(words_ + count_);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE unsigned& word_of(unsigned node) const {
    return words_[node / (32 * warp::lanes) * warp::lanes + node % warp::lanes];
  }
  HALOSTEP_HOST_DEVICE static unsigned bit_of(unsigned node) { return node / warp::lanes % 32; }
  HALOSTEP_HOST_DEVICE static int node_at(int word, int bit) {
    return (word / warp::lanes * 32 + bit) * warp::lanes + word % warp::lanes;
  }

  unsigned* words_;
  int count_;
};

/// Step 3. It is rare, and is kept out of line so that it takes no registers from the main loop.
[[gnu::noinline]] HALOSTEP_HOST_DEVICE inline int nearest_unvisited(const AntIteration& run,
                                                                    UnvisitedSet unvisited,
                                                                    int from) {
  const int* backup = run.backup_nodes + from * backup_count;
  const int found =
      warp::find(backup_count, [&](int i) { return backup[i] >= 0 && unvisited.has(backup[i]); });
  return found >= 0 ? backup[found] : unvisited.nearest(run.costs, from);
}

/// Writes an ant's tour to `tour`. `scratch` must have `UnvisitedSet::bytes`. `Plain` selects a
/// faster loop, which requires that no node has a partner or more candidates than a warp has lanes.
template <bool Plain>
HALOSTEP_HOST_DEVICE void build_tour(const AntIteration& run, int colony, RandomStream random,
                                     void* scratch, int* tour) {
  HALOSTEP_ASSERT(!Plain || (run.costs.partners == nullptr && run.trails.count <= warp::gpu_lanes));
  const int size = run.costs.size;
  // Passing the offset through a shuffle keeps the compiler from recomputing it at each step.
  const WeightedCandidate* trails =
      run.trails.candidates + warp::shuffle(0, run.trails.row(colony, 0));
  const int count = run.trails.count;
  const UnvisitedSet unvisited(scratch, size);
  int position = 0;
  const auto take = [&](int node) {
    unvisited.remove(node);
    tour[position] = node;
  };
  int node = random.below(size);
  warp::once([&] { take(node); });
  const auto step = [&] {
    ++position;
    if (const int partner = Plain ? -1 : run.costs.partner(node); partner >= 0) {
      node = partner;
      warp::once([&] { take(node); });
      if (++position == size) return;
    }
    const int from = node;
    node = Sampler<Plain ? 1 : 2>(trails + static_cast<unsigned>(from * count), count, random)
               .draw([&](int other) { return unvisited.factor(other); }, take);
    if (node >= 0) return;
    node = warp::shuffle(0, nearest_unvisited(run, unvisited, from));
    warp::once([&] { take(node); });
  };
  random = random.branch(warp::lane());
  // NOLINTBEGIN(bugprone-infinite-loop): a step moves the position on
  // The generator gives four numbers at a time, and a step uses one. With four steps unrolled, the
  // compiler knows when it must be called, and needs no counter.
  for (; Plain && position + 4 < size; random = random.branch(0)) {
    step();
    step();
    step();
    step();
  }
  while (position + 1 < size) step();
  // NOLINTEND(bugprone-infinite-loop)
}

/// The cost of a tour, without penalties.
HALOSTEP_HOST_DEVICE inline Cost cost_of(const Costs& costs, const int* tour) {
  Cost cost = 0;
  warp::each(costs.size,
             [&](int i) { cost += costs.leg(tour[i], tour[i == 0 ? costs.size - 1 : i - 1]); });
  return warp::sum(cost);
}

}  // namespace halostep::tsp
