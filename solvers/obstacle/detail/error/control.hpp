#pragma once

#include <halostep/solvers/obstacle/detail/data/problem_data.hpp>
#include <halostep/solvers/obstacle/detail/error/estimator.hpp>
#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>
#include <halostep/solvers/obstacle/detail/singular/null_space.hpp>

namespace halostep::obstacle {

/// Decides when a step is over. The ConvergenceMonitor that it gives out judges the residual, and
/// `review` then judges the error. It keeps the result's error estimate, flags and solvability.
/// All but the constant functions are collective.
class ErrorControl {
 public:
  ErrorControl(const Problem& problem, const Options& options, const IterationSettings& settings,
               FineGrid& fine_grid, ProblemData& data, Iteration& iteration, NullSpace* null_space,
               Result& result);

  /// Takes the residuals of max(obstacle, 0) and of the first guess, which was measured last.
  void begin_step(double reference_residual, double first_residual);
  /// Forgets what has been concluded about the open step, since it goes on with other settings.
  void restart_step();

  /// False if the residual cannot reach the tolerance, because the problem has no solution.
  [[nodiscard]] bool can_converge() const;
  /// The monitor for the step's next iterations.
  [[nodiscard]] ConvergenceMonitor monitor() const {
    return {criteria_, reference_residual_, first_residual_, step_.demands};
  }
  /// Takes the status with which the monitor has ended the step, after `done` iterations. Gives the
  /// final one, or Status::running if the step must go on under a new monitor.
  Status review(Status status, const Norms& norms, std::int64_t done);
  /// Brings the result's estimate up to date in the middle of a step, from the latest check.
  void bound_open_step();

  /// Restoring requires the result's records and the fine grid's system to have been restored.
  void serialize(const StateArchive& archive);
  /// False for a state of format 1.
  static bool is_in(const StateArchive& archive) { return archive.has("error.latest"); }
  void release_memory() { estimator_->release_memory(); }

 private:
  /// What the reviews of one step have concluded so far.
  struct StepState {
    ConvergenceMonitor::Demands demands;
    bool has_passed = false;  ///< whether the residual has been within the tolerance
    double best_estimate = std::numeric_limits<double>::infinity();
    int idle_rounds = 0;  ///< reviews since the estimate last fell
  };

  /// What the estimate of a step is compared with.
  struct Limits {
    double large;   ///< above this, the error is large
    double needed;  ///< above this, the step fails
    double wanted;  ///< down to this, the step goes on while that helps
    double urged;   ///< above this, it goes on for a while even if that does not seem to help
  };

  [[nodiscard]] ErrorEstimator::Iterate iterate_with(const Norms& norms, std::int64_t done,
                                                     bool is_final) const;
  [[nodiscard]] bool sweeps() const;
  /// Whether the tolerance applies to the error as well as to the residual.
  [[nodiscard]] bool distrusts_residual() const;
  void find_solvability();
  bool is_hopeless(const ErrorEstimator::Iterate& iterate);
  Status review_error(const Norms& norms, bool has_stalled, std::int64_t done);
  Limits estimate_step(const ErrorEstimator::Iterate& iterate);
  [[nodiscard]] Limits limits_for(const ErrorEstimator::Iterate& iterate, double scale) const;
  bool plan_round(const Norms& norms, const Limits& limits);
  void set_estimate(double estimate);

  ConvergenceMonitor::Criteria criteria_;
  std::optional<double> error_tolerance_;
  IterationSettings settings_;
  std::optional<TimeSteps> steps_;
  FineGrid* fine_grid_;
  ProblemData* data_;
  Result* result_;
  Grid grid_;
  std::unique_ptr<ErrorEstimator> estimator_;
  NullSpace* null_space_;
  double least_residual_ = 0;
  bool is_solvability_assumed_ = false;
  double earlier_estimates_ = 0;  ///< the sum over the steps before the latest
  bool was_large_ = false;        ///< Result::error_is_large, after those steps

  // Of the latest step:
  double latest_estimate_ = 0;
  double reference_residual_ = 0;
  double first_residual_ = 0;
  std::optional<Extremes> first_extremes_;  ///< a resumed step has none
  StepState step_;
};

}  // namespace halostep::obstacle
