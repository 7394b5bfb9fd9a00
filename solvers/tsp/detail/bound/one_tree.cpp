#include <halostep/solvers/tsp/detail/bound/one_tree.hpp>

#include <numeric>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/tsp/detail/bound/foreign_neighbours.hpp>
#include <halostep/solvers/tsp/detail/graph/disjoint_sets.hpp>

namespace halostep::tsp {
namespace {

/// Adds the special node's edges to the bound. They are found by a scan of all nodes.
void add_special_edges(const Costs& costs, std::span<const Cost> penalties,
                       std::span<const Edge> edges, OneTree& tree) {
  const int special = tree.special;
  std::vector<std::pair<Cost, int>> ranked;
  for (int node = 0; node < costs.size; ++node) {
    if (costs.allows(special, node))
      ranked.emplace_back(costs.unpenalised(special, node) + penalties[special] + penalties[node],
                          node);
  }
  const int wanted = costs.partner(special) < 0 ? 2 : 1;
  std::ranges::partial_sort(ranked, ranked.begin() + wanted);
  for (const auto& [cost, node] : std::span(ranked).first(wanted)) {
    tree.bound += tree.dearest_special_edge = cost;
    const auto is_known = [&, other = node](const Edge& edge) {
      return std::minmax(edge.a, edge.b) == std::minmax(special, other);
    };
    if (std::ranges::none_of(edges, is_known))
      tree.found_edges.push_back({special, node, costs.unpenalised(special, node)});
  }
}

/// The edges between partners cost only their penalties.
void add_partner_edges(const Costs& costs, std::span<const Cost> penalties, DisjointSets& sets,
                       OneTree& tree) {
  for (int node = 0; node < costs.size; ++node) {
    const int partner = costs.partner(node);
    if (partner < node) continue;
    tree.bound += penalties[node] + penalties[partner];
    if (node != tree.special && partner != tree.special && sets.join(node, partner))
      tree.spanning_edges.push_back({node, partner, fixed_edge_cost});
  }
}

void remove_repeats(std::vector<Edge>& edges) {
  const auto ends = [](const Edge& edge) {
    return std::pair{std::min(edge.a, edge.b), std::max(edge.a, edge.b)};
  };
  std::ranges::sort(edges, {}, ends);
  edges.erase(std::ranges::unique(edges, {}, ends).begin(), edges.end());
}

}  // namespace

OneTree minimum_one_tree(const Costs& costs, std::span<const Cost> penalties,
                         std::span<const Edge> edges, ForeignNeighbours& neighbours, int threads) {
  const ProfileRange range("tsp: 1-tree over all edges");
  const int special = special_node(costs);
  OneTree tree{special, {}, 0, -2 * std::reduce(penalties.begin(), penalties.end()), {}};
  add_special_edges(costs, penalties, edges, tree);

  DisjointSets sets(costs.size);
  add_partner_edges(costs, penalties, sets, tree);
  std::vector<Edge> live;
  live.reserve(edges.size());
  for (const auto [a, b, cost] : edges) {
    if (a != special && b != special) live.push_back({a, b, cost + penalties[a] + penalties[b]});
  }

  neighbours.set_penalties(penalties);
  std::vector<int> components(costs.size);
  std::vector<Edge> cheapest;  // of each component
  const auto offer = [&](const Edge& edge) {
    for (const int component : {components[edge.a], components[edge.b]}) {
      if (edge.cost < cheapest[component].cost) cheapest[component] = edge;
    }
  };
  while (std::ssize(tree.spanning_edges) < costs.size - 2) {
    int count = 0;
    for (int node = 0; node < costs.size; ++node)
      components[node] = sets.find(node) == node ? count++ : components[sets.find(node)];
    cheapest.assign(count, {0, 0, infinite_cost});
    std::erase_if(live, [&](const Edge& edge) { return components[edge.a] == components[edge.b]; });
    std::ranges::for_each(live, offer);
    for (const Edge& edge : neighbours.cheaper_edges(components, cheapest, threads)) {
      offer(edge);
      live.push_back(edge);
      tree.found_edges.push_back({edge.a, edge.b, costs.unpenalised(edge.a, edge.b)});
    }
    for (const Edge& edge : cheapest) {
      if (!sets.join(edge.a, edge.b)) continue;
      tree.spanning_edges.push_back(edge);
      tree.bound += edge.cost;
    }
  }
  remove_repeats(tree.found_edges);
  return tree;
}

}  // namespace halostep::tsp
