#pragma once

#include <halostep/core/device.hpp>
#include <halostep/solvers/tsp/detail/graph/costs.hpp>
#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::tsp {

/// The Options of a search, with every open choice made for the problem and the machine.
struct Plan {
  Method method;
  int colonies;  ///< on each rank
  Migration migration;
  int candidates;
  LocalSearch local_search;
  Acceptance acceptance;
  int ants;  ///< per colony: the ants of `mmas`, or else the searches of a round
  double alpha;
  double beta;
  double persistence;
  std::uint64_t seed;
  std::optional<std::int64_t> iterations;  ///< none if the search is limited by time
  int search_work;                         ///< Round::work of a search with kicks
  int first_patch_moves;                   ///< for each starting tour: see patching.hpp
  int patch_moves;                         ///< for each colony in each round, on a sparse network
  Crossover crossover;
  // For Crossover::edge_assembly:
  int descents;  ///< in place of `ants`, in the rounds that improve the starting tours
  int generations_per_round;
  int max_generations;  ///< the breeding ends after these, or else with the search

  struct Ascent {
    int stages;
    int steps;  ///< of each stage
  };
  /// The ascents of LowerBound.
  struct Bound {
    bool on_gpu;
    Ascent rough;
    Ascent fine;
    double progress_per_stage;  ///< of the search, from one stage of the fine ascent to the next
  } bound;

  /// The hardware that the choices depend on. All ranks must give the same.
  struct Machine {
    int gpu_multiprocessors;  ///< 0 on a CPU
    int threads;
  };

  /// Throws if the method does not suit the graph. The number of threads matters only to a search
  /// that is limited by time alone, so any other gives the same tour with any number of threads.
  static Plan choose(const Options& options, Machine machine, const Costs& graph);
  /// Returns the options with this plan's choices written in.
  [[nodiscard]] Options fill_in(Options options) const;
  /// An estimate of the memory that the colonies need on their device.
  [[nodiscard]] double bytes(const Device& device, const Costs& graph, bool has_other_ranks) const;
};

}  // namespace halostep::tsp
