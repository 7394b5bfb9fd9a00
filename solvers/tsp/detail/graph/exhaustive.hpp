#pragma once

#include <limits>
#include <numeric>

#include <halostep/core/detail/assert.hpp>
#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// A graph of up to this many nodes has at most 9! orders, few enough to try them all. Any larger
/// one has the four edges that a double bridge needs, even if all its nodes have partners.
inline constexpr int max_exhaustive_nodes = 10;

/// The optimal tour, by trying every order in which each node is next to its partner.
inline Tour shortest_tour(const Costs& costs) {
  HALOSTEP_ASSERT(costs.size >= 1 && costs.size <= max_exhaustive_nodes);
  if (costs.size == 1) return {{0}, 0};
  // Two partners are joined by their chain, and also by the edge that closes the tour.
  if (costs.size == 2 && costs.partner(0) == 1) return {{0, 1}, costs.unpenalised(0, 1)};
  const auto is_valid = [&](const std::vector<int>& nodes) {
    for (int i = 0; i < costs.size; ++i) {
      const int next = nodes[(i + 1) % costs.size];
      const int partner = costs.partner(nodes[i]);
      if (partner == next) continue;
      if (!costs.allows(nodes[i], next) ||
          (partner >= 0 && partner != nodes[(i + costs.size - 1) % costs.size]))
        return false;
    }
    return true;
  };
  std::vector<int> nodes(costs.size);
  std::iota(nodes.begin(), nodes.end(), 0);
  Tour best{nodes, std::numeric_limits<Cost>::max()};
  do {
    if (!is_valid(nodes)) continue;
    if (Tour tour = Tour::through(nodes, costs); tour.cost < best.cost) best = std::move(tour);
  } while (std::next_permutation(nodes.begin() + 1, nodes.end()));
  return best;
}

}  // namespace halostep::tsp
