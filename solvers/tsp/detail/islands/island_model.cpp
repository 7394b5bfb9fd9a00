#include <halostep/solvers/tsp/detail/islands/island_model.hpp>

#include <bit>
#include <numeric>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/tsp/detail/islands/crossover.hpp>

namespace halostep::tsp {
namespace {

/// A search is divided into this many equal parts, with a migration between each and the next. For
/// partition crossover, more frequent migration would make the colonies alike too soon. Edge
/// assembly guards their variety itself, and needs fresh tours.
int epochs_for(Crossover crossover) { return crossover == Crossover::partition ? 10 : 32; }

/// Merges the tours by partition crossover, in a binary tree.
Tour merge_all(const Costs& costs, std::vector<Tour> tours, int threads) {
  HALOSTEP_ASSERT(!tours.empty());
  const auto count = std::ssize(tours);
  for (std::ptrdiff_t gap = 1; gap < count; gap *= 2) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::ptrdiff_t i = 0; i < count - gap; i += 2 * gap)
      tours[i] = partition_crossover(costs, tours[i], tours[i + gap]);
  }
  return std::move(tours.front());
}

}  // namespace

IslandModel::IslandModel(const Communicator& comm, const Costs& costs, const Plan& plan,
                         const Options& options, Colonies& colonies, int threads)
    : comm_(comm),
      costs_(costs),
      count_(plan.colonies),
      migration_(comm.size() * plan.colonies > 1 ? plan.migration : Migration::none),
      breeds_(plan.crossover == Crossover::edge_assembly),
      epochs_(epochs_for(plan.crossover)),
      lock_step_(options.lock_step || comm.size() == 1),
      colonies_(&colonies),
      threads_(threads),
      reduction_(comm),
      tour_exchange_(comm) {}

IslandModel::Vote IslandModel::Vote::operator+(const Vote& later) const {
  // One rank can end the search by its target, a proof or its time. Iterations are counted on each
  // rank.
  Ending both = ending == later.ending ? ending : Ending::none;
  for (const Ending decisive : {Ending::time, Ending::optimal, Ending::target}) {
    if (ending == decisive || later.ending == decisive) both = decisive;
  }
  const Vote& best = later.best_cost < best_cost ? later : *this;
  return {best.best_cost, best.best_rank, std::min(least_progress, later.least_progress), both,
          is_interrupted || later.is_interrupted};
}

Ending IslandModel::poll(double progress, Ending mine, bool is_interrupted) {
  const ProfileRange range("tsp: vote and migration");
  bool pauses = false;
  const auto has_completed = [&](auto& exchange) {
    while (!exchange.complete()) {
      if (!lock_step_ && !pauses) return false;
    }
    return true;
  };
  if (phase_ == Phase::idle) {
    reduction_.start(
        {colonies_->best_cost(best_colony()), comm_.rank(), progress, mine, is_interrupted});
    phase_ = Phase::voting;
  }
  if (phase_ == Phase::voting && has_completed(reduction_)) {
    if (reduction_.result().ending != Ending::none) return reduction_.result().ending;
    pauses = reduction_.result().is_interrupted;
    phase_ = send_migrants() ? Phase::migrating : Phase::idle;
  }
  if (phase_ == Phase::migrating && has_completed(tour_exchange_)) {
    receive_migrants();
    phase_ = Phase::idle;
  }
  return pauses ? Ending::interrupted : Ending::none;
}

void IslandModel::serialize(const StateArchive& archive, double progress) {
  archive.serialize("migrations", migrations_);
  // A search that has been made longer has more of its epochs ahead.
  if (archive.restores())
    migrations_ = std::min(migrations_, static_cast<int>(epochs_ * comm_.min(progress)));
}

int IslandModel::best_colony() const {
  int best = 0;
  for (int colony = 1; colony < count_; ++colony) {
    if (colonies_->best_cost(colony) < colonies_->best_cost(best)) best = colony;
  }
  return best;
}

std::vector<Tour> IslandModel::best_tours(int count) const {
  std::vector<int> chosen(count_);
  std::iota(chosen.begin(), chosen.end(), 0);
  if (count < count_) {
    std::ranges::stable_sort(chosen, {}, [&](int colony) { return colonies_->best_cost(colony); });
    chosen.resize(count);
  }
  std::vector<Tour> tours;
  tours.reserve(chosen.size());
  for (const int colony : chosen) tours.push_back(colonies_->best(colony));
  return tours;
}

bool IslandModel::send_migrants() {
  const Vote& outcome = reduction_.result();
  const auto epoch = static_cast<int>(epochs_ * outcome.least_progress);
  if (migration_ == Migration::none || epoch <= migrations_ || epoch == epochs_ ||
      (breeds_ && comm_.size() == 1))
    return false;
  migrations_ = epoch;
  if (breeds_) {
    // Strides of 1, 2, 4, ... ranks in turn take an edge to every rank in a few migrations.
    const int strides = std::bit_width(static_cast<unsigned>(comm_.size() - 1));
    tour_exchange_.pass_round_ring(colonies_->population(), 1 << epoch % strides);
  } else if (migration_ == Migration::ring) {
    tour_exchange_.pass_round_ring(colonies_->best(count_ - 1).nodes, 1);
  } else {
    tour_exchange_.broadcast(colonies_->best(best_colony()).nodes, outcome.best_rank);
  }
  return true;
}

void IslandModel::receive_migrants() {
  if (breeds_) return colonies_->receive_population(tour_exchange_.received());
  const Tour received = Tour::through(tour_exchange_.received(), costs_);
  std::vector<const Tour*> migrants(count_, &received);
  const std::vector<Tour> neighbours =
      migration_ == Migration::ring ? best_tours(count_) : std::vector<Tour>();
  // On the ring, only a rank's first colony gets its migrant from another rank.
  for (int colony = 1; colony < std::ssize(neighbours); ++colony)
    migrants[colony] = &neighbours[colony - 1];
  colonies_->merge_migrants(migrants);
}

Tour IslandModel::final_tour() const {
  const ProfileRange range("tsp: final merge");
  const bool merges = migration_ != Migration::none;
  // The rest of a large population would add little but time.
  const int max_merged_colonies = std::clamp(1'000'000 / costs_.size, 8, 128);
  const Tour mine = merges ? merge_all(costs_, best_tours(max_merged_colonies), threads_)
                           : colonies_->best(best_colony());
  const auto tour_of = [&](int rank) {
    return Tour::through(comm_.broadcast(mine.nodes, rank), costs_);
  };
  const std::vector<Cost> costs = comm_.all_gather(mine.cost);
  std::vector<int> ranking(costs.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, {}, [&](int rank) { return costs[rank]; });
  // Every rank receives and merges these tours, so only the best ranks contribute.
  constexpr std::size_t max_merged = 16;
  std::vector<Tour> tours(merges ? std::min(ranking.size(), max_merged) : 1);
  for (std::size_t i = 0; i < tours.size(); ++i) tours[i] = tour_of(ranking[i]);
  return merge_all(costs_, std::move(tours), threads_);
}

}  // namespace halostep::tsp
