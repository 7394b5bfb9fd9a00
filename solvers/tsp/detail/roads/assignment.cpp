#include <halostep/solvers/tsp/detail/roads/assignment.hpp>

#include <numeric>
#include <queue>
#include <utility>

#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep::tsp {
namespace {

class AugmentingPaths {
 public:
  AugmentingPaths(std::span<const Edge> edges, int nodes)
      : result{std::vector<int>(nodes, -1), std::vector<Cost>(nodes)},
        firsts_(nodes + 1),
        links_(edges.size()),
        labels_(nodes) {
    const auto departure = [](const Edge& edge) { return edge.a % 2 == 1 ? edge.a : edge.b; };
    for (const Edge& edge : edges) ++firsts_[departure(edge)];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    for (const Edge& edge : edges)
      links_[--firsts_[departure(edge)]] = {edge.a + edge.b - departure(edge), edge.cost};
  }

  /// Assigns a departure, by Dijkstra's search for the nearest free arrival under the reduced
  /// costs. The arrivals on the way pass to other departures.
  void assign(int source) {
    settled_.clear();
    queue_ = {};
    relax(source, 0, source);
    while (!queue_.empty()) {
      const auto [distance, is_taken, arrival] = queue_.top();
      queue_.pop();
      if (distance > labels_[arrival].distance) continue;
      if (!is_taken) return augment(source, arrival);
      settled_.push_back(arrival);
      relax(result.mates[arrival], distance, source);
    }
    // No later path can get through these either, so no later search need enter them.
    for (const int arrival : settled_) labels_[arrival].source = closed;
  }

  Assignment result;

 private:
  static constexpr int closed = -2;
  /// An arrival's state in the search from `source`.
  struct Label {
    Cost distance = 0;
    int from = -1;
    int source = -1;
  };
  /// Of arrivals at one distance, a free one comes first.
  using Entry = std::tuple<Cost, bool, int>;

  void relax(int departure, Cost distance, int source) {
    for (int i = firsts_[departure]; i < firsts_[departure + 1]; ++i) {
      const int arrival = links_[i].node();
      const Cost through =
          distance + links_[i].cost() - result.duals[departure] - result.duals[arrival];
      Label& label = labels_[arrival];
      if (label.source == closed || (label.source == source && label.distance <= through)) continue;
      label = {through, departure, source};
      queue_.emplace(through, result.mates[arrival] >= 0, arrival);
    }
  }

  void augment(int source, int arrival) {
    const Cost length = labels_[arrival].distance;
    result.duals[source] = length;
    for (const int passed : settled_) {
      result.duals[passed] -= length - labels_[passed].distance;
      result.duals[result.mates[passed]] += length - labels_[passed].distance;
    }
    while (arrival >= 0) {
      const int departure = result.mates[arrival] = labels_[arrival].from;
      arrival = std::exchange(result.mates[departure], arrival);
    }
  }

  std::vector<int> firsts_;  ///< of each departure's links
  std::vector<HalfEdge> links_;
  std::vector<Label> labels_;
  std::vector<int> settled_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

}  // namespace

Assignment solve_assignment(std::span<const Edge> edges, int nodes) {
  const ProfileRange range("tsp: assignment");
  AugmentingPaths paths(edges, nodes);
  for (int departure = 1; departure < nodes; departure += 2) paths.assign(departure);
  return std::move(paths.result);
}

std::vector<Cost> assignment_penalties(const Costs& costs, std::span<const Edge> edges) {
  std::vector<Edge> roads;
  std::ranges::copy_if(edges, std::back_inserter(roads),
                       [&](const Edge& edge) { return edge.cost < costs.least_missing; });
  std::vector<Cost> penalties = solve_assignment(roads, costs.size).duals;
  for (Cost& penalty : penalties) penalty = std::clamp(-penalty, -max_edge_cost, max_edge_cost);
  return penalties;
}

}  // namespace halostep::tsp
