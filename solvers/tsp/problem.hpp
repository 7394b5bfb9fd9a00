#pragma once

#include <functional>
#include <optional>

#include <halostep/core/cities.hpp>

namespace halostep::tsp {

/// A travelling salesman problem: find a short route that visits every city once. Cities are
/// numbered from 0. Every rank must give the same problem.
struct Problem {
  /// The cities, their distances, and any edges that the route must contain. Distances must not
  /// be negative. A matrix of distances need not be symmetric, and has infinity for a missing road.
  Cities cities;
  /// Whether to find a path, which does not return to its first city, and not a closed tour.
  bool open = false;
  /// The first city. By default a closed tour is listed from city 0, and a path starts anywhere.
  std::optional<int> start{};
  /// The last city of an open path. It must differ from `start`, unless there is only one city.
  std::optional<int> end{};
  /// A route to improve, or empty for none. It must list each city once, contain the fixed edges,
  /// and have the ends that a path is given. The result is never longer than this route.
  std::vector<int> initial_tour{};
};

/// The search method.
enum class Method : std::uint8_t {
  automatic,  ///< Lets the solver choose. It chooses `ils`.
  mmas,       ///< The MAX-MIN ant system (Stützle and Hoos 2000), for up to 200,000 cities.
  focused,    ///< The focused ant colony (Skinderowicz 2022): ants change a few edges of a tour.
  ils         ///< Iterated local search with double-bridge kicks.
};

/// The moves that improve each ant's tour or each kicked tour.
enum class LocalSearch : std::uint8_t {
  none,          ///< No local search.
  two_opt,       ///< Replaces two edges. It is refused if the distances are asymmetric.
  three_opt,     ///< Replaces two or three edges, which includes Or-opt moves.
  lin_kernighan  ///< Chains of up to eight 3-opt moves (Lin and Kernighan 1973).
};

/// Which trials Method::ils and Method::focused continue from. The best tour is always kept.
enum class Acceptance : std::uint8_t {
  better,       ///< A trial that is no longer than the current tour.
  random_walk,  ///< Every trial.
  restart,      ///< As `better`, with a new greedy tour after five trials per city without a gain.
  anneal        ///< Also a slightly longer trial, by a margin that falls to zero during the search.
};

/// Which tour a colony receives, up to nine times in a search, and merges into its own best tour.
enum class Migration : std::uint8_t {
  none,  ///< The colonies are independent, and the shortest of their tours is the result.
  ring,  ///< The best tour of the previous colony, on a ring through the colonies of all ranks.
  best   ///< The best tour of all colonies.
};

/// How the tours of the colonies are combined.
enum class Crossover : std::uint8_t {
  /// Each colony searches by itself, and now and then merges a migrant into its best tour by
  /// partition crossover (Whitley, Hains and Howe 2009).
  partition,
  /// The colonies' tours are a population that breeds by edge assembly crossover (Nagata and
  /// Kobayashi 2013). It needs Migration::ring, and Method::ils or Method::focused.
  edge_assembly
};

/// How to search. An empty option is chosen for the problem and the device, and Result::chosen
/// reports the choice. Every rank must give the same values.
///
/// The search ends as soon as it reaches `seconds`, `iterations` or `target`. If neither of the
/// first two is given, the solver chooses a number of iterations. It also ends when a tour meets
/// the lower bound.
struct Options {
  /// The search method.
  Method method = Method::automatic;
  /// The colonies on each rank, from 1 to 4096. A colony has a best tour of its own. The default is
  /// 1 for Method::mmas, and otherwise grows with the time per city: up to 66, or to 1024 for
  /// Crossover::edge_assembly.
  std::optional<int> colonies{};
  /// How the colonies exchange tours.
  Migration migration = Migration::ring;
  /// Whether the ranks wait for each other in every Solver::advance. A search without `seconds`
  /// then repeats exactly on the same number of ranks and kind of device, as it does on one rank.
  bool lock_step = false;
  /// Selects the random numbers.
  std::uint64_t seed = 1;

  /// The neighbours of each city that an ant or a move considers: from 1 to 64 for Method::mmas
  /// (default 20), and otherwise from 1 to 32 (default 8). A small problem may get fewer.
  std::optional<int> candidates{};
  /// The default is LocalSearch::none for Method::mmas, and otherwise LocalSearch::lin_kernighan.
  std::optional<LocalSearch> local_search{};
  /// The acceptance rule. Method::mmas ignores it.
  Acceptance acceptance = Acceptance::anneal;

  /// The ants of a colony for Method::mmas, and otherwise the searches that work on a colony's tour
  /// at once. From 1 to 1,000,000.
  std::optional<int> ants{};
  /// The exponent of the pheromone in an ant's choice, at least 0. Method::ils has no ants.
  double alpha = 1;
  /// The exponent of the inverse distance in an ant's choice, at least 0.
  double beta = 2;
  /// The share of the pheromone that remains after an iteration: at least 0 and below 1. The
  /// default is 0.98 without a local search, and 0.8 with one.
  std::optional<double> persistence{};

  /// A positive limit on the time in seconds. It counts from the construction of the solver, and
  /// includes earlier attempts of a resumed search. The last iteration is always completed.
  std::optional<double> seconds{};
  /// A limit on the iterations of each rank, including those of earlier attempts. With 0, the
  /// result is Problem::initial_tour, or a greedy tour if there is none.
  std::optional<std::int64_t> iterations{};
  /// A length, at least 0. The search ends once a colony has a tour that is no longer.
  std::optional<double> target{};
  /// Called in every Solver::advance, and during the set-up. Once it returns true on any rank, all
  /// ranks soon finish with Ending::interrupted and the best tour so far.
  std::function<bool()> is_interrupted = [] { return false; };
  /// The default is Crossover::edge_assembly where the time and the other options suit it.
  std::optional<Crossover> crossover{};
};

}  // namespace halostep::tsp
