#pragma once

#include <halostep/solvers/option/detail/stepping/value_grid.hpp>
#include <halostep/solvers/option/solver.hpp>

namespace halostep::option {

/// Collects the prices of a single asset at which exercise becomes best, while its value is stepped
/// back in host memory.
class ExerciseBoundary {
 public:
  /// At a date, from the values and the payoffs before the holder chooses.
  void record_choice(const ValueGrid& grid);
  /// Between the steps of an American option.
  void record_premium(const ValueGrid& grid);

  /// In order of time.
  [[nodiscard]] std::vector<BoundaryPoint> points() const {
    return {points_.rbegin(), points_.rend()};
  }

 private:
  std::vector<BoundaryPoint> points_;
};

}  // namespace halostep::option
