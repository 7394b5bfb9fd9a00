#pragma once
// Ways to cut boxes and to join them.

#include <algorithm>
#include <iterator>
#include <vector>

#include <halostep/core/box.hpp>
#include <halostep/core/detail/assert.hpp>

namespace halostep {

HALOSTEP_HOST_DEVICE constexpr int divide_up(int count, int size) {
  return (count + size - 1) / size;
}

/// Part `index` of `parts` nearly equal slices of a box across `axis`.
constexpr Box slice(Box box, int axis, int index, int parts) {
  HALOSTEP_ASSERT(0 <= index && index < parts);
  const int start = box.lower[axis];
  const std::int64_t length = box.upper[axis] - start;
  box.lower[axis] = start + static_cast<int>(length * index / parts);
  box.upper[axis] = start + static_cast<int>(length * (index + 1) / parts);
  return box;
}

/// The smallest box that holds two.
struct Hull {
  HALOSTEP_HOST_DEVICE constexpr Box operator()(Box a, const Box& b) const {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    for (int axis = 0; axis < 3; ++axis) {
      a.lower[axis] = std::min(a.lower[axis], b.lower[axis]);
      a.upper[axis] = std::max(a.upper[axis], b.upper[axis]);
    }
    return a;
  }
};

HALOSTEP_HOST_DEVICE constexpr Box box_of(Index3 node) { return {node, node + Index3{1, 1, 1}}; }

/// Disjoint boxes that cover the nodes of `outer` that are not in `inner`. Those across z are cut
/// first, so that as many nodes as possible lie in whole rows and planes.
inline std::vector<Box> difference(Box outer, const Box& inner) {
  if (outer.empty()) return {};
  const Box hole = outer & inner;
  if (hole.empty()) return {outer};
  std::vector<Box> pieces;
  for (int axis = 2; axis >= 0; --axis) {
    Box before = outer;
    Box after = outer;
    before.upper[axis] = outer.lower[axis] = hole.lower[axis];
    after.lower[axis] = outer.upper[axis] = hole.upper[axis];
    if (!before.empty()) pieces.push_back(before);
    if (!after.empty()) pieces.push_back(after);
  }
  return pieces;
}

/// The most nodes that pass through a staging buffer at once: 16 MiB of doubles.
inline constexpr std::int64_t nodes_per_slab = 1 << 21;
/// The same for a part of one plane. A flat grid is small enough for a larger buffer to matter.
inline constexpr std::int64_t nodes_per_band = 1 << 18;

/// The slices of a box across this axis follow each other in memory.
constexpr int slowest_long_axis(const Box& box) {
  if (box.shape().z > 1) return 2;
  return box.shape().y > 1 ? 1 : 0;
}

/// Slices across `axis` that cover a box. None has over `max_nodes`, unless a single layer has.
inline std::vector<Box> slabs(const Box& box, int axis = 2,
                              std::int64_t max_nodes = nodes_per_slab) {
  if (box.empty()) return {};
  const int depth = std::max(static_cast<int>(max_nodes / (box.size() / box.shape()[axis])), 1);
  std::vector<Box> pieces;
  for (int start = box.lower[axis]; start < box.upper[axis]; start += depth) {
    Box& piece = pieces.emplace_back(box);
    piece.lower[axis] = start;
    piece.upper[axis] = std::min(start + depth, box.upper[axis]);
  }
  return pieces;
}

/// Slabs that fit a staging buffer whatever the shape of the box. Where a plane is too large, the
/// box is first cut into bands across y, and where a row is, across x. The first piece need not be
/// the largest.
inline std::vector<Box> staging_pieces(const Box& box) {
  std::vector<Box> pieces;
  if (box.empty()) return pieces;
  const std::int64_t limit = box.shape().z > 1 ? nodes_per_slab : nodes_per_band;
  const auto cuts_across = [&](Box layer, int axis) {
    for (int slower = axis + 1; slower < 3; ++slower) layer.upper[slower] = layer.lower[slower] + 1;
    return slabs(layer, axis, limit);
  };
  for (Box run : cuts_across(box, 0)) {
    run.upper.y = box.upper.y;
    for (Box band : cuts_across(run, 1)) {
      band.upper.z = box.upper.z;
      std::ranges::copy(slabs(band), std::back_inserter(pieces));
    }
  }
  return pieces;
}

}  // namespace halostep
