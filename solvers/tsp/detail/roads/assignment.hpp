#pragma once
// The assignment problem of a directed graph: give each departure an arrival of its own, at the
// least total cost. The result is a set of subtours. Its dual variables u give reduced costs
//
//   r(a,b) = c(a,b) - u_a - u_b >= 0,
//
// which are zero on the assigned edges. Unlike the costs themselves, they show that a cheap road is
// useless if another stop depends on its far end, and that a dear one may be the only way.

#include <span>

#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

struct Assignment {
  std::vector<int> mates;  ///< for each node, or -1 if the edges leave it without one
  std::vector<Cost> duals;
};

/// Solves the problem on some edges, by shortest augmenting paths (Jonker and Volgenant 1987).
/// Odd nodes are departures, and even ones arrivals.
Assignment solve_assignment(std::span<const Edge> edges, int nodes);

/// The penalties -u, from those of `edges` that are not missing roads.
std::vector<Cost> assignment_penalties(const Costs& costs, std::span<const Edge> edges);

}  // namespace halostep::tsp
