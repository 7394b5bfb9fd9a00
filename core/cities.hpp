#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include <halostep/core/points.hpp>

namespace halostep {

/// How the distance between two cities is found. From `euc` on, these are the rules of TSPLIB
/// (Reinelt 1991), which give whole numbers. Each of them serves two and three dimensions.
enum class Metric : std::uint8_t {
  euclidean,  ///< the straight-line distance, unrounded
  /// Kilometres on a sphere of radius 6371.0088 km. A point is a latitude and a longitude in
  /// degrees.
  great_circle,
  matrix,  ///< looked up in Cities::weights
  euc,     ///< the Euclidean distance, rounded to the nearest whole number (EUC_2D, EUC_3D)
  ceil,    ///< the Euclidean distance, rounded up (CEIL_2D)
  att,     ///< the pseudo-Euclidean distance (ATT)
  man,     ///< the Manhattan distance (MAN_2D, MAN_3D)
  max,     ///< the largest difference on any axis (MAX_2D, MAX_3D)
  geo,     ///< kilometres between points given in degrees and minutes, as DDD.MM (GEO)
  geom,    ///< metres between points given in decimal degrees (GEOM)
  xray1,   ///< the time to position a diffractometer (XRAY1)
  xray2,   ///< the same, with motors of different speeds (XRAY2)
};

/// The places that a tour visits, numbered from 0.
struct Cities {
  /// The largest number of cities with coordinates.
  static constexpr int most = 16'000'000;
  /// The largest number of cities in a distance matrix.
  static constexpr int most_in_a_matrix = 20'000;

  Metric metric = Metric::euclidean;  ///< the rule for distances
  std::vector<Vector3> points{};      ///< the coordinates; Metric::matrix needs none
  /// For Metric::matrix, the distance from city i to city j of n is `weights[i * n + j]`. The
  /// diagonal is ignored, and infinity means that there is no road.
  std::vector<double> weights{};
  /// Pairs of cities that a tour must visit one after the other. If the matrix is not symmetric,
  /// the first of a pair comes before the second.
  std::vector<std::array<int, 2>> fixed_edges{};

  /// The number of cities.
  [[nodiscard]] int size() const {
    return static_cast<int>(metric == Metric::matrix ? std::lround(std::sqrt(weights.size()))
                                                     : std::ssize(points));
  }
};

}  // namespace halostep
