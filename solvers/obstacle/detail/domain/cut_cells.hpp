#pragma once
// The geometry of the cells that a wall cuts. A node's cell reaches half way to its neighbours, and
// no further than the box. Within a cell, and within a face, the level set is taken to be linear.

#include <halostep/solvers/obstacle/detail/domain/cell_weights.hpp>

namespace halostep::obstacle {

/// The share of the unit cube in which `value + rises . (x - centre)` is negative. A rise may be
/// zero, so this serves for squares and segments too. The formulas are those of Scardovelli and
/// Zaleski (2000), which do not divide by a small rise.
HALOSTEP_HOST_DEVICE inline double share_below(double value, std::array<double, 3> rises) {
  for (double& rise : rises) rise = std::fabs(rise);
  const double sum = rises[0] + rises[1] + rises[2];
  if (2 * std::fabs(value) >= sum) return value < 0 ? 1 : 0;
  const double m1 = std::min(std::min(rises[0], rises[1]), rises[2]) / sum;
  const double m3 = std::max(std::max(rises[0], rises[1]), rises[2]) / sum;
  const double m2 = std::clamp(1 - m1 - m3, m1, m3);
  // The height of the plane above the nearest corner, for the smaller of the two parts.
  const double a = 0.5 - std::fabs(value) / sum;
  const auto cube = [](double x) { return x > 0 ? x * x * x : 0; };
  double smaller = (2 * a - m1 - m2) / (2 * m3);
  if (a < m1) {
    smaller = cube(a) / (6 * m1 * m2 * m3);
  } else if (a < m1 + m2) {
    const double tips = a > m2 ? (cube(a - m2) + cube(a - m3)) / m1 : 0;
    smaller = (3 * a * (a - m1) + m1 * m1 - tips) / (6 * m2 * m3);
  }
  return value < 0 ? 1 - smaller : smaller;
}

/// The part of the wall that lies in one cell.
struct WallFacet {
  double area = 0;                 ///< over the volume of a whole cell
  std::array<double, 3> normal{};  ///< outwards, of unit length
  double distance = 0;             ///< from the node, along the normal
};

struct CutCells {
  /// A cell with a smaller open part is closed. Such a part is only the rounding of a wall that
  /// lies on the cell's face.
  static constexpr double min_volume = 1e-9;

  Layout layout;
  CellWeights cells;
  std::array<double, 3> spacing;  ///< 0 on an axis that has a single node
  const double* level;            ///< null without a level set; -1/2 or 1/2 for a mask
  bool is_mask;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool has_neighbour(Index3 node, int side) const {
    return spacing[side / 2] > 0 && !cells.trapezoid.ends_at(node, side);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t beside(std::int64_t at, int side) const {
    return side % 2 == 0 ? at - layout.stride(side / 2) : at + layout.stride(side / 2);
  }

  /// The rise of the level set from one node to the next, along each axis.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::array<double, 3> slopes(Index3 node) const {
    const std::int64_t at = layout.offset(node);
    const auto along = [&](int side) {
      const bool has_before = has_neighbour(node, side);
      const bool has_after = has_neighbour(node, side + 1);
      const double rise =
          level[has_after ? beside(at, side + 1) : at] - level[has_before ? beside(at, side) : at];
      return has_before && has_after ? rise / 2 : rise;
    };
    return {along(0), along(2), along(4)};
  }

  /// The open share of a node's cell, or of its section across the axis `flat`.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double open_share(Index3 node, double value,
                                                       std::array<double, 3> rises,
                                                       int flat) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == flat) rises[axis] = 0;
      if (cells.trapezoid.ends_at(node, 2 * axis)) value += rises[axis] / 4;
      if (cells.trapezoid.ends_at(node, 2 * axis + 1)) value -= rises[axis] / 4;
      rises[axis] *= cells.trapezoid.along(axis, node[axis]);
    }
    return share_below(value, rises);
  }

  /// What CellWeights::open holds. Requires the level set on one layer around the node.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double open_volume(Index3 node) const {
    const double value = level[layout.offset(node)];
    if (is_mask) return value < 0 ? cells.trapezoid[node] : 0;
    const double share = open_share(node, value, slopes(node), -1);
    return share < min_volume && value >= 0 ? 0
                                            : std::max(share, +min_volume) * cells.trapezoid[node];
  }

  /// The area through which a node meets its neighbour, or the face of the box, in units of a whole
  /// face. Only a flux wall narrows it.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double aperture(Index3 node, int side) const {
    const double whole = cells.trapezoid.across(side / 2, node);
    if (!cells.has_flux_wall) return whole;
    const Index3 other = has_neighbour(node, side) ? neighbour_of(node, side) : node;
    const std::int64_t i = layout.offset(node);
    const std::int64_t j = layout.offset(other);
    if (cells.open[i] == 0 || cells.open[j] == 0) return 0;
    const bool are_whole =
        cells.open[i] == cells.trapezoid[node] && cells.open[j] == cells.trapezoid[other];
    // A wall may lie on a face of the box, and then takes its place.
    if (are_whole && (i != j || level[i] < 0)) return whole;
    std::array<double, 3> rises = slopes(node);
    const std::array<double, 3> theirs = slopes(other);
    // The level set at the face's centre, by cubic interpolation.
    const double bend = (theirs[side / 2] - rises[side / 2]) * (side % 2 == 0 ? -1 : 1);
    const double value = (level[i] + level[j]) / 2 - bend / 8;
    for (int axis = 0; axis < 3; ++axis) rises[axis] = (rises[axis] + theirs[axis]) / 2;
    return whole * open_share(node, value, rises, side / 2);
  }

  /// By the divergence theorem, the wall closes what the apertures leave open.
  [[nodiscard]] HALOSTEP_HOST_DEVICE WallFacet facet(Index3 node) const {
    if (is_mask) return facet_of_voxel(node);
    WallFacet facet;
    for (int axis = 0; axis < 3; ++axis) {
      if (spacing[axis] > 0)
        facet.normal[axis] =
            (aperture(node, 2 * axis) - aperture(node, 2 * axis + 1)) / spacing[axis];
    }
    facet.area = normalise(facet.normal);
    if (facet.area == 0) return facet;
    std::array<double, 3> gradient = slopes(node);
    double reach = 0;  // of the cell, along the normal
    for (int axis = 0; axis < 3; ++axis) {
      gradient[axis] = spacing[axis] > 0 ? gradient[axis] / spacing[axis] : 0;
      reach += std::fabs(facet.normal[axis]) * spacing[axis] / 2;
    }
    const double steepness = normalise(gradient);
    if (steepness > 0)
      facet.distance = std::clamp(-level[layout.offset(node)] / steepness, -reach, reach);
    return facet;
  }

 private:
  /// Returns the length that the vector had.
  HALOSTEP_HOST_DEVICE static double normalise(std::array<double, 3>& v) {
    const double largest = std::max(std::max(std::fabs(v[0]), std::fabs(v[1])), std::fabs(v[2]));
    if (largest == 0) return 0;
    for (double& component : v) component /= largest;
    const double length = std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    for (double& component : v) component /= length;
    return largest * length;
  }

  /// A staircase has up to sqrt(3) times the area of the surface that it stands for, however fine
  /// the grid. Each closed face therefore counts with the cosine of its angle to that surface.
  [[nodiscard]] HALOSTEP_HOST_DEVICE WallFacet facet_of_voxel(Index3 node) const {
    WallFacet facet;
    for (int side = 0; side < 6; ++side) {
      if (!has_neighbour(node, side) || aperture(node, side) > 0) continue;
      const double cosine = cosine_of_face(node, side);
      const double area = cosine * cells.trapezoid.across(side / 2, node) / spacing[side / 2];
      facet.area += area;
      facet.normal[side / 2] += area;
      facet.distance += area * cosine * spacing[side / 2] / 2;
    }
    if (normalise(facet.normal) > 0) facet.distance /= facet.area;
    return facet;
  }

  /// From the plane that best fits the mask over the 4 x 5 x 5 nodes around a face, with weights
  /// that fall like a Gaussian. The area of a sphere then comes out about 2% too large.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double cosine_of_face(Index3 node, int side) const {
    const std::array<int, 3> axes{side / 2, (side / 2 + 1) % 3, (side / 2 + 2) % 3};
    const auto moved = [&](Index3 from, int axis, int steps) {
      const int towards = 2 * axis + (steps > 0 ? 1 : 0);
      for (int i = 0; i < std::abs(steps) && has_neighbour(from, towards); ++i)
        from = neighbour_of(from, towards);
      return from;
    };
    constexpr std::array<double, 4> across{1, 2, 2, 1};
    constexpr std::array<double, 5> along{1, 3, 4, 3, 1};
    constexpr std::array<double, 3> variances{11.0 / 12, 7.0 / 6, 7.0 / 6};  // of those weights
    std::array<double, 3> gradient{};
    for (int i = 0; i < 4 * 5 * 5; ++i) {
      const std::array<int, 3> steps{i % 4 - 1, i / 4 % 5 - 2, i / 20 - 2};
      const Index3 layer = moved(node, axes[0], side % 2 == 0 ? -steps[0] : steps[0]);
      const double value =
          across[steps[0] + 1] * along[steps[1] + 2] * along[steps[2] + 2] *
          level[layout.offset(moved(moved(layer, axes[1], steps[1]), axes[2], steps[2]))];
      gradient[0] += value * (steps[0] - 0.5);
      gradient[1] += value * steps[1];
      gradient[2] += value * steps[2];
    }
    for (int i = 0; i < 3; ++i)
      gradient[i] = spacing[axes[i]] > 0 ? gradient[i] / (variances[i] * spacing[axes[i]]) : 0;
    normalise(gradient);
    return gradient[0] > 0 ? gradient[0] : 1;
  }
};

}  // namespace halostep::obstacle
