#pragma once
// The value and the gradient of v between the nodes, by moving least squares (Lancaster and
// Salkauskas 1981). v jumps at the surface, so only the nodes on the point's own side count. On
// either side v is harmonic, or nearly so, and it is fitted by the nine harmonic polynomials up to
// the second degree. The weights grow towards a node so that the fit passes through it.

#include <array>

#include <halostep/solvers/solvation/detail/medium.hpp>

namespace halostep::solvation {

HALOSTEP_HOST_DEVICE inline Index3 nearest_node(const Grid& grid, const Vector3& point) {
  const auto along = [&](int axis) {
    return static_cast<int>(std::rint((point[axis] - grid.first[axis]) / grid.spacing(axis)));
  };
  return {along(0), along(1), along(2)};
}

/// Calls `visit(node, offset, weight)` for the nodes that a fit at a point uses. The offsets are
/// from the point, in angstroms. The point's nearest node must be owned.
template <class Visit>
HALOSTEP_HOST_DEVICE void for_each_support(const MediumView& medium, const Vector3& point,
                                           bool is_solute, const Visit& visit) {
  constexpr double radius = 2.2;  // in cells; from 2.5 on it would outreach the halo
  constexpr double core = 1e-6;
  const Grid& grid = medium.grid;
  const Vector3 cells{1 / grid.spacing(0), 1 / grid.spacing(1), 1 / grid.spacing(2)};
  const Box box = box_of(nearest_node(grid, point)).grown(2) & grid.nodes();
  for (Index3 node = box.lower; node.z < box.upper.z; ++node.z) {
    for (node.y = box.lower.y; node.y < box.upper.y; ++node.y) {
      for (node.x = box.lower.x; node.x < box.upper.x; ++node.x) {
        const Vector3 offset = position_of(grid, node) - point;
        const Vector3 scaled{offset[0] * cells[0], offset[1] * cells[1], offset[2] * cells[2]};
        const double squared = dot(scaled, scaled);
        const double taper = 1 - squared / (radius * radius);
        if (taper > 0 && medium.is_solute(node) == is_solute)
          visit(node, offset, taper * taper / (squared + core));
      }
    }
  }
}

/// The normal equations of a fit.
class LocalFit {
 public:
  /// `unit` is about the spacing.
  HALOSTEP_HOST_DEVICE explicit LocalFit(double unit) : scale_(1 / unit) {}

  HALOSTEP_HOST_DEVICE void add(const Vector3& offset, double weight, double value) {
    const auto [x, y, z] = scale_ * offset;
    const Row terms{1, x, y, z, x * y, y * z, z * x, x * x - y * y, y * y - z * z, value};
    for (int i = 0; i < size; ++i) {
      for (int j = i; j <= size; ++j) rows_[i][j] += weight * terms[i] * terms[j];
    }
  }

  /// The potential and the field, by Gaussian elimination. It needs at least one node. Where there
  /// are too few, a small penalty on the higher terms decides, so the degree falls smoothly.
  HALOSTEP_HOST_DEVICE std::array<double, 4> solve() {
    constexpr double on_slope = 1e-6;
    constexpr double on_curvature = 1e-3;
    const double total = std::min(rows_[0][0], 1.0);
    for (int i = 1; i < size; ++i) rows_[i][i] += total * (i <= 3 ? on_slope : on_curvature);
    for (int k = 0; k < size; ++k) {
      for (int i = k + 1; i < size; ++i) {
        const double factor = rows_[k][i] / rows_[k][k];
        for (int j = i; j <= size; ++j) rows_[i][j] -= factor * rows_[k][j];
      }
    }
    Row factors{};
    for (int i = size - 1; i >= 0; --i) {
      double rest = rows_[i][size];
      for (int j = i + 1; j < size; ++j) rest -= rows_[i][j] * factors[j];
      factors[i] = rest / rows_[i][i];
    }
    return {factors[0], -scale_ * factors[1], -scale_ * factors[2], -scale_ * factors[3]};
  }

 private:
  static constexpr int size = 9;
  using Row = std::array<double, size + 1>;  ///< the right-hand side comes last

  double scale_;
  std::array<Row, size> rows_{};  ///< only from the diagonal on
};

}  // namespace halostep::solvation
