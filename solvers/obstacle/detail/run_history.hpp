#pragma once

#include <halostep/core/detail/state/history_thinner.hpp>
#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

/// Keeps the counts, the clock and the records of a run's result, also across checkpoints.
class RunHistory {
 public:
  explicit RunHistory(Communicator comm);

  /// `iterations` counts all those of the open step, and `seconds` is the time since the last call.
  void add_work(std::int64_t iterations, double seconds);
  /// Appends a row to the residual history.
  void add_check(double residual);
  /// Brings in the other ranks' figures, after a step or before a pause. `is_last` says that the
  /// run may not go on. Collective.
  void gather(const Iteration& iteration, const FineGrid& fine_grid, bool is_last);
  void close_step(std::int64_t iterations, double residual, const Integrals& integrals);
  /// Takes back the last close_step.
  void reopen_step();
  /// Counts the open step's iterations from zero again. When a run is resumed with another method,
  /// those of the earlier method do not count towards the limit.
  void reset_step_count() { iterations_before_step_ = result.iterations; }
  [[nodiscard]] std::int64_t iterations_in_step() const {
    return result.iterations - iterations_before_step_;
  }

  void serialize(const StateArchive& archive);

  Result result;

 private:
  Communicator comm_;
  HistoryThinner thinner_;
  std::int64_t iterations_before_step_ = 0;
  double seconds_before_step_ = 0;
  // This rank's figures from before the run was resumed:
  std::int64_t earlier_iterations_ = 0;
  double earlier_wait_seconds_ = 0;
};

}  // namespace halostep::obstacle
