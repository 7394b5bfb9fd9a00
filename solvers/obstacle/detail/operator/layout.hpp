#pragma once

#include <array>
#include <cstdint>

#include <halostep/comm/detail/grid/distributed_array.hpp>
#include <halostep/solvers/obstacle/detail/stencil.hpp>

namespace halostep::obstacle {

/// Something for each neighbour of a node: the one before it and the one after it along x, then
/// along y, then along z.
template <class T>
using Sides = std::array<T, 6>;

HALOSTEP_HOST_DEVICE constexpr int opposite(int side) { return side ^ 1; }

HALOSTEP_HOST_DEVICE constexpr Index3 neighbour_of(Index3 node, int side) {
  node[side / 2] += side % 2 == 0 ? -1 : 1;
  return node;
}

/// Where a node and its neighbours lie in an array.
struct Offsets {
  std::int64_t centre;
  Sides<std::int64_t> sides;

  template <class T>
  HALOSTEP_HOST_DEVICE Sides<T> around(const T* values) const {
    return {values[sides[0]], values[sides[1]], values[sides[2]],
            values[sides[3]], values[sides[4]], values[sides[5]]};
  }
};

/// The layout of a block's arrays of doubles. The solver gives it to its arrays of other types too,
/// so that one offset finds a node in all of them.
struct Layout {
  Box stored;
  std::int64_t row = 0;
  std::int64_t plane = 0;

  static Layout of(const DistributedArray<double>& array) {
    return {array.block().stored, array.view().row, array.view().plane};
  }

  [[nodiscard]] std::int64_t size() const { return plane * stored.shape().z; }
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t stride(int axis) const {
    if (axis == 0) return 1;
    return axis == 1 ? row : plane;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t offset(Index3 node) const {
    return node.x - stored.lower.x + (node.y - stored.lower.y) * row +
           (node.z - stored.lower.z) * plane;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Index3 node_at(std::int64_t at) const {
    return stored.lower + Index3{static_cast<int>(at % row), static_cast<int>(at % plane / row),
                                 static_cast<int>(at / plane)};
  }
  /// A neighbour beyond the stored nodes is replaced by its mirror image.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Offsets offsets(Index3 node) const {
    const auto [own, before, after] = Site::of(node - stored.lower, stored.shape());
    const std::int64_t at = offset(node);
    return {at,
            {at + (before.x - own.x), at + (after.x - own.x), at + (before.y - own.y) * row,
             at + (after.y - own.y) * row, at + (before.z - own.z) * plane,
             at + (after.z - own.z) * plane}};
  }
  template <class T>
  [[nodiscard]] View<T> view(T* values) const {
    return View<T>{values, stored.lower, row, plane}.within(stored);
  }
};

/// Reads data whose array, if it has one, has the layout.
HALOSTEP_HOST_DEVICE inline double value_at(const ArrayOrConstant& values, std::int64_t at) {
  return values.is_array() ? values.array.data[at] : values.constant;
}

/// The same without a branch, for a vectorised loop. A constant borrows an array of finite values,
/// and multiplies them by zero.
struct NodeValues {
  const double* data;
  double factor;
  double constant;

  NodeValues(const ArrayOrConstant& values, const double* finite_array)
      : data(values.is_array() ? values.array.data : finite_array),
        factor(values.is_array() ? 1 : 0),
        constant(values.is_array() ? 0 : values.constant) {}

  template <class Offset>
  HALOSTEP_HOST_DEVICE double operator[](Offset at) const {
#ifdef __CUDA_ARCH__
    return factor != 0 ? data[at] : constant;
#else
    return factor * data[at] + constant;
#endif
  }
};

/// The obstacles, for such a loop.
struct NodeBounds {
  NodeValues lower, upper;

  NodeBounds(const Obstacles& obstacles, const double* finite_array)
      : lower(obstacles.lower, finite_array), upper(obstacles.upper, finite_array) {}

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool touch(double u, std::int64_t at) const {
    return std::min(u - lower[at], upper[at] - u) <= 0;
  }
};

}  // namespace halostep::obstacle
