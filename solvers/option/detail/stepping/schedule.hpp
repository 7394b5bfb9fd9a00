#pragma once
// The lattices and the time steps of a valuation. All times are in years from today, and every list
// runs backwards, from maturity to today.

#include <span>

#include <halostep/solvers/option/detail/stepping/lattice.hpp>

namespace halostep::option {

/// The time from an exercise date, a dividend or the maturity back to the one before, or to today.
struct Period {
  double start = 0;  ///< the time of that event
  bool is_exercise_date = false;
  bool is_faint = false;  ///< whether the next later date is too near for exercise to add much
  double dividend = 0;

  double end = 0;
  int steps = 0;
  std::vector<double> times{};  ///< between the steps, unless they are all equal

  /// The time after this many steps.
  [[nodiscard]] double time(int step) const {
    if (step == 0 || step == steps) return step == 0 ? start : end;
    return times.empty() ? start + (end - start) * step / steps : times[step - 1];
  }
};

/// The periods that share a lattice.
struct Stage {
  Lattice lattice;
  std::vector<Period> periods;
};

std::int64_t total_steps(std::span<const Stage> stages);

/// An event soon after today leaves a kink that has too little time to spread over the cells. If
/// `may_zoom` is set, a new stage begins there, on a lattice that covers only the remaining time.
/// This is the adaptive mesh of Figlewski and Gao (1999).
std::vector<Stage> plan_stages(const BlackScholesTransform& model, double refinement, int level,
                               bool may_zoom);

}  // namespace halostep::option
