#pragma once
// The solvent-excluded surface (Richards 1977), without any mesh or sampling. The solvent is all
// that a probe of the radius p can cover without overlapping an atom, also in a closed cavity. So
// with d(x) the distance from x to the nearest place that the probe's centre can take,
//
//   level(x) = p - d(x)
//
// is negative in the solute. That nearest place lies straight above the nearest atom, unless
// another accessible sphere covers it, and then it lies on an arc.

#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/solvers/solvation/detail/surface/arcs.hpp>
#include <halostep/solvers/solvation/problem.hpp>

namespace halostep::solvation {

/// What a point is like. Each figure is exact up to SurfaceView::margin from its surface.
struct Place {
  double level;
  double gap;  ///< to the nearest atom's sphere; negative inside it
};

struct SurfaceView {
  AccessibleSpheres spheres;
  const Arc* arcs;
  BallCells arc_cells;
  double margin;
  double reach;  ///< the largest gap that is measured

  struct Nearest {
    int atom;  ///< -1 if there is none within the reach
    double gap;
  };

  /// The search ends at any atom in whose sphere the point lies `depth` deep.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Nearest nearest_to(const Vector3& point, double depth) const {
    Nearest nearest{-1, reach};
    for (const int index : spheres.cells.near(point)) {
      const Ball& atom = spheres.atoms[index];
      const double squared = atom.squared_distance(point);
      const double bound = std::max(atom.radius + nearest.gap, 0.0);
      if (squared >= bound * bound) continue;
      nearest = {index, std::sqrt(squared) - atom.radius};
      if (nearest.gap <= -depth) break;
    }
    return nearest;
  }

  /// The result's level is no lower than `-depth`, which must be positive and at most the margin.
  /// A small depth is faster.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Place at(const Vector3& point, double depth) const {
    const auto [nearest, gap] = nearest_to(point, depth);
    if (gap <= -depth) return {-depth, gap};
    const double probe = spheres.probe_radius;
    if (probe == 0 || gap >= probe || has_room_above(nearest, point, gap))
      return {std::min(gap, margin), gap};
    double squared = (probe + depth) * (probe + depth);
    for (const int arc : arc_cells.near(point))
      squared = std::min(squared, arcs[arc].squared_distance(point));
    return {std::min(probe - std::sqrt(squared), margin), gap};
  }

  /// The same, where only the sign of the level matters.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Place side_at(const Vector3& point) const {
    constexpr double shallow = 1e-6;
    return at(point, std::min(shallow, margin));
  }

  /// A lower bound on how deep a point lies in the solute. It is exact up to the margin, and it is
  /// not positive in the solvent.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double depth_at(const Vector3& point) const {
    return -std::min(at(point, margin).level, nearest_to(point, Bounds::far).gap);
  }

 private:
  /// Whether the probe can touch an atom where that is nearest to a point.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool has_room_above(int atom, const Vector3& point,
                                                         double gap) const {
    const Ball sphere = spheres[atom];
    const double distance = spheres.atoms[atom].radius + gap;
    if (distance <= 0) return false;
    const Vector3 above = sphere.centre + sphere.radius / distance * (point - sphere.centre);
    return spheres.cover_of(above, spheres.cells.near(above)) < 0;
  }
};

/// The surface within a region of space, in a device's memory.
class Surface {
 public:
  /// SurfaceView::margin
  static double margin_for(const Grid& grid);

  /// Throws an input error if the atoms lie too densely.
  Surface(const Device& device, const Problem& problem, const Bounds& region);

  [[nodiscard]] const SurfaceView& view() const { return view_; }

 private:
  Buffer<Ball> atoms_;
  Lists<int> atom_cells_;
  Buffer<Arc> arcs_;
  Lists<int> arc_cells_;
  SurfaceView view_{};
};

}  // namespace halostep::solvation
