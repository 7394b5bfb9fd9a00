#include <halostep/solvers/tsp/detail/bound/ascent_scales.hpp>

#include <halostep/solvers/tsp/detail/graph/disjoint_sets.hpp>

namespace halostep::tsp {
namespace {

/// The average of the mean cost of a node's edges in the tree, and the mean of that over all nodes.
/// Steps in proportion to it suit both dense and sparse regions.
std::vector<AscentScales::Item> node_items(int nodes, std::span<const Edge> tree) {
  std::vector<double> sums(nodes);
  std::vector<int> counts(nodes);
  for (const auto [a, b, cost] : tree) {
    for (const int node : {a, b}) {
      sums[node] += static_cast<double>(cost);
      ++counts[node];
    }
  }
  double mean = 0;
  for (int node = 0; node < nodes; ++node) mean += sums[node] /= std::max(counts[node], 1);
  std::vector<AscentScales::Item> items(nodes);
  for (int node = 0; node < nodes; ++node)
    items[node] = {static_cast<float>((sums[node] + mean / nodes) / 2), -1};
  return items;
}

/// A component of the tree while Kruskal's algorithm joins its edges.
struct TreePart {
  std::vector<int> items;  ///< those that are in no cluster yet
  double inertia = 0;      ///< the sum of 1 / spacing over them
  Cost longest_edge = 0;
  int nodes = 1;
};

}  // namespace

AscentScales::AscentScales(const Costs& costs, std::span<const Edge> tree) {
  // A component becomes a cluster if its gap to the rest is this much longer than its own edges,
  constexpr double min_separation = 1.1;
  // and if the steps of its items would carry it across the gap this much more slowly than its own.
  constexpr double min_slowness = 8;
  DisjointSets sets(costs.size);
  std::vector<Edge> edges;
  for (const auto [a, b, cost] : tree) {
    if (cost != fixed_edge_cost && !costs.is_missing(a, b))
      edges.push_back({a, b, costs.unpenalised(a, b)});
  }
  items = node_items(costs.size, edges);
  for (const Edge& edge : tree) {
    if (edge.cost == fixed_edge_cost) edges.push_back({edge.a, edge.b, 0});
  }
  std::ranges::stable_sort(edges, {}, &Edge::cost);

  std::vector<TreePart> components(costs.size);
  for (int node = 0; node < costs.size; ++node)
    components[node] = {{node}, 1 / std::max<double>(items[node].spacing, 1)};
  for (const auto [a, b, gap] : edges) {
    TreePart one = std::move(components[sets.find(a)]);
    TreePart other = std::move(components[sets.find(b)]);
    for (TreePart* part : {&one, &other}) {
      const auto distance = static_cast<double>(gap);
      if (distance * part->inertia < min_slowness || 2 * part->nodes > costs.size ||
          distance <= min_separation * static_cast<double>(part->longest_edge))
        continue;
      const auto cluster = static_cast<int>(items.size());
      for (const int item : part->items) items[item].cluster = cluster;
      items.push_back({static_cast<float>(distance / 2), -1});
      part->items = {cluster};
      part->inertia = 1 / items.back().spacing;
    }
    if (one.items.size() < other.items.size()) std::swap(one, other);
    one.items.insert(one.items.end(), other.items.begin(), other.items.end());
    sets.join(a, b);
    components[sets.find(a)] = {std::move(one.items), one.inertia + other.inertia, gap,
                                one.nodes + other.nodes};
  }
}

}  // namespace halostep::tsp
