#pragma once

#include <halostep/comm/detail/mpi/async_reduction.hpp>
#include <halostep/solvers/tsp/detail/colonies.hpp>
#include <halostep/solvers/tsp/detail/islands/tour_exchange.hpp>
#include <halostep/solvers/tsp/solver.hpp>

namespace halostep::tsp {

/// The island model: how the colonies of all ranks exchange tours and agree to stop.
///
/// Between iterations, the ranks take part in one non-blocking vote after another. A vote carries a
/// rank's best cost, its progress and any reason to stop. All ranks see the same outcome, so they
/// come to the same decision: to stop, to start a migration, or to vote again. They may come to it
/// at different iterations, unless they are in lock-step.
class IslandModel {
 public:
  IslandModel(const Communicator& comm, const Costs& costs, const Plan& plan,
              const Options& options, Colonies& colonies, int threads);

  /// Advances the vote or the migration. `mine` is the limit that this rank has reached, if any.
  /// Returns why the search is over, or Ending::none; all ranks get an ending from the same vote.
  ///
  /// It waits for other ranks only in lock-step, and to complete a migration before an
  /// interruption, so that no message is in flight during a pause. After an interruption it may be
  /// called again.
  Ending poll(double progress, Ending mine, bool is_interrupted);
  /// Restoring is collective, and takes the progress of the resumed search.
  void serialize(const StateArchive& archive, double progress);

  /// The result of the search: the crossover of the colonies' best tours, or the shortest of them
  /// if the colonies are independent. Collective.
  [[nodiscard]] Tour final_tour() const;

 private:
  /// The vote of one rank, or the outcome of those of several.
  struct Vote {
    Cost best_cost;
    int best_rank;  ///< the first that has that cost
    double least_progress;
    Ending ending;
    bool is_interrupted;

    Vote operator+(const Vote& later) const;
  };
  enum class Phase : std::uint8_t { idle, voting, migrating };

  [[nodiscard]] int best_colony() const;
  /// Those of all colonies in turn, or the `count` shortest if there are more.
  [[nodiscard]] std::vector<Tour> best_tours(int count) const;
  /// Starts a migration if the slowest rank has entered a new epoch, and returns whether it did.
  bool send_migrants();
  void receive_migrants();

  Communicator comm_;
  Costs costs_;
  int count_;  ///< colonies on each rank
  Migration migration_;
  bool breeds_;  ///< by edge assembly, for which whole populations migrate
  int epochs_;
  bool lock_step_;
  Colonies* colonies_;
  int threads_;
  AsyncReduction<Vote> reduction_;
  TourExchange tour_exchange_;
  Phase phase_ = Phase::idle;
  int migrations_ = 0;  ///< the epoch in which the last migration started
};

}  // namespace halostep::tsp
