#pragma once
// Pairwise aggregation (Notay 2010) that follows the grid. The cells are halved along x, y and z in
// turn. After each halving, a group joins the heavier group in its cell to which it has the
// strongest link, provided that this link is at least a threshold times its own weight. The weight
// of a group is the sum of its nodes' diagonals, and a link is the mean of its two directions.
//
// Smooth coefficients thus give blocks of 2 x 2 x 2, and a block is split where its nodes are only
// weakly linked. Pinned nodes join no group, and no group crosses from one rank to another.

#include <halostep/solvers/obstacle/detail/aggregation/sparse_level.hpp>

namespace halostep::obstacle::aggregation {

/// Equal links are a sixth of the weight each. This share splits a block where a link is about ten
/// times weaker than the others. A larger one saves few cycles, and makes the levels larger.
inline constexpr float first_threshold = 0.04F;

struct GridGroups : Groups {
  Buffer<int> corners;
  Buffer<std::uint8_t> masks;
};

/// Groups the nodes of `box`, and sets their codes in the graph. Those of all other stored nodes
/// become GroupCode::no_group. Requires the leaks on one layer around the box.
GridGroups group_grid(const Device& device, const GridGraph& graph, const Layout& layout,
                      const Box& box);

/// Groups a level's own nodes, and sets their codes and the level's lists of members.
Groups group_level(SparseLevel& level, float threshold, bool is_symmetric);

}  // namespace halostep::obstacle::aggregation
