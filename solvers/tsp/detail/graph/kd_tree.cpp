#include <halostep/solvers/tsp/detail/graph/kd_tree.hpp>

#include <bit>

#include <halostep/core/detail/assert.hpp>

namespace halostep::tsp {

/// A depth-first search that visits the nearer child first, and skips a cell that is further away
/// than all the neighbours found so far.
class KdTree::Query {
 public:
  Query(const KdTree& tree, int index, int octant, std::span<int> labels)
      : tree_(&tree),
        index_(index),
        from_(tree.items_[index].point),
        octant_(octant),
        labels_(labels) {
    HALOSTEP_ASSERT(!labels.empty() && labels.size() <= max_found);
    std::ranges::fill(labels, -1);
    std::fill_n(squared_distances_.begin(), labels.size(), Bounds::far);
  }

  void visit(Cell cell) {  // NOLINT(misc-no-recursion)
    if (cell.is_leaf()) {
      for (int i = cell.first; i < cell.end; ++i) {
        if (i != index_) consider(tree_->items_[i]);
      }
      return;
    }
    std::array parts{std::pair{squared_distance_to(cell.low()), cell.low()},
                     std::pair{squared_distance_to(cell.high()), cell.high()}};
    if (parts[0].first == parts[1].first ? index_ >= cell.middle()
                                         : parts[1].first < parts[0].first)
      std::swap(parts[0], parts[1]);
    for (const auto& [square, part] : parts) {
      if (square < worst()) visit(part);
    }
  }

 private:
  [[nodiscard]] double worst() const { return squared_distances_[labels_.size() - 1]; }

  /// The squared distance to a box, or Bounds::far if the box misses the octant.
  [[nodiscard]] double squared_distance_to(const Vector3& lower, const Vector3& upper) const {
    double square = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (octant_ != any_octant &&
          ((octant_ >> axis & 1) != 0 ? upper[axis] <= from_[axis] : lower[axis] > from_[axis]))
        return Bounds::far;
      const double gap = std::max({lower[axis] - from_[axis], from_[axis] - upper[axis], 0.0});
      square += gap * gap;
    }
    return square;
  }

  [[nodiscard]] double squared_distance_to(Cell cell) const {
    return squared_distance_to(tree_->bounds_[cell.number].lower,
                               tree_->bounds_[cell.number].upper);
  }

  void consider(const Item& item) {
    const double square = squared_distance_to(item.point, item.point);
    if (square >= worst()) return;
    std::size_t at = labels_.size() - 1;
    for (; at > 0 && squared_distances_[at - 1] > square; --at) {
      squared_distances_[at] = squared_distances_[at - 1];
      labels_[at] = labels_[at - 1];
    }
    squared_distances_[at] = square;
    labels_[at] = item.label;
  }

  const KdTree* tree_;
  int index_;
  Vector3 from_;
  int octant_;
  std::span<int> labels_;
  std::array<double, max_found> squared_distances_;
};

KdTree::KdTree(std::vector<Item> items, int threads)
    : items_(std::move(items)), bounds_(std::bit_ceil(items_.size() / leaf_size + 1) * 2) {
#pragma omp parallel num_threads(threads)
#pragma omp single
  split(root());
}

void KdTree::split(Cell cell) {  // NOLINT(misc-no-recursion)
  Bounds& box = bounds_[cell.number];
  for (int i = cell.first; i < cell.end; ++i) box.include({items_[i].point, items_[i].point});
  if (cell.is_leaf()) return;
  const int axis = std::ranges::max({0, 1, 2}, {}, [&](int a) { return box.width(a); });
  std::nth_element(items_.begin() + cell.first, items_.begin() + cell.middle(),
                   items_.begin() + cell.end,
                   [&](const Item& a, const Item& b) { return a.point[axis] < b.point[axis]; });
  constexpr int min_task_items = 10'000;  // a smaller cell is not worth the overhead of a task
  // LLVM's runtime, which conda-forge puts in place of GCC's, crashes on a task with a false `if`.
  if (cell.end - cell.first > min_task_items) {
#pragma omp task
    split(cell.low());
  } else {
    split(cell.low());
  }
  split(cell.high());
}

void KdTree::nearest(int index, int octant, std::span<int> labels) const {
  Query(*this, index, octant, labels).visit(root());
}

}  // namespace halostep::tsp
