#include <halostep/solvers/tsp/validation.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/ants/pheromone.hpp>
#include <halostep/solvers/tsp/detail/graph/lengths.hpp>
#include <halostep/solvers/tsp/detail/local_search/local_search.hpp>
#include <halostep/solvers/tsp/detail/validation.hpp>

namespace halostep::tsp {
namespace {

void require_count(std::optional<int> count, int max_count, std::string_view name) {
  require(!count || (*count >= 1 && *count <= max_count),
          "the number of {} is {}, but it must be from 1 to {}", name, count.value_or(0),
          max_count);
}

void validate_distances(const Cities& cities) {
  const std::int64_t count = cities.size();
  if (cities.metric == Metric::matrix) {
    require(std::ssize(cities.weights) == count * count, "the matrix of distances is not square");
    require_count(cities.size(), Cities::most_in_a_matrix, "cities");
    for (std::int64_t i = 0; i < count * count; ++i) {
      const double weight = cities.weights[i];
      if (weight >= 0) continue;
      require(i / count == i % count, "the distance from city {} to {}, counted from 0, is {}",
              i / count, i % count, weight);
    }
    return;
  }
  require_count(cities.size(), Cities::most, "cities");
  require_points(cities.points, "city");
  // Above this, a double does not hold every integer.
  constexpr double max_exact_length = 0x1p53;
  require(!has_integer_distances(cities) ||
              distance_bound(cities) * static_cast<double>(count) < max_exact_length,
          "the cities are so far apart that a length might pass 9e15, the limit for exact ones");
}

void validate_initial_tour(const Problem& problem) {
  const std::vector<int>& tour = problem.initial_tour;
  checked_length(problem, tour);
  require(!problem.open || problem.start.value_or(tour.front()) == tour.front(),
          "the initial tour does not begin at the start");
  require(problem.end.value_or(tour.back()) == tour.back(),
          "the initial tour does not finish at the end");
  if (problem.cities.fixed_edges.empty()) return;
  const int count = problem.cities.size();
  std::vector<int> next(count, -1);
  for (int i = 0; i < (problem.open ? count - 1 : count); ++i)
    next[tour[i]] = tour[(i + 1) % count];
  const bool directed = is_directed(problem.cities);
  for (const auto [a, b] : problem.cities.fixed_edges)
    require(next[a] == b || (!directed && next[b] == a), "the initial tour lacks a fixed edge");
}

}  // namespace

void validate(const Options& options) {
  // Far above any useful value: these catch a mistyped number before memory is planned for it.
  constexpr int max_colonies = 4096;
  constexpr int max_ants = 1'000'000;
  require_count(options.colonies, max_colonies, "colonies");
  require_count(options.ants, max_ants, "ants");
  require_count(options.candidates,
                options.method == Method::mmas ? max_ant_candidates : max_move_candidates,
                "candidates");
  require(options.crossover != Crossover::edge_assembly ||
              (options.method != Method::mmas && options.migration == Migration::ring),
          "edge assembly crossover needs the migration ring, and a method other than mmas");
  require_not_negative(options.alpha, "alpha");
  require_not_negative(options.beta, "beta");
  const double persistence = options.persistence.value_or(0);
  require(persistence >= 0 && persistence < 1,
          "the persistence is {}, but it must be at least 0 and below 1", persistence);
  if (options.seconds) require_positive(*options.seconds, "the search time");
  if (options.iterations)
    require_not_negative(static_cast<double>(*options.iterations), "the number of iterations");
  if (options.target) require_not_negative(*options.target, "the target");
}

void validate(const Problem& problem) {
  validate_distances(problem.cities);
  const auto exists = [&](int city) { return city >= 0 && city < problem.cities.size(); };
  require(exists(problem.start.value_or(0)) && exists(problem.end.value_or(0)),
          "the start or the end is not a city");
  require(problem.open || !problem.end, "only an open path has an end");
  require(!problem.end || problem.start != problem.end || problem.cities.size() == 1,
          "a path cannot end where it starts; a closed tour does");
  for (const auto [a, b] : problem.cities.fixed_edges) {
    require(exists(a) && exists(b) && a != b,
            "a fixed edge joins {} and {}, counted from 0, which are not two cities", a, b);
    require(problem.cities.metric != Metric::matrix || is_finite(distance(problem.cities, a, b)),
            "a fixed edge leads from {} to {}, counted from 0, where there is no road", a, b);
  }
  if (!problem.initial_tour.empty()) validate_initial_tour(problem);
}

}  // namespace halostep::tsp
