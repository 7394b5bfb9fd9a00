#include <halostep/solvers/field/detail/octree.hpp>

namespace halostep::field {
namespace {

using Point = Octree::Point;
using Cell = Octree::Cell;
using Octants = std::array<Cell, 8>;

/// Sorts a cell's points by octant, through the same stretch of `spare`.
Octants split(const Cell& cell, Point* all_points, Point* spare) {
  const Bounds& bounds = cell.bounds;
  Vector3 cuts = bounds.upper;
  for (int axis = 0; axis < 3; ++axis) {
    if (!worth_halving(bounds.width(axis), bounds.longest_side())) continue;
    // Between neighbouring doubles the middle may round up, which would leave one half empty.
    cuts[axis] =
        bounds.middle(axis) < bounds.upper[axis] ? bounds.middle(axis) : bounds.lower[axis];
  }
  const auto octant_of = [&](const Point& point) {
    const auto [x, y, z] = point.position;
    return int{x > cuts[0]} + 2 * int{y > cuts[1]} + 4 * int{z > cuts[2]};
  };

  const std::span points(all_points + cell.points.first, cell.points.count);
  Octants octants{};
  for (const Point& point : points) {
    Cell& octant = octants[octant_of(point)];
    ++octant.points.count;
    octant.bounds.include({point.position, point.position});
  }
  std::array<int, 8> next{};
  for (int i = 0, first = cell.points.first; i < 8; first += octants[i++].points.count) {
    next[i] = octants[i].points.first = first;
  }
  for (const Point& point : points) spare[next[octant_of(point)]++] = point;
  std::copy_n(spare + cell.points.first, points.size(), points.begin());
  return octants;
}

}  // namespace

Octree::Octree(int threads, Buffer<Point> unsorted, int leaf_size)
    : points(std::move(unsorted)), levels{0} {
  const auto count = static_cast<int>(points.span().size());
  if (count == 0) return;
  Bounds all;
  for (const Point& point : points.span()) all.include({point.position, point.position});
  cells.push_back({all, {0, count}, {}});
  const Buffer<Point> spare(Device::cpu(threads), count > leaf_size ? count : 0);

  while (levels.back() < std::ssize(cells)) {
    std::vector<int> crowded;
    for (int i = levels.back(); i < std::ssize(cells); ++i) {
      if (cells[i].points.count > leaf_size && cells[i].bounds.longest_side() > 0)
        crowded.push_back(i);
    }
    levels.push_back(static_cast<int>(cells.size()));
    std::vector<Octants> children(crowded.size());
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::size_t i = 0; i < crowded.size(); ++i)
      children[i] = split(cells[crowded[i]], points.data(), spare.data());

    for (std::size_t i = 0; i < crowded.size(); ++i) {
      const auto first = static_cast<int>(cells.size());
      std::ranges::copy_if(children[i], std::back_inserter(cells),
                           [](const Cell& cell) { return cell.points.count > 0; });
      cells[crowded[i]].children = {first, static_cast<int>(cells.size()) - first};
    }
  }
}

}  // namespace halostep::field
