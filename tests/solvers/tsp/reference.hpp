#pragma once
// Distances as TSPLIB's manual states them, and exact optima by dynamic programming.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::test {

inline double nearest_whole(double value) { return std::floor(value + 0.5); }

/// The angle between two places, by the haversine formula.
inline double angle_between(const Vector3& a, const Vector3& b) {
  constexpr double radians = std::numbers::pi / 180;
  const auto haversine = [](double angle) { return std::pow(std::sin(angle * radians / 2), 2); };
  return 2 * std::asin(std::sqrt(haversine(a[0] - b[0]) + std::cos(a[0] * radians) *
                                                              std::cos(b[0] * radians) *
                                                              haversine(a[1] - b[1])));
}

inline double geo_distance(const Vector3& a, const Vector3& b) {
  const auto radians = [](double value) {
    constexpr double pi = 3.141592;  // NOLINT(modernize-use-std-numbers)
    return pi * (std::trunc(value) + 5 * (value - std::trunc(value)) / 3) / 180;
  };
  const double q1 = std::cos(radians(a[1]) - radians(b[1]));
  const double q2 = std::cos(radians(a[0]) - radians(b[0]));
  const double q3 = std::cos(radians(a[0]) + radians(b[0]));
  return std::floor(6378.388 * std::acos(((1 + q1) * q2 - (1 - q1) * q3) / 2) + 1);
}

inline double reference_distance(const Cities& cities, int from, int to) {
  if (from == to) return 0;
  if (cities.metric == Metric::matrix)
    return cities.weights[std::size_t{1} * from * cities.size() + to];
  const Vector3& a = cities.points[from];
  const Vector3& b = cities.points[to];
  const double x = std::abs(a[0] - b[0]);
  const double y = std::abs(a[1] - b[1]);
  const double z = std::abs(a[2] - b[2]);
  const double turn = std::min(x, std::abs(x - 360));
  switch (cities.metric) {
    case Metric::euc:
      return nearest_whole(std::hypot(x, y, z));
    case Metric::ceil:
      return std::ceil(std::hypot(x, y, z));
    case Metric::man:
      return nearest_whole(x + y + z);
    case Metric::max:
      return std::max({nearest_whole(x), nearest_whole(y), nearest_whole(z)});
    case Metric::att: {
      const double root = std::sqrt((x * x + y * y) / 10);
      return nearest_whole(root) + (nearest_whole(root) < root ? 1 : 0);
    }
    case Metric::geo:
      return geo_distance(a, b);
    case Metric::geom:
      return std::floor(6378388 * angle_between(a, b) + 1);
    case Metric::great_circle:
      return 6371.0088 * angle_between(a, b);
    case Metric::xray1:
      return nearest_whole(100 * std::max({turn, y, z}));
    case Metric::xray2:
      return nearest_whole(100 * std::max({turn / 1.25, y / 1.5, z / 1.15}));
    default:
      return std::hypot(x, y, z);
  }
}

inline double reference_length(const tsp::Problem& problem, const std::vector<int>& tour) {
  double length = problem.open ? 0 : reference_distance(problem.cities, tour.back(), tour.front());
  for (std::size_t i = 1; i < tour.size(); ++i)
    length += reference_distance(problem.cities, tour[i - 1], tour[i]);
  return length;
}

inline bool is_one_way(const Cities& cities) {
  for (int a = 0; a < cities.size() && cities.metric == Metric::matrix; ++a) {
    for (int b = 0; b < a; ++b) {
      if (reference_distance(cities, a, b) != reference_distance(cities, b, a)) return true;
    }
  }
  return false;
}

/// Bellman, Held and Karp's recursion. A fixed edge earns a bonus that outweighs any tour.
inline double reference_optimum(const tsp::Problem& problem) {
  const int count = problem.cities.size();
  std::vector<std::vector<double>> cost(count, std::vector<double>(count));
  double bonus = 1;
  for (int i = 0; i < count * count; ++i)
    bonus += cost[i / count][i % count] = reference_distance(problem.cities, i / count, i % count);
  for (const auto [a, b] : problem.cities.fixed_edges) {
    cost[a][b] -= bonus;
    if (!is_one_way(problem.cities)) cost[b][a] -= bonus;
  }

  std::vector<std::vector<double>> shortest(1 << count, std::vector<double>(count, INFINITY));
  for (int city = 0; city < count; ++city) {
    if (problem.open ? problem.start.value_or(city) == city : city == 0)
      shortest[1 << city][city] = 0;
  }
  for (int seen = 1; seen < 1 << count; ++seen) {
    for (int i = 0; i < count * count; ++i) {
      const int next = i % count;
      if ((seen >> next & 1) != 0) continue;
      double& known = shortest[seen | 1 << next][next];
      known = std::min(known, shortest[seen][i / count] + cost[i / count][next]);
    }
  }
  double best = INFINITY;
  for (int last = 0; last < count; ++last) {
    if (problem.end.value_or(last) == last)
      best = std::min(best, shortest.back()[last] + (problem.open ? 0 : cost[last][0]));
  }
  return best + bonus * static_cast<double>(problem.cities.fixed_edges.size());
}

}  // namespace halostep::test
