#pragma once

#include <numeric>
#include <span>

#include <halostep/solvers/tsp/solver.hpp>

#include "support/random.hpp"

namespace halostep::test {

inline tsp::Result search(MPI_Comm comm, const Device& device, const tsp::Problem& problem,
                          const tsp::Options& options) {
  tsp::Solver solver(comm, device, problem, options);
  while (!solver.finished()) solver.advance();
  return solver.result();
}

inline Cities uniform_cities(int count, int seed) {
  Random random(seed);
  Cities cities;
  for (int i = 0; i < count; ++i)
    cities.points.push_back({random.real(0, 1), random.real(0, 1), 0});
  return cities;
}

/// A square lattice with an even side, whose shortest tour has only unit steps.
inline Cities lattice(int side, double spacing = 1, double origin = 0) {
  Cities cities;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      cities.points.push_back({origin + spacing * column, origin + spacing * row, 0});
  }
  return cities;
}

inline std::vector<int> shuffled(int count, Random& random) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < count; ++i) std::swap(order[i], order[random.integer(0, i)]);
  return order;
}

/// Tight groups of cities, far apart.
inline Cities clustered_cities(int count, int seed) {
  Random random(seed);
  const Cities centres = uniform_cities(count / 20 + 2, seed + 1);
  Cities cities;
  for (int i = 0; i < count; ++i) {
    const Vector3& centre = centres.points[random.integer(0, centres.size() - 1)];
    cities.points.push_back(
        {centre[0] + random.real(0, 0.01), centre[1] + random.real(0, 0.01), 0});
  }
  return cities;
}

/// A sparse network with a tour that is known to exist.
struct RoadNetwork {
  tsp::Problem problem;
  double planted_length = 0;
};

/// Most stops have roads to their four nearest, of which many are one-way. The planted tour goes
/// from each stop to the nearest that it has not visited, and so has a few long roads.
inline RoadNetwork road_network(int count, int seed, double no_road = INFINITY) {
  Random random(seed);
  const std::vector<Vector3> points = uniform_cities(count, seed).points;
  RoadNetwork network{{{Metric::matrix, {}, std::vector(std::size_t{1} * count * count, no_road)}}};
  const auto length = [&](int a, int b) {
    return std::round(1000 * std::hypot(points[a][0] - points[b][0], points[a][1] - points[b][1]));
  };
  const auto build = [&](int a, int b) {
    return network.problem.cities.weights[std::size_t{1} * a * count + b] = length(a, b);
  };
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < count; ++i) {
    const auto from_last = [&](int stop) { return length(order[i - 1], stop); };
    std::swap(order[i], *std::ranges::min_element(order.begin() + i, order.end(), {}, from_last));
    network.planted_length += build(order[i - 1], order[i]);
  }
  network.planted_length += build(order.back(), order.front());
  for (int stop = 0; stop < count; ++stop) {
    std::ranges::partial_sort(order, order.begin() + 5, {},
                              [&](int other) { return length(stop, other); });
    for (const int other : std::span(order).first(5)) {
      if (random.integer(0, 9) < 8) build(stop, other);
      if (random.integer(0, 9) < 3) build(other, stop);
    }
  }
  return network;
}

/// With coincident points and zero weights now and then.
inline Cities random_cities(Metric metric, int count, Random& random) {
  Cities cities{metric};
  if (metric == Metric::matrix) {
    const bool symmetric = random.coin();
    for (int i = 0; i < count * count; ++i) {
      const bool mirrored = symmetric && i % count < i / count;
      cities.weights.push_back(mirrored ? cities.weights[i % count * count + i / count]
                                        : std::max(random.integer(-5, 100), 0));
    }
    return cities;
  }
  const bool flat = metric == Metric::att || random.coin();
  for (int i = 0; i < count; ++i) {
    const Vector3 point{random.real(-89, 89), random.real(-179, 179),
                        flat ? 0 : random.real(0, 90)};
    cities.points.push_back(
        i > 0 && random.integer(0, 9) == 0 ? cities.points[random.integer(0, i - 1)] : point);
  }
  return cities;
}

/// Any kind of problem. Its fixed edges and its ends are those of a random tour, so they can be
/// met.
inline tsp::Problem random_problem(int count, Random& random) {
  const Metric metric =
      random.integer(0, 2) == 0
          ? Metric::matrix
          : static_cast<Metric>(random.integer(0, static_cast<int>(Metric::xray2)));
  tsp::Problem problem{random_cities(metric, count, random), random.coin()};
  const std::vector<int> tour = shuffled(count, random);
  if (random.coin()) problem.start = tour.front();
  if (problem.open && random.coin()) problem.end = tour.back();
  const bool has_fixed_edges = count > 2 && random.integer(0, 2) == 0;
  for (int i = 1; i < count && has_fixed_edges; ++i) {
    if (random.integer(0, 3) == 0) problem.cities.fixed_edges.push_back({tour[i - 1], tour[i]});
  }
  if (random.integer(0, 4) == 0) problem.initial_tour = tour;
  return problem;
}

}  // namespace halostep::test
