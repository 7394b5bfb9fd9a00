#include <halostep/solvers/tsp/detail/bound/foreign_neighbours.hpp>

namespace halostep::tsp {
namespace {

/// Above the penalised cost of any edge, but small enough to take a penalty.
constexpr Cost beyond_any_edge = 8 * max_edge_cost;

KdTree tree_without_special_node(const Costs& costs, int threads) {
  std::vector<KdTree::Item> items;
  for (int node = 0; node < costs.size && costs.metric != Metric::matrix; ++node) {
    HALOSTEP_ASSERT(!costs.is_free(node) || node == special_node(costs));
    if (node != special_node(costs)) items.push_back({costs.node_data[node].point, node});
  }
  return {std::move(items), threads};
}

}  // namespace

ForeignNeighbours::ForeignNeighbours(const Costs& costs, int threads)
    : costs_(costs),
      tree_(tree_without_special_node(costs, threads)),
      summaries_(tree_.bounds().size()),
      best_(costs.size) {
  if (costs.metric == Metric::matrix) return;
  for (std::vector pending{tree_.root()}; !pending.empty();) {
    const KdTree::Cell cell = pending.back();
    pending.pop_back();
    if (cell.is_leaf()) {
      leaves_.push_back(cell);
    } else {
      pending.insert(pending.end(), {cell.high(), cell.low()});
    }
  }
}

void ForeignNeighbours::set_penalties(std::span<const Cost> penalties) {
  penalties_ = penalties;
  floors_.assign(costs_.size, -beyond_any_edge);
}

std::vector<Edge> ForeignNeighbours::cheaper_edges(std::span<const int> components,
                                                   std::span<const Edge> cheapest, int threads) {
  components_ = components;
  for (int node = 0; node < costs_.size; ++node)
    best_[node] = {node, -1, std::min(cheapest[components[node]].cost, beyond_any_edge)};
  constexpr int per_task = 16;
  if (costs_.metric == Metric::matrix) {
#pragma omp parallel for num_threads(threads) schedule(dynamic, per_task)
    for (int node = 0; node < costs_.size; ++node) scan_row(node);
  } else {
    summarise(tree_.root());
#pragma omp parallel for num_threads(threads) schedule(dynamic, per_task)
    for (const KdTree::Cell leaf : leaves_) search_leaf(leaf);
  }
  std::vector<Edge> found;
  for (const Edge& edge : best_) {
    floors_[edge.a] = std::max(floors_[edge.a], edge.cost);
    if (edge.b >= 0) found.push_back(edge);
  }
  return found;
}

void ForeignNeighbours::scan_row(int node) {
  const int special = special_node(costs_);
  if (node == special || floors_[node] >= best_[node].cost) return;
  Edge best{node, -1, beyond_any_edge};
  for (int other = costs_.directed ? 1 - node % 2 : 0; other < costs_.size;
       other += costs_.directed ? 2 : 1) {
    if (components_[other] == components_[node] || other == special) continue;
    const Cost cost = costs_.unpenalised(node, other) + penalties_[node] + penalties_[other];
    if (cost < best.cost) best = {node, other, cost};
  }
  floors_[node] = best.cost;
  if (best.cost < best_[node].cost) best_[node] = best;
}

void ForeignNeighbours::summarise(KdTree::Cell cell) {  // NOLINT(misc-no-recursion)
  const auto combined = [](CellSummary one, CellSummary other) {
    return CellSummary{std::min(one.lowest_penalty, other.lowest_penalty),
                       one.component == other.component ? one.component : -1};
  };
  const auto of_item = [&](int i) {
    const int node = tree_.items()[i].label;
    return CellSummary{penalties_[node], components_[node]};
  };
  CellSummary& summary = summaries_[cell.number];
  if (cell.is_leaf()) {
    summary = of_item(cell.first);
    for (int i = cell.first + 1; i < cell.end; ++i) summary = combined(summary, of_item(i));
    return;
  }
  summarise(cell.low());
  summarise(cell.high());
  summary = combined(summaries_[cell.low().number], summaries_[cell.high().number]);
}

Cost ForeignNeighbours::least_cost(const Bounds& one, const Bounds& other) const {
  // Every metric grows with the differences of the coordinates. The margin allows for library
  // functions that are not quite monotonic.
  constexpr double margin = 1 - 1e-12;
  Vector3 gaps{};
  for (int axis = 0; axis < 3; ++axis)
    gaps[axis] = margin * std::max({one.lower[axis] - other.upper[axis],
                                    other.lower[axis] - one.upper[axis], 0.0});
  // The exception is a turn, which is short again near a full circle.
  if ((costs_.metric == Metric::xray1 || costs_.metric == Metric::xray2) && gaps[0] < 360) {
    const double widest = std::max(one.upper[0] - other.lower[0], other.upper[0] - one.lower[0]);
    gaps[0] = std::clamp(margin * (360 - widest), 0.0, gaps[0]);
  }
  return static_cast<Cost>(distance(costs_.metric, gaps, {}) * costs_.scale);
}

void ForeignNeighbours::search_leaf(KdTree::Cell leaf) {
  Cost limit = -infinite_cost;
  for (const auto& [point, node] : std::span(tree_.items()).subspan(leaf.first, leaf.size())) {
    if (floors_[node] < best_[node].cost)
      limit = std::max(limit, best_[node].cost - penalties_[node]);
  }
  // Outwards from the leaf: itself, and then the other child of each cell above it.
  std::array<KdTree::Cell, 32> others{};
  int depth = 0;
  for (KdTree::Cell cell = tree_.root(); cell.number != leaf.number; ++depth) {
    const bool is_low = leaf.first < cell.middle();
    others[depth] = is_low ? cell.high() : cell.low();
    cell = is_low ? cell.low() : cell.high();
  }
  others[depth] = leaf;
  for (; depth >= 0 && limit > -infinite_cost; --depth) search(leaf, others[depth], limit);
}

// NOLINTNEXTLINE(misc-no-recursion)
void ForeignNeighbours::search(KdTree::Cell leaf, KdTree::Cell cell, Cost& limit) {
  const CellSummary there = summaries_[cell.number];
  const Bounds& box = tree_.bounds()[cell.number];
  const Bounds& home = tree_.bounds()[leaf.number];
  if ((there.component >= 0 && there.component == summaries_[leaf.number].component) ||
      least_cost(home, box) + there.lowest_penalty >= limit)
    return;
  if (!cell.is_leaf()) {
    const bool low_first = home.squared_distance(tree_.bounds()[cell.low().number]) <=
                           home.squared_distance(tree_.bounds()[cell.high().number]);
    search(leaf, low_first ? cell.low() : cell.high(), limit);
    search(leaf, low_first ? cell.high() : cell.low(), limit);
    return;
  }
  const std::span items(tree_.items());
  limit = -infinite_cost;
  for (const auto& [point, node] : items.subspan(leaf.first, leaf.size())) {
    Edge& best = best_[node];
    if (floors_[node] >= best.cost) continue;
    if (there.component != components_[node] &&
        least_cost({point, point}, box) + penalties_[node] + there.lowest_penalty < best.cost) {
      for (const KdTree::Item& item : items.subspan(cell.first, cell.size())) {
        const int other = item.label;
        if (components_[other] == components_[node]) continue;
        const Cost cost = costs_.unpenalised(node, other) + penalties_[node] + penalties_[other];
        if (cost < best.cost) best = {node, other, cost};
      }
    }
    limit = std::max(limit, best.cost - penalties_[node]);
  }
}

}  // namespace halostep::tsp
