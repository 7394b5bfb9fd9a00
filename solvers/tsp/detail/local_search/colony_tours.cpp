#include <halostep/solvers/tsp/detail/local_search/colony_tours.hpp>

#include <halostep/core/detail/assert.hpp>
#include <halostep/solvers/tsp/detail/islands/crossover.hpp>
#include <halostep/solvers/tsp/detail/local_search/edge_exchange.hpp>

namespace halostep::tsp {

ColonyTours::ColonyTours(const Costs& costs, int colonies, TourStore store)
    : costs_(costs), current_(colonies), best_(colonies), store_(std::move(store)) {}

void ColonyTours::publish(int colony) {
  store_.write(colony, current_[colony].nodes);
  if (current_[colony].cost < best_[colony].cost) best_[colony] = current_[colony];
}

void ColonyTours::reset(int colony, const Tour& tour) {
  best_[colony] = tour;
  set_current(colony, tour);
}

void ColonyTours::set_current(int colony, Tour tour) {
  current_[colony] = std::move(tour);
  publish(colony);
}

std::int64_t ColonyTours::apply(int colony, std::span<const ProposedMoves> jobs) {
  std::vector<EdgeExchange> exchanges;
  for (const ProposedMoves& proposals : jobs) {
    HALOSTEP_ASSERT(proposals.count >= 0 && proposals.count <= ProposedMoves::max_moves);
    const AddedEdge* added_edges = proposals.added_edges.data();
    for (const auto [gain, count] : std::span(proposals.summaries).first(proposals.count)) {
      exchanges.push_back({gain, {added_edges, added_edges + count}});
      added_edges += count;
    }
  }
  std::ranges::stable_sort(exchanges, std::greater<>(), &EdgeExchange::gain);
  const std::int64_t made = std::ranges::count(apply_exchanges(current_[colony], exchanges), true);
  if (made > 0) publish(colony);
  return made;
}

void ColonyTours::merge_into_best(int colony) {
  best_[colony] = partition_crossover(costs_, best_[colony], current_[colony]);
}

std::vector<int> ColonyTours::population() const {
  const int* first = store_.read(0).data();
  return {first, first + current_.size() * costs_.size};
}

void ColonyTours::set_migrants(std::span<const int> tours) {
  HALOSTEP_ASSERT(store_.rows() == 2 * size());
  for (int colony = 0; colony < size(); ++colony)
    store_.write(size() + colony,
                 tours.subspan(std::size_t{1} * colony * costs_.size, costs_.size));
  has_migrants_ = true;
}

void ColonyTours::serialize(int colony, const StateArchive& archive) {
  std::vector<int> nodes = current_[colony].nodes;
  archive.serialize("current", std::span(nodes));
  if (archive.restores()) {
    set_current(colony, Tour::through(nodes, costs_));
    has_migrants_ = store_.rows() > size() && archive.has("migrant");
  }
  if (!has_migrants_) return;
  std::ranges::copy(store_.read(size() + colony), nodes.begin());
  archive.serialize("migrant", std::span(nodes));
  if (archive.restores()) store_.write(size() + colony, nodes);
}

}  // namespace halostep::tsp
