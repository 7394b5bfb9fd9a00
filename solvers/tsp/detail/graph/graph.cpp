#include <halostep/solvers/tsp/detail/graph/graph.hpp>

#include <functional>
#include <utility>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/solvers/tsp/detail/graph/kd_tree.hpp>
#include <halostep/solvers/tsp/detail/graph/lengths.hpp>

namespace halostep::tsp {
namespace {

/// The most that a tour can gain by visiting a city apart from another at the same point. With the
/// triangle inequality that is nothing, but rounding can break it by one unit.
double gain_from_parting(const Cities& cities) {
  switch (cities.metric) {
    case Metric::euclidean:
    case Metric::great_circle:
    case Metric::ceil:
    case Metric::att:
      return 0;
    case Metric::xray1:
    case Metric::xray2:
      // Beyond a full turn, these rules are far from that inequality.
      return Bounds::of(cities.points).width(0) > 360 ? distance_bound(cities) : 1;
    default:
      return 1;
  }
}

}  // namespace

Graph::Graph(const Problem& problem, int threads)
    : problem_(&problem),
      directed_(is_directed(problem.cities)),
      has_integers_(has_integer_distances(problem.cities)),
      scale_(problem.cities),
      chains_(problem, directed_) {
  for (int chain = 0; chain < chains_.size(); ++chain) {
    nodes_.push_back({chain, false});
    if (directed_ || !chains_.is_point(chain)) nodes_.push_back({chain, true});
    const std::span<const int> cities = chains_[chain];
    if (chains_.is_point(chain)) grouping_slack_ += static_cast<double>(cities.size() - 1);
    for (std::size_t i = 1; i < cities.size(); ++i) {
      if (std::max(cities[i - 1], cities[i]) < problem.cities.size())
        within_chains_ += distance(problem.cities, cities[i - 1], cities[i]);
    }
  }
  if (grouping_slack_ > 0) grouping_slack_ *= gain_from_parting(problem.cities);
  place_nodes(threads);
  if (size() > chains_.size()) pair_nodes();
}

void Graph::place_nodes(int threads) {
  const Cities& cities = problem_->cities;
  const auto is_free = [&](Node node) { return city_of(node) == cities.size(); };
  free_nodes_ = static_cast<unsigned>(std::ranges::count_if(nodes_, is_free));
  node_data_.resize(nodes_.size());
  if (cities.metric == Metric::matrix) {
    for (int node = 0; node < size(); ++node) node_data_[node].point[0] = city_of(nodes_[node]);
  } else {
    std::ranges::stable_partition(nodes_, std::not_fn(is_free));
    std::vector<KdTree::Item> items(nodes_.size() - free_nodes_);
    for (int i = 0; i < std::ssize(items); ++i)
      items[i] = {embed(cities.metric, cities.points[city_of(nodes_[i])]), i};
    const KdTree tree(std::move(items), threads);
    const std::vector<Node> unsorted = nodes_;
    for (int node = 0; const auto& [point, label] : tree.items()) {
      node_data_[node].point = point;
      nodes_[node++] = unsorted[label];
    }
  }
  first_free_ = static_cast<int>(std::ranges::find_if(nodes_, is_free) - nodes_.begin());
}

void Graph::pair_nodes() {
  partners_.assign(size(), -1);
  std::vector<int> first_end(chains_.size(), -1);
  for (int node = 0; node < size(); ++node) {
    int& other = first_end[nodes_[node].chain];
    if (other >= 0) partners_[partners_[node] = other] = node;
    other = node;
  }
}

Costs Graph::costs() const {
  const Cities& cities = problem_->cities;
  Costs costs{.size = size(),
              .first_free = first_free_,
              .free_nodes = free_nodes_,
              .metric = cities.metric,
              .directed = directed_,
              .node_data = node_data_.data(),
              .partners = partners_.empty() ? nullptr : partners_.data(),
              .weights = cities.weights.data(),
              .cities = cities.size()};
  scale_.apply_to(costs);
  return costs;
}

double Graph::lower_length(Cost bound) const {
  constexpr double max_exact_length = 0x1p53;
  const double length = length_of(bound);
  if (has_integers_ && length < max_exact_length)
    return std::max(std::ceil(length) - grouping_slack_, 0.0);
  // A sum of n distances in floating point can be low by n rounding errors.
  const double rounding = (problem_->cities.size() + 4) * std::numeric_limits<double>::epsilon();
  return std::max(length * (1 - rounding) - grouping_slack_, 0.0);
}

bool Graph::meets(Cost tour, Cost bound) const {
  if (!scale_.is_faithful(tour)) return false;
  if (has_integers_ && scale_.keeps_integers() && std::isfinite(length_of(tour)))
    return length_of(tour) <= lower_length(bound);
  // Each cost is rounded by under a unit. That proves nothing if the tour itself costs little more.
  constexpr Cost min_units_per_leg = 1'000'000;
  return tour - size() <= bound && tour >= min_units_per_leg * size() && grouping_slack_ == 0;
}

std::vector<Cost> Graph::penalties() const {
  std::vector<Cost> list;
  if (has_penalties_)
    std::ranges::transform(node_data_, std::back_inserter(list), &NodeData::penalty);
  return list;
}

void Graph::set_penalties(std::span<const Cost> penalties) {
  HALOSTEP_ASSERT(std::ssize(penalties) == size());
  has_penalties_ = true;
  for (int node = 0; node < size(); ++node) node_data_[node].penalty = penalties[node];
}

std::vector<int> Graph::cities_along(const Tour& tour) const {
  HALOSTEP_ASSERT(std::ssize(tour.nodes) == size());
  // Start where no pair of partners is split, and go in the direction from arrivals to departures.
  std::vector<int> nodes = tour.nodes;
  if (size() > 2 && costs().partner(nodes.front()) == nodes.back())
    std::ranges::rotate(nodes, nodes.begin() + 1);
  if (directed_ && nodes_[nodes.front()].is_tail) std::ranges::reverse(nodes);
  std::vector<int> cities;
  for (int i = 0; i < size(); i += costs().partner(nodes[i]) < 0 ? 1 : 2) {
    const Node node = nodes_[nodes[i]];
    const std::span<const int> chain = chains_[node.chain];
    cities.insert(cities.end(), chain.begin(), chain.end());
    if (node.is_tail) std::reverse(cities.end() - std::ssize(chain), cities.end());
  }

  // A path is the tour cut open at the dummy city.
  const Problem& problem = *problem_;
  const int first = problem.open ? problem.cities.size() : problem.start.value_or(0);
  std::ranges::rotate(cities, std::ranges::find(cities, first));
  if (!problem.open) return cities;
  cities.erase(cities.begin());
  if (problem.start ? cities.front() != problem.start : problem.end && cities.back() != problem.end)
    std::ranges::reverse(cities);
  return cities;
}

Tour Graph::tour_along(std::span<const int> cities) const {
  HALOSTEP_ASSERT(std::ssize(cities) == problem_->cities.size());
  std::vector<int> chain_of(cities.size() + 1);
  for (int chain = 0; chain < chains_.size(); ++chain) {
    for (const int city : chains_[chain]) chain_of[city] = chain;
  }
  std::vector<int> heads(chains_.size());
  for (int node = 0; node < size(); ++node) {
    if (!nodes_[node].is_tail) heads[nodes_[node].chain] = node;
  }

  std::vector<int> cycle(cities.begin(), cities.end());
  if (problem_->open) cycle.push_back(problem_->cities.size());
  // Begin where a chain does, so that each is met at an end.
  const auto boundary = std::ranges::adjacent_find(cycle, std::not_equal_to<>(),
                                                   [&](int city) { return chain_of[city]; });
  if (boundary != cycle.end()) std::ranges::rotate(cycle, boundary + 1);

  std::vector<int> nodes;
  for (const int city : cycle) {
    const int head = std::exchange(heads[chain_of[city]], -1);
    if (head < 0) continue;
    nodes.push_back(head);
    if (costs().partner(head) < 0) continue;
    nodes.insert(nodes.end() - (city == city_of(nodes_[head]) ? 0 : 1), costs().partner(head));
  }
  return Tour::through(std::move(nodes), costs());
}

}  // namespace halostep::tsp
