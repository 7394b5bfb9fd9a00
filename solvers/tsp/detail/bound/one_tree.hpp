#pragma once
// Minimum 1-trees (Held and Karp 1970). A 1-tree is a spanning tree of all nodes but a special one,
// and two edges at that node. Every tour is a 1-tree, and penalties pi add 2 sum_i pi_i to the cost
// of every tour. So for any penalties, no tour costs less than
//
//   w(pi) = (cost of the minimum 1-tree under d(a,b) + pi_a + pi_b) - 2 sum_i pi_i.
//
// Only 1-trees with the edges between partners count here, since every tour has those. In a
// directed graph each city has one penalty for arriving and one for leaving, and the largest w is
// then the bound of the directed problem's subtour relaxation.

#include <span>

#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

inline constexpr Cost infinite_cost = std::numeric_limits<Cost>::max();

/// The special node: the free node of a path if there is one, which spares the tree a hub.
inline int special_node(const Costs& costs) {
  return costs.free_nodes > 0 ? costs.first_free : costs.size - 1;
}

struct OneTree {
  int special;
  /// With penalised costs, or `fixed_edge_cost` between partners.
  std::vector<Edge> spanning_edges;
  Cost dearest_special_edge;  ///< the penalised cost of the one that another edge would replace
  Cost bound;                 ///< w(pi)
  /// Edges that the search had to find itself, with unpenalised costs. Each is listed once.
  std::vector<Edge> found_edges;
};

class ForeignNeighbours;

/// The minimum 1-tree over all edges of a graph, by Borůvka's algorithm in integers, so that its
/// bound is exact. `edges`, with unpenalised costs, are those that it is likely to use. The fewer
/// others it needs, the faster it is.
OneTree minimum_one_tree(const Costs& costs, std::span<const Cost> penalties,
                         std::span<const Edge> edges, ForeignNeighbours& neighbours, int threads);

}  // namespace halostep::tsp
