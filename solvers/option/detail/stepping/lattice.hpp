#pragma once

#include <halostep/core/grid.hpp>
#include <halostep/solvers/option/detail/market/black_scholes_transform.hpp>

namespace halostep::option {

/// An option is valued on this many lattices. Level 0 is the finest, and each further level has
/// twice the spacing of the one before.
inline constexpr int level_count = 3;

/// A grid in the factors, with equal spacing on all axes, on which an option is stepped back from a
/// horizon to today. Today the spot lies on its middle node.
struct Lattice {
  /// Chooses the size for the spread of the prices at the horizon.
  Lattice(const BlackScholesTransform& model, double horizon, double refinement, int level);

  int axes;
  Grid grid;
  double spacing;
  double deviation;  ///< of the factors at the horizon
  double reach;      ///< from the typical path to the boundary, in those standard deviations
  /// The drift of the log prices up to the horizon, in their standard deviations.
  double drift_ratio = 0;
  /// A moving lattice follows the typical path of the prices, so that the drift costs nothing. An
  /// American option has one that stands still if it can, because the payoff is then sampled once.
  bool is_moving = true;
  Matrix3 loadings;

  [[nodiscard]] Index3 middle() const {
    return {grid.shape.x / 2, grid.shape.y / 2, grid.shape.z / 2};
  }
  /// The factors by which the assets' prices grow over a distance in cells.
  [[nodiscard]] Vector3 growth(const Vector3& cells) const;
  /// The same from the middle node to another.
  [[nodiscard]] Vector3 growth_to(Index3 node) const {
    const Index3 cells = node - middle();
    return growth({1.0 * cells.x, 1.0 * cells.y, 1.0 * cells.z});
  }
  /// ln(S / spot) at the middle node.
  [[nodiscard]] Vector3 origin(const BlackScholesTransform& model, double time,
                               bool is_cum_dividend) const {
    return is_moving ? model.typical_path(time, is_cum_dividend) : Vector3{};
  }
};

/// A plain loop, for boxes so small that `for_each` would spend most of its time on its threads.
template <class Function>
void for_each_node(const Box& box, const Function& function) {
  for (int z = box.lower.z; z < box.upper.z; ++z) {
    for (int y = box.lower.y; y < box.upper.y; ++y) {
      for (int x = box.lower.x; x < box.upper.x; ++x) function(Index3{x, y, z});
    }
  }
}

/// The nodes of a box that have neighbours in it on each of the first `axes` axes.
inline Box inner_nodes(Box box, int axes) {
  for (int axis = 0; axis < axes; ++axis) {
    ++box.lower[axis];
    --box.upper[axis];
  }
  return box;
}

}  // namespace halostep::option
