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
  struct Value {
    double distance = 0;
    std::int64_t entries = 0;
  };
  /// The longest finite distances that differ, in falling order, and then zeros. A matrix that was
  /// put together from several sources may have up to three different marks for a missing road.
  std::array<Value, 4> values;
  std::int64_t infinities = 0;

  /// How many of the values lie above the last gap of this ratio, or 0 if there is no such gap.
  [[nodiscard]] int above_gap(double ratio) const;
  /// A value that is this many times all lower ones seems to stand for a missing road.
  static constexpr double mark_ratio = 10;
};
LongestDistances longest_distances(const Cities& cities);

/// Whether any distance differs from that in the opposite direction.
bool is_directed(const Cities& cities);

/// The length of a tour or path. Throws unless it has each city exactly once.
double checked_length(const Problem& problem, std::span<const int> tour);

}  // namespace halostep::tsp
