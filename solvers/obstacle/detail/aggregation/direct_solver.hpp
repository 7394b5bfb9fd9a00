#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/sparse_level.hpp>

namespace halostep::obstacle::aggregation {

/// The inverse of the coarsest level's matrix, which the host computes.
class DirectSolver {
 public:
  /// Inverting takes a fraction of a millisecond up to this size, and a further level would double
  /// the visits of a W-cycle.
  static constexpr int max_size = 128;

  explicit DirectSolver(const SparseLevel& level);

  /// Call it whenever the level's matrix has changed.
  void invert(const SparseLevel& level);
  /// Column by column, on the device. A node that is held, or whose pivot is not positive, gets 0.
  [[nodiscard]] const double* inverse() const { return inverse_.data(); }

  /// Where the flow comes out of a closed wall or a source, what holds u downstream acts there with
  /// a factor like exp(-b x / k), which sums of links cannot represent. This gives about the factor
  /// by which a correction then falls short, and otherwise 1. `cell_side` counts grid nodes.
  [[nodiscard]] double shortfall_against_flow(const SparseLevel& level, double cell_side) const;

 private:
  std::vector<int> starts_;
  Buffer<double> inverse_;
};

}  // namespace halostep::obstacle::aggregation
