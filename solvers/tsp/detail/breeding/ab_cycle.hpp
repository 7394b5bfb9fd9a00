#pragma once
// AB-cycles (Nagata and Kobayashi 2013). At each node, two tours A and B have equally many edges
// that the other lacks. Those edges therefore fall into closed walks that take an edge of A and an
// edge of B in turn. Replacing the edges of A in such a cycle by those of B keeps two edges at
// every node, but may split A into subtours.
//
// Here the cycles are found one at a time and independently, so that many warps can work on a pair
// of tours. Where a walk has two ways to go on, it chooses by a hash of the node, so all walks of a
// generation agree. A cycle is then used only by the walk that starts at its lowest node.
//
// Written with warp.hpp: all lanes of a warp must make the same calls of `trace`.

#include <halostep/solvers/tsp/detail/local_search/trial_tour.hpp>

namespace halostep::tsp {

class AbCycle {
 public:
  /// A longer cycle is given up. It would make so many subtours that its child is seldom shorter.
  static constexpr int max_edges = 96;  // of each tour
  using Memory = std::array<int, 2 * max_edges>;

  /// `salt` selects one of the many ways to divide the edges into cycles.
  HALOSTEP_HOST_DEVICE AbCycle(const TourNode* b, std::uint32_t salt, Memory& memory)
      : b_(b), salt_(salt), nodes_(memory) {}

  [[nodiscard]] HALOSTEP_HOST_DEVICE const TourNode& in_b(int node) const { return b_[node]; }

  /// Random bits for a node, by two rounds of multiplicative hashing.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::uint32_t hash(int node) const {
    constexpr std::uint32_t golden_ratio = 0x9E3779B9;
    const std::uint32_t mixed = (static_cast<std::uint32_t>(node) ^ salt_) * golden_ratio;
    return (mixed ^ mixed >> 15) * golden_ratio;
  }

  /// Whether the walk along A's edge from `start` to `second` returns soon enough, and
  /// meets no lower node. A single lane finds this out, and so rules out most edges at little cost.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool starts_cycle(const TourNode* a, int start,
                                                       int second) const {
    if (b_[start].adjoins(second)) return false;
    int last = start;
    int node = second;
    for (int edges = 0; edges < max_edges && node >= start; ++edges) {
      last = onward(a[node], b_[node], node, last);
      if (last <= start) return last == start;
      node = onward(b_[last], a[last], last, node);
    }
    return false;
  }

  /// Walks from `start` along its edge to `second`, which B must lack. `a(node)` gives a node of A.
  /// Returns false if the walk is too long, or reaches a node below `lowest`.
  template <class InA>
  HALOSTEP_HOST_DEVICE bool trace(const InA& a, int start, int second, int lowest) {
    warp::once([&] { nodes_[0] = start; });
    size_ = 1;
    for (int last = start, node = second, steps = 0;
         node >= lowest && steps < 4 * max_edges && size_ < 2 * max_edges; ++steps) {
      const int parity = size_ % 2;
      if (parity == 0 && node == start) return true;
      // A walk that meets itself has closed a smaller cycle, which is cut out.
      const int earlier =
          warp::find(size_ / 2, [&](int i) { return nodes_[2 * i + parity] == node; });
      if (earlier >= 0) size_ = 2 * earlier + parity;
      warp::once([&] { nodes_[size_] = node; });
      ++size_;
      const int next = parity == 0 ? onward(b_[node], a(node), node, last)
                                   : onward(a(node), b_[node], node, last);
      last = node;
      node = next;
    }
    return false;
  }

  /// The number of edges of A in the cycle.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int edges() const { return size_ / 2; }
  /// Edge i of A joins the nodes 2i and 2i + 1. Nodes -1 and 2 edges() wrap round.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int node(int i) const {
    if (i == size_) return nodes_[0];
    return nodes_[i < 0 ? size_ - 1 : i];
  }

 private:
  /// Where a walk goes from a node that it has reached from `last`, by an edge of one tour. `from`
  /// is the node in that tour, and `to` in the other.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int onward(const TourNode& from, const TourNode& to, int node,
                                                int last) const {
    const int shares_first = from.adjoins(to.links[0].node()) ? 1 : 0;
    const int shares_second = from.adjoins(to.links[1].node()) ? 1 : 0;
    const int drawn = static_cast<int>(hash(node) >> 31) ^ (from.links[1].node() == last ? 1 : 0);
    return to.link((shares_first | (drawn & ~shares_second)) != 0).node();
  }

  const TourNode* b_;
  std::uint32_t salt_;
  Memory& nodes_;
  int size_ = 0;
};

}  // namespace halostep::tsp
