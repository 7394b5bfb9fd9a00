#pragma once

#include <halostep/solvers/tsp/detail/bound/one_tree.hpp>
#include <halostep/solvers/tsp/detail/graph/kd_tree.hpp>

namespace halostep::tsp {

/// Searches all edges of a graph for the cheapest that leave each component of a growing forest.
/// This is the step of Borůvka's algorithm that makes a 1-tree exact. The special node is left out.
///
/// Points are searched in a k-d tree (March, Ram and Gray 2010). A cell is skipped if it lies in
/// the same component, or if its distance and its lowest penalty show it to be too dear. That takes
/// about O(n log n) time. For a matrix, each node's row is scanned.
class ForeignNeighbours {
 public:
  ForeignNeighbours(const Costs& costs, int threads);

  /// Starts a new forest. The penalties must outlive it.
  void set_penalties(std::span<const Cost> penalties);

  /// For each node, its cheapest edge to another component, if that costs less than the `cheapest`
  /// of its component. Costs are penalised. From one call to the next, components may only merge.
  std::vector<Edge> cheaper_edges(std::span<const int> components, std::span<const Edge> cheapest,
                                  int threads);

 private:
  /// What all nodes of a cell have in common.
  struct CellSummary {
    Cost lowest_penalty;
    int component;  ///< -1 if they differ
  };

  void summarise(KdTree::Cell cell);
  /// No edge between the two boxes has a lower unpenalised cost.
  [[nodiscard]] Cost least_cost(const Bounds& one, const Bounds& other) const;
  /// Improves `best_` for the nodes of a leaf with those of a cell. `limit` is the largest cost of
  /// their best edges less their own penalties, and is kept up to date.
  void search(KdTree::Cell leaf, KdTree::Cell cell, Cost& limit);
  void search_leaf(KdTree::Cell leaf);
  void scan_row(int node);

  Costs costs_;
  KdTree tree_;  ///< empty for a matrix
  std::vector<KdTree::Cell> leaves_;
  std::vector<CellSummary> summaries_;
  std::span<const Cost> penalties_;
  std::span<const int> components_;
  std::vector<Edge> best_;    ///< for each node; `b` is -1 until it has found an edge
  std::vector<Cost> floors_;  ///< for each node, what its cheapest edge out is known to cost
};

}  // namespace halostep::tsp
