#pragma once

#include <halostep/core/detail/math/random.hpp>
#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// A greedy tour on the first few candidates of each node. Each cost is raised at random by up to
/// `noise` times the edge's length, so that such tours differ. With `patch_moves`, it is then
/// replaced by a patched assignment (patching.hpp).
Tour starting_tour(const Costs& costs, Candidates candidates, double noise, int patch_moves,
                   RandomStream random, int threads);

}  // namespace halostep::tsp
