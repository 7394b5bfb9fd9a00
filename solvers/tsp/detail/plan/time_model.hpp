#pragma once
// A rough model of the time that the parts of a search take. It uses constants and never a clock,
// so that the same options always give the same plan. An error in it changes how well the time is
// used, and never the validity of a tour or a bound.

#include <algorithm>

#include <halostep/solvers/tsp/detail/local_search/round.hpp>
#include <halostep/solvers/tsp/detail/plan/plan.hpp>

namespace halostep::tsp {

inline int clamp_to_int(double value, int low, int high) {
  return static_cast<int>(std::clamp<double>(value, low, high));
}

/// Predicts times from rough speeds of a server's CPU core and of an H100. For J equal jobs that
/// each take t on a core,
///
///   time = J t / threads               on a CPU,
///   time = max(J / warps, 1) t s       on a GPU,
///
/// where a warp takes s times as long as a core, and `warps` of them run at once.
struct TimeModel {
  // Seconds on one core, for n nodes:
  static constexpr double move_evaluation = 2e-6;     ///< one unit of Round::work_per_search
  static constexpr double round_per_node = 2e-8;      ///< copying and rebuilding a tour, times n
  static constexpr double ant_step = 5e-8;            ///< an ant's choice of one node
  static constexpr double pheromone_update = 2e-5;    ///< the rest of an ant iteration
  static constexpr double descent_per_node = 2.5e-6;  ///< improving an ant's tour, times n
  static constexpr double descent_per_pair = 5e-10;   ///< rewriting that tour O(n) times, times n^2
  static constexpr double patch_move = 1e-5;          ///< a move of patching.hpp
  static constexpr double children_per_node = 1.5e-7;  ///< a colony's generation, times n
  static constexpr double rebuild_per_node = 4e-9;   ///< the host's part of that on a GPU, times n
  static constexpr double ascent_per_edge = 2.3e-8;  ///< an edge of the pool in a step
  static constexpr double pricing_per_node = 2e-6;   ///< a 1-tree over all edges of points, times n
  static constexpr double pricing_per_pair = 6e-9;   ///< and of a matrix, times n^2
  // Seconds on a GPU, for a step of the ascent:
  static constexpr double ascent_barriers = 1e-4;
  static constexpr double gpu_ascent_per_edge = 2e-10;
  // s, for each kind of job:
  static constexpr double search_slowdown = 13;
  static constexpr double breeding_slowdown = 24;
  static constexpr double ant_slowdown = 6;

  Plan::Machine machine;
  double nodes;
  double seconds;  ///< the time to plan for
  double breeding_effort;

  /// How many times longer breeding takes than for points. A matrix is read at random places. With
  /// asymmetric distances the tours also differ in more edges, and need more generations.
  static double breeding_effort_for(const Costs& graph) {
    if (graph.directed && !graph.is_sparse) return 6;
    return graph.metric == Metric::matrix ? 1.5 : 1;
  }

  [[nodiscard]] bool on_gpu() const { return machine.gpu_multiprocessors > 0; }
  [[nodiscard]] double warps() const { return machine.gpu_multiprocessors * Round::resident_warps; }

  [[nodiscard]] double time_for(double jobs, double each, double warp_slowdown) const {
    return on_gpu() ? std::max(jobs / warps(), 1.0) * each * warp_slowdown
                    : jobs * each / machine.threads;
  }

  [[nodiscard]] double search_time(double searches) const {
    return time_for(searches, move_evaluation * Round::work_per_search, search_slowdown);
  }

  /// On the host.
  [[nodiscard]] double patch_time(double moves) const {
    return patch_move * moves / machine.threads;
  }

  /// For each colony.
  [[nodiscard]] double generation_time() const {
    const double children = children_per_node * breeding_effort;
    if (!on_gpu()) return children * nodes / machine.threads;
    return nodes * (children * breeding_slowdown / warps() + rebuild_per_node / machine.threads);
  }

  [[nodiscard]] double iteration_time(const Plan& plan) const {
    const double jobs = 1.0 * plan.colonies * plan.ants;
    if (plan.method != Method::mmas) {
      const double round = search_time(jobs) * plan.search_work / Round::work_per_search +
                           patch_time(1.0 * plan.colonies * plan.patch_moves);
      if (plan.crossover == Crossover::partition) return round + round_per_node * nodes;
      // Late in the search, more rounds are taken than were planned.
      return plan.colonies * generation_time() +
             round * std::max(1.0 / (1 + plan.generations_per_round), 0.2);
    }
    if (plan.local_search == LocalSearch::none)
      return time_for(jobs, ant_step * nodes, ant_slowdown) + pheromone_update;
    return time_for(jobs, descent_per_node * nodes + descent_per_pair * nodes * nodes,
                    search_slowdown);
  }

  /// With the device fully used.
  [[nodiscard]] double searches_per_second() const {
    constexpr int searches = 10'000;  // more than a GPU runs at once
    return searches / search_time(searches);
  }

  /// The move evaluations per node that fit into the time.
  [[nodiscard]] double evaluations_per_node() const {
    return seconds * searches_per_second() * Round::work_per_search / nodes;
  }
};

}  // namespace halostep::tsp
