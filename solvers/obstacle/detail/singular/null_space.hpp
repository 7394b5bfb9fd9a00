#pragma once
// A steady problem is singular on a closed region: a connected part of the domain with no given
// value, no reaction and no transfer. There A 1 = 0, and w^T A = 0 for a vector w of positive
// weights. Without contact, A u = f therefore has a solution only if w^T f = 0, and then any
// constant can be added to it.

#include <halostep/solvers/obstacle/detail/fine_grid.hpp>

namespace halostep::obstacle {

/// The closed regions of a problem. Its functions are collective.
class NullSpace {
 public:
  struct Balance {
    Solvability solvability;
    /// The norm of the residual that no iteration can remove.
    double least_residual;
    /// A node of the region that `solvability` speaks of, unless that is the whole box.
    std::optional<Index3> node{};
    /// Whether some region's balance is not known, and is taken to allow a solution.
    bool is_assumed = false;
  };

  NullSpace() = default;
  NullSpace(const NullSpace&) = delete;
  NullSpace& operator=(const NullSpace&) = delete;
  virtual ~NullSpace() = default;

  /// An imbalance of the source counts as none if it leaves a residual of at most `negligible`.
  virtual Balance balance(const FineGrid& fine_grid, double negligible) = 0;
  /// On each region that `balance` has found to be free of obstacles, adds the constant to the
  /// iterate that makes its integral zero.
  virtual void remove_mean(const FineGrid& fine_grid) = 0;
};

}  // namespace halostep::obstacle
