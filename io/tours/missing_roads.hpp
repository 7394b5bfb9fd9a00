#pragma once
// How a matrix of distances says that there is no road. Cities::weights has infinity there.

#include <array>
#include <span>
#include <string_view>

namespace halostep {

/// Whether a cell is inf, NA or null, in any letter case and in the usual spellings.
bool marks_no_road(std::string_view cell);

/// Whether the cells below the diagonal of a square matrix, and those above it, are all NaN.
std::array<bool, 2> empty_triangles(std::span<const double> weights);

/// Replaces each NaN, which stands for an empty cell. If a whole triangle is empty, it mirrors the
/// other one. Any other empty cell is a missing road.
void fill_empty_cells(std::span<double> weights);

}  // namespace halostep
