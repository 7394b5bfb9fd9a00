#pragma once

#include <halostep/solvers/obstacle/detail/singular/components.hpp>
#include <halostep/solvers/obstacle/detail/singular/null_space.hpp>

namespace halostep::obstacle {

/// The null space of a steady problem with a VaryingOperator, which may have any number of closed
/// regions. It marks their nodes in the operator's kinds.
///
/// Without convection, or with a flow that conserves u, the weights w are those of the cells. With
/// any other flow they are not known, so the balance is certain only for a source of one sign.
class ClosedRegions final : public NullSpace {
 public:
  /// Null if there is no closed region. Collective.
  static std::unique_ptr<ClosedRegions> find(DataLoader& loader);
  ClosedRegions(DataLoader& loader, ClosedComponents components);

  Balance balance(const FineGrid& fine_grid, double negligible) override;
  void remove_mean(const FineGrid& fine_grid) override;

  /// A pressed region without a node that is pressed onto an obstacle has a singular matrix. This
  /// marks such regions as `landing`, and returns the furthest that one has to move to touch.
  double find_landings();
  /// The same, and then moves each of them as a whole until it touches.
  void land();

 private:
  /// The sums of `Terms::count` terms over each region, of which the last `Terms::minima` are
  /// minima.
  template <class Terms>
  [[nodiscard]] std::vector<double> sums_of(const Terms& terms) const;
  /// Calls `action(offset, value)` at each node, with the value of its region.
  template <class Value, class Action>
  void for_each_node(const std::vector<Value>& values, const Action& action) const;

  DataLoader* loader_;
  ClosedComponents components_;
  Buffer<Run> runs_;
  std::vector<bool> floats_;  ///< for each region, whether nothing but its mean fixes its level
  std::vector<bool> is_pressed_;
  std::vector<double> falls_;  ///< that `land` has to make, or NaN
};

}  // namespace halostep::obstacle
