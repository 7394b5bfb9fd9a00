// Chooses the options that the user left open. The number of colonies, ants and iterations that
// suits a problem depends on how much work fits into the time, which a TimeModel predicts.

#include <halostep/solvers/tsp/detail/plan/plan.hpp>

#include <algorithm>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/ants/ant_system.hpp>
#include <halostep/solvers/tsp/detail/breeding/breeder.hpp>
#include <halostep/solvers/tsp/detail/plan/parts.hpp>

namespace halostep::tsp {
namespace {

/// Without a local search, the pheromone needs about this many iterations to converge.
constexpr int convergence_iterations = 1000;
/// Any other search gets at least this many iterations, two for each epoch between migrations,
/// unless that is more work than its problem is worth.
constexpr int min_iterations = 20;

/// The time to plan for when the user sets no limit. It grows as n for small problems, which then
/// end quickly, and as sqrt(n) from 625 nodes on: 2 s for a thousand, and a minute for a million.
double default_seconds(double nodes) {
  constexpr double nodes_per_second = 400;
  constexpr double root_nodes_per_second = 16;
  return std::min(nodes / nodes_per_second, std::sqrt(nodes) / root_nodes_per_second);
}

/// One ant per node (Delévacq 2013), unless an iteration would then be too long to interrupt, or
/// too few iterations would fit into the time.
int default_ants(Plan plan, const Options& options, const TimeModel& model) {
  // A stop request is seen only between iterations. These bounds on a colony's ant steps in one
  // iteration keep it to about a second on a core, and less on a GPU.
  constexpr double max_steps_on_cpu = 2e7;
  constexpr double max_steps_on_gpu = 4e8;
  // A local search makes each tour good and costly, so a few ants are enough.
  constexpr double max_searching_ants_on_cpu = 25;
  // Without one, the best of too few tours would be a poor guide for the pheromone.
  constexpr double min_plain_ants_on_cpu = 10;

  const auto nodes = static_cast<int>(model.nodes);
  const bool searches = plan.local_search != LocalSearch::none;
  double ants =
      std::min(model.nodes, (model.on_gpu() ? max_steps_on_gpu : max_steps_on_cpu) / model.nodes);
  if (searches)
    ants =
        std::min(ants, model.on_gpu() ? model.warps() / plan.colonies : max_searching_ants_on_cpu);
  if (!options.iterations) {
    plan.ants = clamp_to_int(ants, 1, nodes);
    const double iterations = searches ? min_iterations : convergence_iterations;
    const double affordable = ants * model.seconds / (iterations * model.iteration_time(plan));
    // On a GPU, fewer ants than warps would save no time.
    const double min_on_cpu = searches ? 1 : min_plain_ants_on_cpu;
    ants = std::min(ants, std::max(affordable, model.on_gpu() ? model.warps() : min_on_cpu));
  }
  return clamp_to_int(ants, 1, nodes);
}

void plan_ant_system(Plan& plan, const Options& options, const TimeModel& model) {
  constexpr int default_candidates = 20;  // as in Delévacq 2013
  require(model.nodes <= max_ant_nodes, "mmas is limited to {} cities; use the method auto",
          max_ant_nodes);
  plan.local_search = options.local_search.value_or(LocalSearch::none);
  plan.colonies = options.colonies.value_or(1);
  plan.candidates = options.candidates.value_or(default_candidates);
  plan.ants = options.ants.value_or(default_ants(plan, options, model));
}

/// With W move evaluations per node in all, there are sqrt(W / 50) colonies. More time thus goes in
/// equal parts into more colonies and into more work for each.
int default_colonies(const TimeModel& model) {
  constexpr double evaluations_for_one_colony = 50;
  // The host rebuilds every colony's tour in each round, so their total length is bounded.
  constexpr double max_total_nodes = 1e6;
  // Each colony then has two of an H100's 132 multiprocessors, or 48 searches.
  constexpr int max_colonies = 66;
  return clamp_to_int(std::min(std::sqrt(model.evaluations_per_node() / evaluations_for_one_colony),
                               max_total_nodes / model.nodes),
                      1, max_colonies);
}

/// The searches of a round work on the same tour, so the more there are, the more of their moves
/// conflict. A GPU gets just enough to occupy every warp.
int default_searches(int colonies, const TimeModel& model) {
  // On a CPU, a round does enough work per node to outweigh the rebuilding of the tour.
  constexpr double evaluations_per_node = 2;
  // A round of this many takes about a second on one core, which bounds the wait for a stop.
  constexpr double max_searches_on_cpu = 1024;
  const double searches =
      model.on_gpu() ? model.warps() / colonies
                     : std::min(evaluations_per_node * model.nodes / Round::work_per_search,
                                max_searches_on_cpu);
  return clamp_to_int(searches, 1, INT32_MAX);
}

/// The few colonies of a directed graph without breeding start from patched assignments. On a
/// sparse network, patching is the main search: the starting tours get a third of the time, and
/// about forty rounds the rest.
void plan_patching(Plan& plan, const TimeModel& model, const Costs& graph) {
  constexpr double rounds = 40;
  // More than these are better spent on other colonies, or would delay a stop for too long.
  constexpr double max_first_moves_per_node = 10;
  constexpr double max_seconds = 2;
  const int max_moves = clamp_to_int(max_seconds / model.patch_time(plan.colonies), 1, 20'000);
  const double moves = model.seconds / model.patch_time(plan.colonies);
  if (graph.is_sparse) {
    plan.first_patch_moves =
        clamp_to_int(std::min(moves / 3, max_first_moves_per_node * model.nodes), 1, max_moves);
    plan.patch_moves = clamp_to_int(std::min(moves * 2 / 3 / rounds, model.nodes), 1, max_moves);
  } else if (graph.directed && plan.crossover == Crossover::partition) {
    // An assignment has up to one subtour for every four nodes. There, the other searches are
    // strong.
    plan.first_patch_moves = clamp_to_int(std::min(moves / 8, model.nodes / 4), 1, max_moves);
  }
}

void plan_local_search(Plan& plan, const Options& options, const TimeModel& model,
                       const Costs& graph) {
  // The work of a 3-opt move grows as the square of this, and alpha-nearness puts the edges of good
  // tours early in the lists.
  constexpr int default_candidates = 8;
  plan.local_search = options.local_search.value_or(LocalSearch::lin_kernighan);
  plan.candidates = options.candidates.value_or(default_candidates);
  plan.crossover = options.crossover.value_or(default_crossover(options, model, graph));
  plan.search_work = Round::work_per_search;
  if (plan.crossover == Crossover::edge_assembly) {
    plan_breeding(plan, options, model, graph);
  } else {
    plan.colonies = options.colonies.value_or(default_colonies(model));
    plan.ants = options.ants.value_or(default_searches(plan.colonies, model));
  }
  if (plan.local_search != LocalSearch::none) plan_patching(plan, model, graph);
}

/// Without a local search, the pheromone must change slowly, since it alone finds the good edges:
/// 0.98 is the value of Delévacq 2013. With one, every tour is good and iterations are few.
double default_persistence(const Plan& plan) {
  constexpr double without_local_search = 0.98;
  constexpr double with_local_search = 0.8;
  return plan.local_search == LocalSearch::none ? without_local_search : with_local_search;
}

/// The most rounds of local search that a problem is worth. A round on a GPU has thousands of
/// searches however few the nodes are, so a small problem is solved in the first few.
double useful_rounds(const Plan& plan, double nodes) {
  // This is far more than a CPU is given, and limits a GPU only below about 100 nodes.
  constexpr double evaluations_per_squared_node = 3000;
  // The first round only descends, and the others kick.
  constexpr double min_rounds = 3;
  const double per_round = 1.0 * plan.colonies * plan.ants * Round::work_per_search;
  return std::max(evaluations_per_squared_node * nodes * nodes / per_round, min_rounds);
}

/// For a search without a limit: the iterations that fit into the default time.
std::int64_t default_iterations(const Plan& plan, const Options& options, const TimeModel& model) {
  // On larger problems, waiting for the pheromone to converge would take far longer than that.
  constexpr int max_converging_nodes = 20'000;
  // A search for a target is expected to end there, so it may go on for longer.
  constexpr int factor_for_target = 10;
  const bool converges = plan.method == Method::mmas && plan.local_search == LocalSearch::none &&
                         model.nodes <= max_converging_nodes;
  double iterations = std::max<double>(model.seconds / model.iteration_time(plan),
                                       converges ? convergence_iterations : min_iterations);
  if (plan.crossover == Crossover::edge_assembly)
    iterations = std::min(iterations, 1.25 * plan.max_generations);
  const bool has_default_rounds = plan.crossover == Crossover::partition && !options.colonies &&
                                  !options.ants && !options.target;
  if (model.on_gpu() && plan.method != Method::mmas && has_default_rounds)
    iterations = std::min(iterations, useful_rounds(plan, model.nodes));
  return clamp_to_int(iterations, 1, INT32_MAX) *
         std::int64_t{options.target ? factor_for_target : 1};
}

}  // namespace

Plan Plan::choose(const Options& options, Machine machine, const Costs& graph) {
  const bool is_timed = options.seconds && !options.iterations;
  // A sparse network is much harder than its size suggests.
  const double usual = default_seconds(graph.size) * (graph.is_sparse ? 2 : 1);
  if (!is_timed) machine.threads = 1;
  const TimeModel model{
      machine, 1.0 * graph.size,
      is_timed ? *options.seconds : std::min(usual, options.seconds.value_or(usual)),
      TimeModel::breeding_effort_for(graph)};

  Plan plan{};
  plan.method = options.method == Method::automatic ? Method::ils : options.method;
  if (plan.method == Method::mmas) {
    plan_ant_system(plan, options, model);
  } else {
    plan_local_search(plan, options, model, graph);
  }
  require(!graph.directed || plan.local_search != LocalSearch::two_opt,
          "2opt reverses part of a tour, which does not suit distances that depend on the "
          "direction; use 3opt");
  // In a directed graph a node can be joined to only half of the nodes, less its partner.
  plan.candidates = clamp_to_int(plan.candidates, 1, std::max(graph.size / 2 - 1, 1));
  plan.migration = options.migration;
  plan.acceptance = options.acceptance;
  plan.alpha = options.alpha;
  plan.beta = options.beta;
  plan.persistence = options.persistence.value_or(default_persistence(plan));
  plan.seed = options.seed;
  plan.bound = plan_bound(model, graph, options.seconds.has_value());
  plan.iterations = options.iterations;
  if (!options.seconds && !options.iterations)
    plan.iterations = default_iterations(plan, options, model);
  return plan;
}

Options Plan::fill_in(Options options) const {
  options.method = method;
  options.colonies = colonies;
  options.candidates = candidates;
  options.local_search = local_search;
  options.ants = ants;
  options.persistence = persistence;
  options.iterations = iterations;
  options.crossover = crossover;
  return options;
}

double Plan::bytes(const Device& device, const Costs& graph, bool has_other_ranks) const {
  const double nodes = graph.size;
  const double matrix = graph.metric == Metric::matrix && device.is_gpu()
                            ? 8.0 * static_cast<double>(graph.cities * graph.cities)
                            : 0;
  // A candidate edge has a WeightedCandidate and a pheromone level, of 12 bytes together.
  const double trails = method == Method::ils ? 0 : 12.0 * candidates * nodes;
  // An ant's worker has two tours, of 4 bytes per node each, and with a local search a third and an
  // index. A colony of searches is counted as three tours, an index and its proposals.
  const double own = method == Method::mmas
                         ? ant_workers(device, *this) * nodes *
                               (local_search == LocalSearch::none ? 8 : 12 + sizeof(TourNode))
                         : nodes * (12 + sizeof(TourNode)) + 1.0 * ants * sizeof(ProposedMoves);
  // A colony that breeds has the proposals of its children, and a migrant on its way in and out.
  const double breeding = crossover == Crossover::partition
                              ? 0
                              : 1.0 * Breeder::jobs_for(graph.size) * sizeof(ProposedMoves) +
                                    (has_other_ranks ? nodes * (12 + sizeof(TourNode)) : 0);
  return matrix + nodes * (sizeof(NodeData) + 1.0 * candidates * sizeof(HalfEdge)) +
         colonies * (trails + own + breeding);
}

}  // namespace halostep::tsp
