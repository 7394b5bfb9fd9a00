#pragma once

#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/device.hpp>
#include <halostep/solvers/solvation/detail/lists.hpp>

namespace halostep::solvation {

struct Ball {
  Vector3 centre;
  double radius;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double squared_distance(const Vector3& point) const {
    return dot(point - centre, point - centre);
  }
};

/// A box of space cut into cubes, which are numbered with x fastest.
struct CellGrid {
  Vector3 corner;
  double side;
  Index3 shape;

  /// Of a point beyond the box, it is a cell just beyond it.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Index3 cell_of(const Vector3& point) const {
    const auto along = [&](int axis) {
      const double cells = (point[axis] - corner[axis]) * (1 / side);
      return cells < 0 ? -1 : static_cast<int>(std::min<double>(cells, shape[axis]));
    };
    return {along(0), along(1), along(2)};
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE int number_of(Index3 cell) const {
    return cell.x + shape.x * (cell.y + shape.y * cell.z);
  }

  /// Calls `visit(number)` for each cell that a ball reaches.
  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each_cell(const Ball& ball, const Visit& visit) const {
    const Vector3 reach{ball.radius, ball.radius, ball.radius};
    const Box box =
        Box{cell_of(ball.centre - reach), cell_of(ball.centre + reach) + Index3{1, 1, 1}} &
        Box{{}, shape};
    const auto squared_gap = [&](int axis, int index) {
      const double middle = corner[axis] + (index + 0.5) * side;
      const double gap = std::max(std::fabs(ball.centre[axis] - middle) - side / 2, 0.0);
      return gap * gap;
    };
    for (int z = box.lower.z; z < box.upper.z; ++z) {
      for (int y = box.lower.y; y < box.upper.y; ++y) {
        const double left = ball.radius * ball.radius - squared_gap(2, z) - squared_gap(1, y);
        for (int x = box.lower.x; x < box.upper.x; ++x) {
          if (squared_gap(0, x) <= left) visit(number_of({x, y, z}));
        }
      }
    }
  }
};

/// For each cell, the indices of the balls that reach it, in rising order.
struct BallCells {
  CellGrid grid;
  ListsView<int> balls;

  /// All the balls that hold a point, and some that come near it.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::span<const int> near(const Vector3& point) const {
    const Index3 cell = grid.cell_of(point);
    return Box{{}, grid.shape}.contains(cell) ? balls[grid.number_of(cell)]
                                              : std::span<const int>();
  }
};

/// The lists of BallCells, for balls on the device whose radii are each lengthened by `growth`.
Lists<int> sort_into_cells(const Device& device, const CellGrid& grid, std::span<const Ball> balls,
                           double growth);
int longest_list(const Device& device, const ListsView<int>& lists);

}  // namespace halostep::solvation
