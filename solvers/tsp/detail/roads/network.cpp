#include <halostep/solvers/tsp/detail/roads/network.hpp>

namespace halostep::tsp {

Network::Network(const Costs& costs, Candidates candidates, std::vector<int> tour) : costs_(costs) {
  if (costs.partner(tour.front()) == tour.back()) std::ranges::rotate(tour, tour.begin() + 1);
  if (costs.directed && tour.front() % 2 == 1) std::ranges::reverse(tour);
  std::vector<int> stop_of(costs.size);
  for (auto node = tour.begin(); node != tour.end(); ++node) {
    const int arrival = *node;
    if (costs.partner(arrival) >= 0) ++node;
    stop_of[arrival] = stop_of[*node] = static_cast<int>(stops.size());
    stops.push_back({arrival, *node});
  }
  out.resize(stops.size());
  const auto add = [&](int from, int to) {
    std::vector<Road>& roads = out[stop_of[from]];
    if (stops[stop_of[from]].departure != from || stops[stop_of[to]].arrival != to ||
        costs.is_missing(from, to) || std::ranges::count(roads, stop_of[to], &Road::stop) > 0)
      return;
    const Cost reduced = costs(from, to) - candidates.of(from)->cost();
    roads.push_back({stop_of[to], static_cast<float>(std::max<Cost>(reduced, 0))});
  };
  for (int node = 0; node < costs.size; ++node) {
    for (const HalfEdge link : std::span(candidates.of(node), candidates.count)) {
      add(node, link.node());
      add(link.node(), node);
    }
  }
  for (int stop = 0; stop < size(); ++stop)
    add(stops[stop].departure, stops[(stop + 1) % size()].arrival);
  scale_efforts();
}

void Network::remove(int from, int to) {
  std::erase_if(out[from], [&](Road road) { return road.stop == to; });
  std::erase_if(in[to], [&](Road road) { return road.stop == from; });
}

void Network::scale_efforts() {
  std::vector<float> positive;
  for (const std::vector<Road>& roads : out) {
    for (const Road road : roads) {
      if (road.effort > 0) positive.push_back(road.effort);
    }
  }
  const auto median = positive.begin() + std::ssize(positive) / 2;
  std::ranges::nth_element(positive, median);
  if (!positive.empty()) typical_cost = *median;
  in.resize(stops.size());
  for (int stop = 0; stop < size(); ++stop) {
    for (Road& road : out[stop]) {
      road.effort = 0.5F + road.effort / typical_cost;
      in[road.stop].push_back({stop, road.effort});
    }
  }
}

}  // namespace halostep::tsp
