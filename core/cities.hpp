#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include <halostep/core/points.hpp>

namespace halostep {

/// How the distance between two cities is found.
enum class Metric : std::uint8_t {
  euclidean,
  great_circle,  ///< in km on a sphere of radius 6371.0088; a point is latitude, longitude in
                 ///< degrees
  matrix,
  // TSPLIB's rules, which give whole numbers. Each serves two and three dimensions.
  euc,
  ceil,
  att,
  man,
  max,
  geo,
  geom,
  xray1,
  xray2,
};

/// Places to visit, counted from 0.
struct Cities {
  static constexpr int most = 16'000'000;
  static constexpr int most_in_a_matrix = 20'000;

  Metric metric = Metric::euclidean;
  std::vector<Vector3> points{};  ///< a matrix needs none
  /// For a matrix: the distance from i to j is at i*n + j. The diagonal is ignored.
  std::vector<double> weights{};
  /// Pairs that a tour must visit in turn: first to second, if the matrix is not symmetric.
  std::vector<std::array<int, 2>> fixed_edges{};

  [[nodiscard]] int size() const {
    return static_cast<int>(metric == Metric::matrix ? std::lround(std::sqrt(weights.size()))
                                                     : std::ssize(points));
  }
};

}  // namespace halostep
