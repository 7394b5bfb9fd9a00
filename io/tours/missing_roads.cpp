#include <halostep/io/tours/missing_roads.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include <halostep/core/detail/text/text.hpp>

namespace halostep {
namespace {

std::size_t side_of(std::span<const double> weights) {
  return std::lround(std::sqrt(weights.size()));
}

}  // namespace

bool marks_no_road(std::string_view cell) {
  constexpr std::array<std::string_view, 8> marks{"inf", "+inf", "infinity", "∞",
                                                  "na",  "n/a",  "#n/a",     "null"};
  return !cell.empty() && !is_digit(cell.front()) &&
         std::ranges::count(marks, lower_case(cell)) > 0;
}

std::array<bool, 2> empty_triangles(std::span<const double> weights) {
  const std::size_t size = side_of(weights);
  std::array is_empty{true, true};
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      if (row != column && !std::isnan(weights[row * size + column]))
        is_empty[column > row ? 1 : 0] = false;
    }
  }
  return is_empty;
}

void fill_empty_cells(std::span<double> weights) {
  const std::size_t size = side_of(weights);
  const std::array<bool, 2> is_empty = empty_triangles(weights);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      double& weight = weights[row * size + column];
      if (!std::isnan(weight)) continue;
      if (is_empty[column > row ? 1 : 0]) weight = weights[column * size + row];
      if (std::isnan(weight)) weight = std::numeric_limits<double>::infinity();
    }
  }
}

}  // namespace halostep
