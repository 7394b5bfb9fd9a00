#include <halostep/solvers/tsp/detail/bound/alpha_nearness.hpp>

namespace halostep::tsp {
namespace {

/// Finds the largest cost on a tree's path between two nodes, in O(log n). It replays Kruskal's
/// algorithm with union by size and no path compression. The answer is the cost of the union that
/// first put both nodes into one set.
class BottleneckQuery {
 public:
  BottleneckQuery(int size, std::vector<Edge> tree)
      : parents_(size, {-1, infinite_cost}), sizes_(size, 1) {
    std::ranges::stable_sort(tree, {}, &Edge::cost);

    for (auto [a, b, cost] : tree) {
      while (parents_[a].node >= 0) a = parents_[a].node;
      while (parents_[b].node >= 0) b = parents_[b].node;
      if (sizes_[a] > sizes_[b]) std::swap(a, b);
      parents_[a] = {b, cost};
      sizes_[b] += sizes_[a];
    }
  }

  [[nodiscard]] Cost between(int a, int b) const {
    Cost longest = fixed_edge_cost;
    while (a != b) {
      if (sizes_[a] > sizes_[b]) std::swap(a, b);
      longest = std::max(longest, parents_[a].cost);
      a = parents_[a].node;
    }
    return longest;
  }

 private:
  struct Parent {
    int node;
    Cost cost;
  };

  std::vector<Parent> parents_;
  /// Of each node's subtree. They grow towards the root, so the node with the smaller one cannot be
  /// an ancestor of the other, and may climb.
  std::vector<int> sizes_;
};

/// An edge in a node's list.
struct RankedEdge {
  Cost alpha = infinite_cost;
  Cost cost = 0;
  std::size_t index = 0;
};

/// For each node in turn, its `count` edges with the lowest alphas. The penalised cost breaks ties.
/// A missing road comes after all others.
std::vector<RankedEdge> rank_edges(const Costs& costs, std::span<const Edge> edges,
                                   std::span<const Cost> alphas, int count) {
  std::vector<RankedEdge> rows(std::size_t{1} * costs.size * count);
  const auto key = [](const RankedEdge& edge) { return std::pair{edge.alpha, edge.cost}; };
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const auto [a, b, cost] = edges[index];
    const RankedEdge ranked{alphas[index] + (cost < costs.least_missing ? 0 : 8 * max_edge_cost),
                            cost + costs.node_data[a].penalty + costs.node_data[b].penalty, index};
    for (const std::size_t node : {a, b}) {
      RankedEdge* row = &rows[node * count];
      for (int i = count - 1; i >= 0 && key(ranked) < key(row[i]); --i) {
        if (i + 1 < count) row[i + 1] = row[i];
        row[i] = ranked;
      }
    }
  }
  return rows;
}

}  // namespace

std::vector<Cost> alpha_nearness(const OneTree& tree, std::span<const Cost> penalties,
                                 std::span<const Edge> edges, int threads) {
  const BottleneckQuery bottlenecks(static_cast<int>(penalties.size()), tree.spanning_edges);
  std::vector<Cost> alphas(edges.size());
#pragma omp parallel for num_threads(threads)
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const auto [a, b, cost] = edges[i];
    const Cost replaced = a == tree.special || b == tree.special ? tree.dearest_special_edge
                                                                 : bottlenecks.between(a, b);
    alphas[i] = std::max<Cost>(cost + penalties[a] + penalties[b] - replaced, 0);
  }
  return alphas;
}

std::vector<HalfEdge> alpha_nearest(const Costs& costs, std::span<const Edge> edges,
                                    std::span<const Cost> alphas, int count) {
  const std::vector<RankedEdge> rows = rank_edges(costs, edges, alphas, count);
  std::vector<HalfEdge> links(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    HALOSTEP_ASSERT(rows[i].alpha != infinite_cost);
    const Edge& edge = edges[rows[i].index];
    links[i] = {edge.a + edge.b - static_cast<int>(i / count), rows[i].cost};
  }
  for (auto row = links.begin(); row != links.end(); row += count)
    std::ranges::sort(row, row + count, {},
                      [](HalfEdge link) { return std::pair{link.cost(), link.node()}; });
  return links;
}

std::vector<Edge> alpha_nearest_edges(const Costs& costs, std::span<const Edge> edges,
                                      std::span<const Cost> alphas, int count) {
  std::vector<bool> is_kept(edges.size());
  for (const RankedEdge& ranked : rank_edges(costs, edges, alphas, count)) {
    if (ranked.alpha != infinite_cost) is_kept[ranked.index] = true;
  }
  std::vector<Edge> kept;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    // Any node may be an end of a path.
    if (is_kept[i] || costs.is_free(edges[i].a) || costs.is_free(edges[i].b))
      kept.push_back(edges[i]);
  }
  return kept;
}

}  // namespace halostep::tsp
