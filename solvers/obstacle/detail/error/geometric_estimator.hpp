#pragma once

#include <memory>
#include <optional>

#include <halostep/solvers/obstacle/detail/error/estimator.hpp>
#include <halostep/solvers/obstacle/detail/error/maximum_principle.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/hierarchy.hpp>

namespace halostep::obstacle {

/// The estimator for constant coefficients. It takes less than a geometric cycle.
class GeometricEstimator final : public ErrorEstimator {
 public:
  /// Without a `hierarchy` to borrow, it builds its own when it first needs one.
  GeometricEstimator(const Problem& problem, FineGrid& fine_grid, multigrid::Hierarchy* hierarchy);

  [[nodiscard]] double amplification() const override {
    return principle_.amplification(*fine_grid_);
  }
  double estimate(const Iterate& iterate) override;
  double time_constant(const Iterate& iterate) override;
  [[nodiscard]] bool lacks_memory() const override { return lacks_memory_; }
  void release_memory() override;

 private:
  double smooth_error(const Iterate& iterate);
  [[nodiscard]] bool has_weak_level(const Iterate& iterate) const;
  /// False if there is no memory for one.
  bool prepare_hierarchy();
  [[nodiscard]] double shortfall_near_instability(double response) const;
  void build_hierarchy();
  [[nodiscard]] double bound_from_data(const Extremes& extremes) const;

  Problem operator_;  ///< without the data
  FineGrid* fine_grid_;
  MaximumPrinciple principle_;
  multigrid::Hierarchy* hierarchy_;
  std::optional<HaloExchange> own_halos_;
  std::unique_ptr<multigrid::Hierarchy> own_hierarchy_;
  bool lacks_memory_ = false;
};

}  // namespace halostep::obstacle
