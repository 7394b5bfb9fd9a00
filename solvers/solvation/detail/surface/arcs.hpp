#pragma once

#include <halostep/solvers/solvation/detail/surface/ball_cells.hpp>

namespace halostep::solvation {

/// The points `centre + radius (middle cos t + across sin t)` for |t| up to half the arc's angle.
struct Arc {
  Vector3 centre;
  Vector3 middle, across;  ///< orthonormal
  double radius;
  double cos_half, sin_half;

  /// The nearest point of the circle lies on the arc, or else the nearer end of the arc is nearest.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double squared_distance(const Vector3& point) const {
    const Vector3 offset = point - centre;
    const double x = dot(offset, middle);
    const double y = std::fabs(dot(offset, across));
    const double towards_arc =
        y * cos_half < x * sin_half ? std::sqrt(x * x + y * y) : x * cos_half + y * sin_half;
    return std::max(dot(offset, offset) + radius * (radius - 2 * towards_arc), 0.0);
  }
};

/// The atoms' spheres, each lengthened by the probe's radius. The probe's centre can be anywhere
/// outside them. Their union's surface is the solvent-accessible one (Lee and Richards 1971).
struct AccessibleSpheres {
  /// In angstroms squared. It keeps a sphere from covering points of its twin by rounding.
  static constexpr double slack = 1e-9;

  const Ball* atoms;
  BallCells cells;  ///< of balls that are larger still
  double probe_radius;

  HALOSTEP_HOST_DEVICE Ball operator[](int atom) const {
    return {atoms[atom].centre, atoms[atom].radius + probe_radius};
  }
  /// The first of some spheres that holds a point, or -1.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int cover_of(const Vector3& point,
                                                  std::span<const int> candidates) const {
    for (const int atom : candidates) {
      const Ball sphere = (*this)[atom];
      if (sphere.squared_distance(point) < sphere.radius * sphere.radius - slack) return atom;
    }
    return -1;
  }
};

/// The edges of that surface: the paths of the centre of a probe that touches two atoms and
/// overlaps none. Where it touches three, an arc ends.
Buffer<Arc> find_arcs(const Device& device, const AccessibleSpheres& spheres, int count);
/// A ball around each arc.
Buffer<Ball> balls_around(const Device& device, std::span<const Arc> arcs);

}  // namespace halostep::solvation
