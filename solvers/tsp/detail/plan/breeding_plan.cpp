#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/plan/parts.hpp>

namespace halostep::tsp {
namespace {

/// The colonies for edge assembly.
int default_population(const TimeModel& model, const Costs& graph) {
  if (graph.is_sparse) {
    // There, the time goes into patching.
    constexpr double moves_per_node = 15;
    constexpr int min_colonies = 12;
    constexpr int max_colonies = 64;
    return clamp_to_int(model.seconds / model.patch_time(moves_per_node * model.nodes),
                        min_colonies, max_colonies);
  }
  // A colony needs this many generations, in which its start and its rounds are counted. The more
  // colonies there are, the less another adds, and the more slower cooling does.
  const auto generations_for = [](double colonies) { return 120 + colonies * colonies / 150; };
  // Far fewer than these solved problems of a few thousand cities in trials.
  constexpr int max_colonies = 1024;
  const double useful = std::max(model.nodes / 8, 32.0);
  // The tours of all colonies take about 40 bytes for each node on the device, and 12 on the host.
  // The starting tours cannot be interrupted, and take a few seconds for those of one thread.
  const double max_total_nodes = std::min(3e7, 5e6 * model.machine.threads);
  const double generations = model.seconds / model.generation_time();
  const double limit = std::min({useful, max_total_nodes / model.nodes, 1.0 * max_colonies});
  int colonies = 1;
  while (colonies + 1 <= limit && (colonies + 1) * generations_for(colonies + 1) <= generations)
    ++colonies;
  return colonies;
}

}  // namespace

/// Edge assembly needs enough colonies and generations. An option that only shapes the search of a
/// single colony shows that the user wants that search.
Crossover default_crossover(const Options& options, const TimeModel& model, const Costs& graph) {
  // With fewer than these, the local search by itself found shorter tours in trials.
  const int min_colonies = graph.directed && !graph.is_sparse ? 20 : 10;
  constexpr int min_generations = 100;
  constexpr int min_nodes = 100;  // local search alone solves smaller problems at once
  const int affordable = default_population(model, graph);
  const int colonies = options.colonies.value_or(affordable);
  const bool suits = options.migration == Migration::ring && !options.ants &&
                     options.acceptance == Acceptance::anneal && !options.local_search &&
                     options.iterations.value_or(min_generations) >= min_generations &&
                     (model.nodes >= min_nodes || graph.is_sparse) && colonies >= min_colonies &&
                     colonies <= 2 * affordable;
  return suits ? Crossover::edge_assembly : Crossover::partition;
}

void plan_breeding(Plan& plan, const Options& options, const TimeModel& model, const Costs& graph) {
  // On a CPU, a round of kicks then costs a few generations.
  constexpr double nodes_per_evaluation = 8;
  // The cooling ends after this many, so that a long search of a small problem is good early.
  constexpr double min_generations = 200;
  constexpr double nodes_per_generation = 8;
  plan.colonies = options.colonies.value_or(std::max(default_population(model, graph), 2));
  require(model.nodes * plan.colonies <= INT32_MAX,
          "{} colonies are too many for edge assembly crossover on this many cities",
          plan.colonies);
  const double work = model.nodes / nodes_per_evaluation;
  plan.ants = options.ants.value_or(clamp_to_int(
      std::max(work / Round::work_per_search, model.warps() / plan.colonies), 1, INT32_MAX));
  plan.search_work = clamp_to_int(work, 1, Round::work_per_search);
  // A round of descents does two evaluations per node, or else takes about a second.
  plan.descents = clamp_to_int(std::min(2 * model.nodes / Round::work_per_search + 1,
                                        model.searches_per_second() / plan.colonies),
                               plan.ants, INT32_MAX);
  // Crossover alone seldom finds the long edges that drilling boards and clusters need, but where
  // generations are scarce, frequent rounds cost more than they give.
  constexpr double generations_times_period = 1500;
  const double generations = model.seconds / model.generation_time() / plan.colonies;
  plan.generations_per_round =
      graph.is_sparse ? 1 : clamp_to_int(generations_times_period / generations, 5, 15);
  plan.max_generations =
      clamp_to_int(std::max(model.nodes / nodes_per_generation, min_generations), 1, INT32_MAX);
}

}  // namespace halostep::tsp
