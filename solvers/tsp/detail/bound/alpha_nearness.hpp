#pragma once
// The alpha-nearness of an edge (Helsgaun 2000) is how much a minimum spanning tree would grow if
// it had to contain the edge:
//
//   alpha(a,b) = c(a,b) - (the largest cost on the tree's path from a to b)
//
// This is the edge's reduced cost in the 1-tree relaxation. Good tours use few edges with a large
// one.

#include <halostep/solvers/tsp/detail/bound/one_tree.hpp>

namespace halostep::tsp {

/// The alpha-nearness of each of `edges`, whose costs are unpenalised. The tree must be that of the
/// same penalties.
std::vector<Cost> alpha_nearness(const OneTree& tree, std::span<const Cost> penalties,
                                 std::span<const Edge> edges, int threads);

/// For each node, the `count` edges with the lowest `alphas`, sorted by penalised cost as
/// Candidates needs them. Each node must have at least `count` edges.
std::vector<HalfEdge> alpha_nearest(const Costs& costs, std::span<const Edge> edges,
                                    std::span<const Cost> alphas, int count);

/// Those of `edges` that are among the `count` with the lowest `alphas` at one of their nodes.
std::vector<Edge> alpha_nearest_edges(const Costs& costs, std::span<const Edge> edges,
                                      std::span<const Cost> alphas, int count);

}  // namespace halostep::tsp
