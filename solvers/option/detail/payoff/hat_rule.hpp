#pragma once

#include <vector>

#include <halostep/core/points.hpp>

namespace halostep::option {

/// The variance of the hat function max(1 - |x|, 0), in cells squared.
inline constexpr double hat_variance = 1.0 / 6;

/// The number of points of the rule below. The error at a jump falls only in proportion to it.
int hat_rule_size(int axes, bool has_jumps);

/// Points of equal weight for the average of a function under a node's hat, which is the product of
/// max(1 - |x|, 0) over the axes. They are in cells from the node.
///
/// This is a rank-1 lattice rule (Sloan and Joe 1994), mapped to the hat's density. No two points
/// share a coordinate, so a jump that is parallel to the grid is placed as finely as any other. The
/// rule is exact for polynomials up to the third degree.
std::vector<Vector3> hat_rule(int axes, bool has_jumps);

}  // namespace halostep::option
