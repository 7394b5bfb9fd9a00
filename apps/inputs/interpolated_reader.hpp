#pragma once
// Stored data on a coarser grid over the same box.

#include <halostep/apps/options/memory_input.hpp>

namespace halostep {

/// Whether `coarse` has fewer nodes than `fine` on some axis and more on none, and the two have a
/// single node on the same axes.
bool is_coarser(Index3 coarse, Index3 fine);

/// The nodes of a coarse grid that the interpolation onto a box of a fine grid reads.
Box coarse_nodes_for(const Box& box, Index3 coarse, Index3 fine);

/// Multilinear interpolation onto a grid of `shape`. A call reads only the coarse nodes around its
/// box, and the value at a node does not depend on that box.
///
/// A result is NaN outside its domain, of which a finer grid resolves more. So the coarse values
/// are first extended by a few nodes, and corners that are still NaN are left out. A node that has
/// no other corner takes `far_from_data`.
BoxReader<double> interpolated_reader(GridArray coarse, Index3 shape, double far_from_data);

}  // namespace halostep
