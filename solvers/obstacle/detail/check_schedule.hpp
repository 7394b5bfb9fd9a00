#pragma once

#include <cstdint>

namespace halostep::obstacle {

/// Says how many sweeps to do before the next convergence check. A check costs a read of the grid
/// and a reduction, so checks are rare, but timed to land just after the target is reached.
class CheckSchedule {
 public:
  /// Starts a time step. The rate of convergence carries over from the last.
  int begin(double residual, double target);
  /// `sweeps` have been done since the last check. The answer is even, to fill whole passes.
  int after(std::int64_t sweeps, double residual, double target);

 private:
  std::int64_t all_sweeps_ = 0;
  double residual_ = 0;
  double decay_per_sweep_ = 0;
};

}  // namespace halostep::obstacle
