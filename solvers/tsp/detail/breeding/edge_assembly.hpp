#pragma once
// A child of edge assembly crossover (Nagata and Kobayashi 2013), which differs from its parent A
// in one place, where it follows its parent B:
//
// 1. Exchange the edges of one AB-cycle. This gives one or more subtours.
// 2. Optionally, exchange further cycles that lead out of the smallest subtour. Late in a search,
//    tours differ mostly in ways that only several cycles together can undo. This is a random form
//    of Nagata's "block" strategy.
// 3. Join the smallest subtour to another. That removes one of its edges (a,b) and an edge (c,d)
//    outside it, where c is a candidate of a, and adds (a,c) and (b,d). The join with the least
//
//        c(a,c) + c(b,d) - c(a,b) - c(c,d)
//
//    is made. Repeat until one tour is left.
//
// No step reverses an edge of a directed graph: there, the edges that can be removed all join a
// departure to an arrival, and so do those that are added.
//
// Written with warp.hpp: all lanes of a warp must make the same calls. Ties are broken by node
// numbers, so a CPU thread and a warp make the same child.

#include <halostep/solvers/tsp/detail/breeding/subtours.hpp>

namespace halostep::tsp {

class EdgeAssembly {
  /// Step 3 takes a from the nodes that are up to this many steps from a cut. Searching all of a
  /// large subtour would take most of the time, and gives no shorter tours.
  static constexpr int join_reach = 24;
  /// The same for step 2, whose test of a node is far cheaper.
  static constexpr int block_reach = 1024;

 public:
  /// Scratch memory. It need not be initialised.
  struct Memory {
    AbCycle::Memory cycle;
    Subtours::Memory subtours;
    std::array<int, 64> batch;  ///< nodes whose joins are to be tried
  };

  /// `order` lists the nodes of A, and `a` is its inverse. `b` is the inverse of B.
  HALOSTEP_HOST_DEVICE EdgeAssembly(const Costs& costs, Candidates candidates, const int* order,
                                    const TourNode* a, const TourNode* b, std::uint32_t salt,
                                    Memory& memory)
      : cycle(b, salt, memory.cycle),
        child(costs, order, a, memory.subtours),
        costs_(costs),
        candidates_(candidates),
        memory_(memory) {}

  /// Makes the child of the cycle that begins with A's edge from `start` to `second`, with up to
  /// `further_cycles` in step 2. Returns false if there is no such cycle, or no such child.
  HALOSTEP_HOST_DEVICE bool breed(int start, int second, int further_cycles) {
    const auto in_a = [&](int node) { return child.in_a(node); };
    if (!cycle.trace(in_a, start, second, start)) return false;
    child.reset(cycle);
    while (further_cycles > 0 && child.count() > 1 && exchange_another_cycle()) --further_cycles;
    while (child.count() > 1) {
      if (child.cuts() + 2 * (child.count() - 1) > Subtours::max_cuts || !join_smallest())
        return false;
    }
    return true;
  }

  AbCycle cycle;
  Subtours child;

 private:
  struct Join {
    static constexpr Cost none = Cost{1} << 60;

    Cost cost = none;
    std::int64_t first_edge = 0;  ///< a in the upper half, and c in the lower
    int b = 0;
    int d = 0;
  };

  /// Step 2, once. Returns false if it has found no cycle for which there is room.
  HALOSTEP_HOST_DEVICE bool exchange_another_cycle() {
    const int subtour = child.smallest();
    std::int64_t drawn = -1;
    child.each_run(subtour, block_reach, [&](int first, int count) {
      warp::each(count, [&](int i) {
        const int node = child.node_at(first + i);
        for (const HalfEdge link : cycle.in_b(node).links) {
          if (!child.in_a(node).adjoins(link.node()) && child.subtour_of(link.node()) != subtour)
            drawn = std::max(drawn, HalfEdge(node, cycle.hash(node) << 8).key());
        }
      });
    });
    drawn = warp::max(drawn);
    if (drawn < 0) return false;
    const int start = HalfEdge::node_of(drawn);
    const TourNode here = child.locate(start);
    const int second = here.link(cycle.in_b(start).adjoins(here.links[0].node())).node();
    if (!cycle.trace([&](int node) { return child.locate(node); }, start, second, 0) ||
        child.cuts() + cycle.edges() > Subtours::max_cuts)
      return false;
    child.exchange(cycle);
    return true;
  }

  /// Step 3, once. Returns false if no candidate leads out of the subtour.
  HALOSTEP_HOST_DEVICE bool join_smallest() {
    const int subtour = child.smallest();
    Join best;
    // A subtour may be made of many short runs, which are gathered to occupy the lanes.
    int gathered = 0;
    const auto try_batch = [&] {
      warp::each_pair(gathered, candidates_.count, [&](int row, int column) {
        try_joins(memory_.batch[row], column, subtour, best);
        return true;
      });
      gathered = 0;
    };
    child.each_run(subtour, join_reach, [&](int first, int count) {
      if (gathered + count > static_cast<int>(memory_.batch.size())) try_batch();
      warp::each(count, [&](int i) { memory_.batch[gathered + i] = child.node_at(first + i); });
      gathered += count;
    });
    try_batch();

    const Cost least = -warp::max(-best.cost);
    if (least == Join::none) return false;
    const std::int64_t edge = -warp::max(best.cost == least ? -best.first_edge : -INT64_MAX);
    const int lane = warp::lowest_bit(warp::ballot(best.cost == least && best.first_edge == edge));
    child.join(static_cast<int>(edge >> 32), warp::shuffle(lane, best.b), static_cast<int>(edge),
               warp::shuffle(lane, best.d));
    return true;
  }

  /// Tries the four joins of node a with its candidate number `column`.
  HALOSTEP_HOST_DEVICE void try_joins(int a, int column, int subtour, Join& best) const {
    const HalfEdge added = candidates_.of(a)[column];
    if (child.subtour_of(added.node()) == subtour) return;
    const std::int64_t edge = std::int64_t{a} << 32 | added.node();
    const TourNode outer = child.locate(added.node());
    for (const HalfEdge b : child.locate(a).links) {
      for (const HalfEdge d : outer.links) {
        if (b.is_fixed() || d.is_fixed()) continue;
        const Cost cost = added.cost() + costs_(b.node(), d.node()) - b.cost() - d.cost();
        if (cost < best.cost || (cost == best.cost && edge < best.first_edge))
          best = {cost, edge, b.node(), d.node()};
      }
    }
  }

  const Costs& costs_;
  Candidates candidates_;
  Memory& memory_;
};

}  // namespace halostep::tsp
