#pragma once
// What passes from a level to the next coarser one. P is the matrix of zeros and ones that gives
// each node the value of its group, without the nodes that take no part. Each function is for the
// grid with its cells, and for a sparse level with its lists.

#include <halostep/solvers/obstacle/detail/aggregation/sparse_level.hpp>

namespace halostep::obstacle::aggregation {

template <class Graph, class Members>
struct Transfer {
  Graph graph;
  Members members;

  /// Finds which groups are linked, and allocates the coarse level's links. That pattern serves for
  /// any contact set. Requires the codes of the ghosts, and every node that has a group to take
  /// part.
  void find_pattern(SparseLevel& coarse) const;
  /// Sets the coarse level to the Galerkin operator P^T A P. That sums the links between groups,
  /// and makes leaks of the links to nodes that take no part.
  void sum_operator(const SparseLevel& coarse) const;
  /// to = P^T from
  void restrict_to(const SparseLevel& coarse, const float* from, float* to) const;
  /// The mean of `factor` times `from` over each group, weighted by the diagonal.
  template <class Real>
  void average(const SparseLevel& coarse, const Real* from, Real constant, Real factor,
               float* to) const;
};

using GridTransfer = Transfer<GridGraph, CellMembers>;
using LevelTransfer = Transfer<SparseGraph, ListedMembers>;

/// The mean position of each group's grid nodes, weighted like `average`.
void find_centres(const GridTransfer& grid, const Layout& layout, const SparseLevel& coarse,
                  const std::array<float*, 3>& centres);

}  // namespace halostep::obstacle::aggregation
