#include <halostep/solvers/tsp/detail/local_search/starting_tour.hpp>

#include <halostep/solvers/tsp/detail/graph/greedy.hpp>
#include <halostep/solvers/tsp/detail/roads/patching.hpp>

namespace halostep::tsp {

Tour starting_tour(const Costs& costs, Candidates candidates, double noise, int patch_moves,
                   RandomStream random, int threads) {
  // A greedy tour uses few of the later candidates, and `greedy_tour` finds what else it needs.
  constexpr int greedy_candidates = 4;
  std::vector<Edge> edges;
  for (int node = 0; node < costs.size; ++node) {
    for (const HalfEdge link :
         std::span(candidates.of(node), std::min(candidates.count, greedy_candidates))) {
      if (costs.is_missing(node, link.node())) continue;
      const auto length = static_cast<double>(costs.unpenalised(node, link.node()));
      edges.push_back(
          {node, link.node(), link.cost() + static_cast<Cost>(noise * random.uniform() * length)});
    }
  }
  Tour greedy = greedy_tour(costs, std::move(edges), threads);
  if (patch_moves == 0) return greedy;
  return patched_tour(costs, candidates, greedy,
                      costs.directed ? FirstAssignment::cheapest : FirstAssignment::nearest,
                      patch_moves, random);
}

}  // namespace halostep::tsp
