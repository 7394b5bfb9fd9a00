#pragma once

#include <cmath>

#include <halostep/solvers/obstacle/problem.hpp>

namespace halostep::obstacle {

/// The time from the start to the end of a step, counted from 1.
inline double elapsed_after(const TimeSteps& steps, std::int64_t step) {
  const auto done = static_cast<double>(step);
  return done * steps.dt * std::pow(done / static_cast<double>(steps.count), steps.grading - 1);
}

inline double length_of(const TimeSteps& steps, std::int64_t step) {
  return steps.grading == 1 ? steps.dt
                            : elapsed_after(steps, step) - elapsed_after(steps, step - 1);
}

/// du/dt at the end of a step is `inertia` u - `last` u_last + `older` u_older.
struct BackwardDifference {
  double inertia;
  double last;
  double older;
  double growth;  ///< the step's length over the one before; 0 for implicit Euler

  static BackwardDifference of(const TimeSteps& steps, std::int64_t step) {
    constexpr int damped_steps = 2;
    const double dt = length_of(steps, step);
    const double growth =
        steps.second_order && step > damped_steps ? dt / length_of(steps, step - 1) : 0;
    return {(1 + 2 * growth) / (1 + growth) / dt, (1 + growth) / dt,
            growth * growth / (1 + growth) / dt, growth};
  }
};

/// A lower bound for all steps.
inline double least_inertia(const Problem& problem) {
  return problem.steps ? 1 / length_of(*problem.steps, problem.steps->count) : 0;
}

}  // namespace halostep::obstacle
