#pragma once

#include <halostep/core/detail/math/random.hpp>
#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// A greedy tour on the first few candidates of each node. If `is_noisy`, random noise on the costs
/// makes each such tour differ from the others. With `patch_moves`, it is then replaced by a
/// patched assignment (patching.hpp).
Tour starting_tour(const Costs& costs, Candidates candidates, bool is_noisy, int patch_moves,
                   RandomStream random, int threads);

}  // namespace halostep::tsp
