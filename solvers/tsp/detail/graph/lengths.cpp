#include <halostep/solvers/tsp/detail/graph/lengths.hpp>

#include <numeric>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/graph/distance.hpp>

namespace halostep::tsp {
namespace {

/// Whether `test(there, back)` holds for the two entries of the matrix for each pair of cities.
template <class Test>
bool for_all_pairs(const Cities& cities, const Test& test) {
  const std::size_t count = cities.size();
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (!test(cities.weights[i * count + j], cities.weights[j * count + i])) return false;
    }
  }
  return true;
}

}  // namespace

double distance(const Cities& cities, int from, int to) {
  HALOSTEP_ASSERT(from >= 0 && from < cities.size() && to >= 0 && to < cities.size());
  if (from == to) return 0;
  if (cities.metric == Metric::matrix)
    return cities.weights[std::int64_t{from} * cities.size() + to];
  return distance(cities.metric, embed(cities.metric, cities.points[from]),
                  embed(cities.metric, cities.points[to]));
}

LongestDistances longest_distances(const Cities& cities) {
  HALOSTEP_ASSERT(cities.metric == Metric::matrix);
  LongestDistances top;
  const std::size_t count = cities.size();
  for (std::size_t from = 0; from < count; ++from) {
    for (std::size_t to = 0; to < count; ++to) {
      const double weight = cities.weights[from * count + to];
      if (from == to || weight < top.values.back().distance) continue;
      if (std::isinf(weight)) {
        ++top.infinities;
        continue;
      }
      auto* const place = std::ranges::find_if(
          top.values,
          [&](const LongestDistances::Value& value) { return value.distance <= weight; });
      if (place->distance < weight) {
        std::shift_right(place, top.values.end(), 1);
        *place = {weight, 0};
      }
      ++place->entries;
    }
  }
  return top;
}

int LongestDistances::above_gap(double ratio) const {
  for (auto above = static_cast<int>(values.size()) - 1; above > 0; --above) {
    const double below = values[above].distance;
    if (below > 0 && values[above - 1].distance >= ratio * below) return above;
  }
  return 0;
}

std::optional<double> stand_in_for_no_road(const Cities& cities) {
  if (cities.metric != Metric::matrix) return std::nullopt;
  const LongestDistances top = longest_distances(cities);
  const int marks = top.above_gap(LongestDistances::mark_ratio);
  return marks > 0 ? std::optional(top.values[marks - 1].distance) : std::nullopt;
}

double distance_bound(const Cities& cities) {
  if (cities.metric == Metric::matrix) return longest_distances(cities).values[0].distance;
  std::vector<Vector3> points = cities.points;
  for (Vector3& point : points) point = embed(cities.metric, point);
  const Bounds bounds = Bounds::of(points);
  if (cities.metric == Metric::xray1 || cities.metric == Metric::xray2)
    return 100 * bounds.longest_side() + 1;
  // Rounding goes through a 64-bit integer, which a larger box could overflow. Validation refuses
  // such a box by its side alone.
  constexpr double max_rounded_side = 1e17;
  if (cities.metric != Metric::euclidean && bounds.longest_side() > max_rounded_side)
    return bounds.longest_side();
  return distance(cities.metric, bounds.lower, bounds.upper);
}

bool has_integer_distances(const Cities& cities) {
  if (cities.metric != Metric::matrix)
    return cities.metric != Metric::euclidean && cities.metric != Metric::great_circle;
  return for_all_pairs(cities, [](double there, double back) {
    return there == std::floor(there) && back == std::floor(back);
  });
}

bool is_directed(const Cities& cities) {
  return cities.metric == Metric::matrix && !for_all_pairs(cities, std::equal_to<>());
}

std::vector<double> leg_lengths(const Problem& problem, std::span<const int> tour) {
  std::vector<double> legs(tour.size());
  for (std::size_t i = 0; i < tour.size() - (problem.open ? 1 : 0); ++i)
    legs[i] = distance(problem.cities, tour[i], tour[(i + 1) % tour.size()]);
  return legs;
}

double checked_length(const Problem& problem, std::span<const int> tour) {
  const int count = problem.cities.size();
  require(std::ssize(tour) == count, "the tour has {} cities, but there are {}", tour.size(),
          count);
  std::vector<bool> visited(count);
  for (const int city : tour) {
    require(city >= 0 && city < count && !visited[city],
            "city {}, counted from 0, is in the tour twice or does not exist", city);
    visited[city] = true;
  }
  const std::vector<double> legs = leg_lengths(problem, tour);
  return std::accumulate(legs.begin(), legs.end(), 0.0);
}

}  // namespace halostep::tsp
