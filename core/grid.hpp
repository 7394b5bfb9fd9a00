#pragma once

#include <array>

#include <halostep/core/box.hpp>

namespace halostep {

/// Evenly spaced nodes in a box of space, both ends of each axis included.
struct Grid {
  Index3 shape;
  std::array<double, 3> first{0, 0, 0};  ///< the position of node (0, 0, 0)
  std::array<double, 3> last{1, 1, 1};   ///< the position of the opposite corner

  [[nodiscard]] HALOSTEP_HOST_DEVICE constexpr Box nodes() const { return {{}, shape}; }

  [[nodiscard]] HALOSTEP_HOST_DEVICE constexpr double spacing(int axis) const {
    return (last[axis] - first[axis]) / std::max(shape[axis] - 1, 1);
  }

  /// Rounds as numpy.linspace does, so the last node is exactly on the end of the axis.
  [[nodiscard]] HALOSTEP_HOST_DEVICE constexpr double coordinate(int axis, int index) const {
    if (index > 0 && index == shape[axis] - 1) return last[axis];
    return first[axis] + index * spacing(axis);
  }
};

}  // namespace halostep
