#pragma once

#include <span>
#include <vector>

#include <halostep/core/detail/math/bounds.hpp>

namespace halostep::tsp {

/// A k-d tree for nearest-neighbour queries (Bentley 1992), split at the median of each cell's
/// widest axis. Unlike nanoflann's, it can prune a query that is confined to one octant.
class KdTree {
 public:
  struct Item {
    Vector3 point;
    int label;
  };
  static constexpr int any_octant = -1;
  /// The most neighbours of one query: enough for an ant's longest candidate and backup lists.
  static constexpr int max_found = 160;

  /// A cell of up to this many items is scanned, which saves the deepest levels of the tree.
  static constexpr int leaf_size = 12;
  /// The items from `first` up to `end`. Cells are numbered as in a binary heap.
  struct Cell {
    int number;
    int first;
    int end;

    [[nodiscard]] int size() const { return end - first; }
    [[nodiscard]] bool is_leaf() const { return size() <= leaf_size; }
    [[nodiscard]] int middle() const { return (first + end) / 2; }
    [[nodiscard]] Cell low() const { return {2 * number, first, middle()}; }
    [[nodiscard]] Cell high() const { return {2 * number + 1, middle(), end}; }
  };

  KdTree(std::vector<Item> items, int threads);

  /// The items in the order of the leaves, in which consecutive ones tend to be close.
  [[nodiscard]] const std::vector<Item>& items() const { return items_; }

  [[nodiscard]] Cell root() const { return {1, 0, static_cast<int>(items_.size())}; }
  /// The box around each cell's items, by the cell's number. Some numbers are unused.
  [[nodiscard]] const std::vector<Bounds>& bounds() const { return bounds_; }

  /// Fills `labels` with those of the items nearest to `items()[index]`, the nearest first, and
  /// pads it with -1. The item itself is left out. Unless `octant` is `any_octant`, its bit i
  /// selects the items with a greater coordinate i if it is set, and the others if it is not.
  void nearest(int index, int octant, std::span<int> labels) const;

 private:
  class Query;
  void split(Cell cell);

  std::vector<Item> items_;
  std::vector<Bounds> bounds_;  ///< by a cell's number
};

}  // namespace halostep::tsp
