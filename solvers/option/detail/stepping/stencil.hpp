#pragma once
// One explicit time step, written once for all devices.
//
// A step replaces each value by its discounted expectation one step later. On each axis, three
// weights match the mean m and the variance v of the factor's change, in cells:
//
//     (v + m^2 - m)/2,    1 - v - m^2,    (v + m^2 + m)/2.
//
// This is the trinomial scheme of Hull and White (1990). With v = 1/3 it also matches the fourth
// moment, so its error is of fourth order in the spacing. With X, Y and Z these weights on the
// axes, Dx, Dy and Dz central differences, and c the covariances, the whole step is
//
//     P = X (Y Z + c_yz Dy Dz) + Dx (c_xy Dy + c_xz Dz).
//
// It is stable for v <= 1/2. Beyond an edge, the value is taken to be linear in the price of the
// axis's own asset.

#include <cmath>

#include <halostep/solvers/option/detail/stepping/lattice.hpp>
#include <halostep/solvers/option/detail/stepping/smooth_pasting.hpp>

namespace halostep::option {

/// The variance of a step of the usual length, in cells squared.
inline constexpr double step_variance = 1.0 / 3;

/// The weights of the nodes before, at and after a node on one axis.
using Weights = std::array<double, 3>;

struct AxisStencil {
  Weights expectation{0, 1, 0};
  /// The ratio of the price's rise over one cell to that over the cell before. It is 0 on an axis
  /// that has one node.
  double growth = 0;

  /// Weights for the node with this index, which at an edge include the extrapolation.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Weights at(Weights w, int index, int count) const {
    if (count == 1) return {0, w[1], 0};
    if (index == 0) return {0, w[1] + w[0] * (1 + 1 / growth), w[2] - w[0] / growth};
    if (index == count - 1) return {w[0] - w[2] * growth, w[1] + w[2] * (1 + growth), 0};
    return w;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Weights expectation_at(int index, int count) const {
    return at(expectation, index, count);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Weights difference_at(int index, int count) const {
    return at({-0.5, 0, 0.5}, index, count);
  }
};

struct Stencil {
  /// For a change of the factors with this mean and covariance, both in cells.
  Stencil(const Lattice& lattice, double discount, const Vector3& mean, const Matrix3& covariance);

  std::array<AxisStencil, 3> axes;  ///< those of x include the discount
  double xy;                        ///< with the discount
  double xz;                        ///< with the discount
  double yz;

  // For the exercise of an American option:
  SmoothPasting pasting;
  Vector3 drift;  ///< the mean, over the variance
  double decay;   ///< the share that the discount takes, over the variance
};

/// The weights of the nine rows around a row, indexed by z and then y: for the sum that X is
/// applied to, and for the one that Dx is applied to.
struct RowWeights {
  std::array<Weights, 3> smooth;
  std::array<Weights, 3> cross;

  HALOSTEP_HOST_DEVICE RowWeights(const Stencil& stencil, Index3 shape, int y, int z) {
    const Weights along_y = stencil.axes[1].expectation_at(y, shape.y);
    const Weights along_z = stencil.axes[2].expectation_at(z, shape.z);
    const Weights dy = stencil.axes[1].difference_at(y, shape.y);
    const Weights dz = stencil.axes[2].difference_at(z, shape.z);
    for (int k = 0; k < 3; ++k) {
      for (int j = 0; j < 3; ++j) {
        smooth[k][j] = along_z[k] * along_y[j] + stencil.yz * dz[k] * dy[j];
        cross[k][j] = (k == 1 ? stencil.xy * dy[j] : 0) + (j == 1 ? stencil.xz * dz[k] : 0);
      }
    }
  }
};

/// The neighbour of an index, which is 0, 1 or 2 for before, at and after. Where there is none, it
/// is the index itself, and has no weight.
HALOSTEP_HOST_DEVICE inline int neighbour(int index, int which, int count) {
  const int next = index + which - 1;
  return next < 0 || next >= count ? index : next;
}

}  // namespace halostep::option
