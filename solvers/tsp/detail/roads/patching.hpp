#pragma once
// Builds a tour on the roads of a sparse or one-way network, where 3-opt moves are too rare to get
// rid of the last missing roads. It starts from an assignment (assignment.hpp), whose subtours use
// real roads only, and patches them together (Karp 1979) by moves of any length:
//
// 1. Draw a subtour other than the largest, and a road (a,b) between it and another.
// 2. Make b the successor of a. The stop that had b needs another successor, and so on, until one
//    takes the stop that a has given up. Dijkstra's search finds the cheapest such chain, under
//    reduced costs with random noise. The result is an assignment again, and no road is reversed.
// 3. Keep the change unless it raises the sum of the cost and the weights of the subtours.
//
// A subtour's weight starts at the size of a typical reduced cost, and grows each time that it is
// drawn (the breakout method of Morris 1993). One that resists is thus exchanged for several
// others, which are easier to absorb.
//
// Once there is a single tour, the search becomes an iterated one. It kicks the tour by step 2 with
// any road, patches the subtours that this makes, and keeps the result if it is shorter.

#include <halostep/core/detail/math/random.hpp>
#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// The assignment from which the patching starts.
enum class FirstAssignment : std::uint8_t {
  cheapest,  ///< under costs with random noise; for a directed graph only
  nearest    ///< with as many roads of the given tour as possible
};

/// Searches the Network of `tour`. Any subtours that are left after `moves` moves are
/// joined greedily. If the roads allow no assignment, the result is `tour`.
Tour patched_tour(const Costs& costs, Candidates candidates, const Tour& tour,
                  FirstAssignment first, int moves, RandomStream random);

}  // namespace halostep::tsp
