#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/multigrid.hpp>
#include <halostep/solvers/obstacle/detail/error/estimator.hpp>

namespace halostep::obstacle {

/// The estimator for a VaryingOperator. Near the solution, the error is the next correction of
/// aggregation multigrid. Further away the contact set may still be wrong, so multigrid solves the
/// problem from a copy of the iterate, and the error is the distance between the two.
class AggregationEstimator final : public ErrorEstimator {
 public:
  /// Without a `multigrid` to borrow, it builds its own when it first needs one.
  AggregationEstimator(FineGrid& fine_grid, aggregation::Multigrid* multigrid)
      : fine_grid_(&fine_grid), borrowed_(multigrid) {}

  [[nodiscard]] double amplification() const override;
  double estimate(const Iterate& iterate) override;
  double time_constant(const Iterate& iterate) override;
  [[nodiscard]] bool lacks_memory() const override { return lacks_memory_; }
  void release_memory() override;

 private:
  double from_next_correction(aggregation::Multigrid& multigrid);
  /// Nothing if there is no memory for the copy.
  std::optional<double> from_trial_solve(aggregation::Multigrid& multigrid, const Iterate& iterate);
  /// Null if there is no memory for one.
  aggregation::Multigrid* own_multigrid();
  bool has_room_for(int bytes_per_node);

  FineGrid* fine_grid_;
  aggregation::Multigrid* borrowed_;
  std::unique_ptr<Sweeper> own_sweeper_;
  std::unique_ptr<aggregation::Multigrid> own_;
  Buffer<double> copy_;
  bool lacks_memory_ = false;
  mutable std::int64_t amplification_version_ = -1;  ///< of the matrix
  mutable double amplification_ = 0;
};

}  // namespace halostep::obstacle
