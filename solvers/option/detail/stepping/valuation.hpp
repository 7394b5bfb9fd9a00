#pragma once

#include <memory>

#include <halostep/solvers/option/detail/results/exercise_boundary.hpp>
#include <halostep/solvers/option/detail/stepping/schedule.hpp>
#include <halostep/solvers/option/detail/stepping/value_grid.hpp>

namespace halostep::option {

/// Steps an option's value back from maturity to today, through the stages of one level. It is
/// collective.
class Valuation {
 public:
  /// The stages, and `boundary` if it is to be recorded, must outlive the valuation.
  Valuation(const Setup& setup, std::span<const Stage> stages, const Shift& shift,
            ExerciseBoundary* boundary);

  /// Does some milliseconds of work, or one step if that is more. It returns the number of nodes
  /// times the steps that it took.
  double advance();
  [[nodiscard]] bool finished() const { return stages_.empty(); }
  /// Once it has finished, this holds today's values.
  [[nodiscard]] const ValueGrid& grid() const { return *grid_; }

 private:
  void begin_period(const Period& period);
  void end_period();
  /// How many steps can be taken before anything else must be done.
  [[nodiscard]] int run_length(const Period& period) const;

  const Setup* setup_;
  std::span<const Stage> stages_;  ///< those that are not yet done
  Shift shift_;
  ExerciseBoundary* boundary_;
  std::unique_ptr<ValueGrid> grid_;
  std::size_t period_ = 0;
  int step_ = 0;
  int next_record_ = 0;  ///< the step of this period after which the boundary is recorded
};

}  // namespace halostep::option
