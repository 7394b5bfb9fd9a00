#pragma once
// Distances and tour lengths in double precision, from the cities themselves. They do not use the
// searches' integer costs, and so give an independent check of a result.

#include <span>

#include <halostep/solvers/tsp/lengths.hpp>

namespace halostep::tsp {

double distance(const Cities& cities, int from, int to);
/// An upper bound on the distances: the largest finite entry of a matrix, or else from the
/// bounding box.
double distance_bound(const Cities& cities);

/// The top of the range of a matrix, without its diagonal.
struct LongestDistances {
  double first = 0;         ///< the longest that is finite
  double second = 0;        ///< the longest below that
  std::int64_t firsts = 0;  ///< the entries that equal the first
  std::int64_t infinities = 0;

  /// Whether the first is so far above the rest that it must stand for a missing road.
  [[nodiscard]] bool first_is_a_mark() const {
    constexpr double min_ratio = 10;
    return second > 0 && first >= min_ratio * second;
  }
};
LongestDistances longest_distances(const Cities& cities);

/// Whether any distance differs from that in the opposite direction.
bool is_directed(const Cities& cities);

/// The length of a tour or path. Throws unless it has each city exactly once.
double checked_length(const Problem& problem, std::span<const int> tour);

}  // namespace halostep::tsp
