#pragma once

#include <halostep/solvers/obstacle/problem.hpp>

namespace halostep::obstacle {

/// The weights of the trapezoidal rule: the share of each node's cell that lies in the box.
struct Trapezoid {
  /// The two nodes on each axis that have half a cell. An axis that is periodic, or has a single
  /// node, has none, and gets an index that no node has.
  std::array<std::array<int, 2>, 3> ends;
  double cell_volume;

  static Trapezoid of(const Problem& problem) {
    constexpr int no_node = std::numeric_limits<int>::min();
    Trapezoid rule{{}, 1};
    for (int axis = 0; axis < 3; ++axis) {
      const int last = problem.grid.shape[axis] - 1;
      const bool has_ends = last > 0 && !problem.periodic[axis];
      rule.ends[axis] = has_ends ? std::array{0, last} : std::array{no_node, no_node};
      rule.cell_volume *= last > 0 ? problem.grid.spacing(axis) : 1;
    }
    return rule;
  }

  /// Whether a side of a node is a face of the box.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool ends_at(Index3 node, int side) const {
    return node[side / 2] == ends[side / 2][side % 2];
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE double along(int axis, int index) const {
    return (index == ends[axis][0] ? 0.5 : 1) * (index == ends[axis][1] ? 0.5 : 1);
  }
  /// The share of the cell's faces across an axis.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double across(int axis, Index3 node) const {
    return (axis == 0 ? 1 : along(0, node.x)) * (axis == 1 ? 1 : along(1, node.y)) *
           (axis == 2 ? 1 : along(2, node.z));
  }
  HALOSTEP_HOST_DEVICE double operator[](Index3 node) const {
    return along(0, node.x) * across(0, node);
  }
};

}  // namespace halostep::obstacle
