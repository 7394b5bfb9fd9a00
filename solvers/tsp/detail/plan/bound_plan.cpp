#include <halostep/solvers/tsp/detail/plan/parts.hpp>

namespace halostep::tsp {

Plan::Bound plan_bound(const TimeModel& model, const Costs& graph, bool is_timed) {
  // The search needs the rough ascent's penalties, so that may take this share of a short search.
  constexpr double rough_share = 0.12;
  constexpr int max_rough_steps = 200;  // they nearly reach the bound, unless there are clusters
  constexpr int min_rough_steps = 20;   // the penalties of a shorter ascent are worse than none
  // The fine ascent fills up this share, at a pace that takes a fifth of the time while it lasts.
  constexpr double share = 0.045;
  constexpr double pace = 0.2;
  constexpr double unnoticed_seconds = 0.02;  // a small problem without a time limit gets these
  constexpr int max_fine_stages = 50;
  constexpr int fine_steps = 200;
  // A stage cannot be interrupted, so one that would take longer is left out.
  constexpr double max_stage_seconds = 5;

  const bool is_matrix = graph.metric == Metric::matrix;
  const double edges = model.nodes * (is_matrix ? 9 : 6.5);
  const double gpu_step = TimeModel::ascent_barriers + TimeModel::gpu_ascent_per_edge * edges;
  const double cpu_step = TimeModel::ascent_per_edge * edges;
  Plan::Bound bound{model.on_gpu() && 2 * gpu_step < cpu_step, {}, {}, 0};
  const double step = bound.on_gpu ? gpu_step : cpu_step;
  const double pricing = is_matrix ? TimeModel::pricing_per_pair * model.nodes * model.nodes
                                   : TimeModel::pricing_per_node * model.nodes;

  const double rough_time = rough_share * model.seconds - pricing;
  const int stages = rough_time >= 2 * pricing + max_rough_steps * step ? 2 : 1;
  // On a GPU the steps cost far less than the 1-tree that follows them, and are always worth it.
  const int steps = clamp_to_int(std::max(rough_time - pricing, bound.on_gpu ? pricing : 0) / step,
                                 0, max_rough_steps);
  if (steps >= min_rough_steps) bound.rough = {stages, steps / stages};
  const double left = std::max(share * model.seconds, is_timed ? 0 : unnoticed_seconds) -
                      (1 + stages) * pricing - steps * step;
  const double stage_time = pricing + fine_steps * step;
  // A fine ascent starts afresh, and gains only if it is much longer than the rough one.
  if (left >= 2 * stage_time && stage_time <= max_stage_seconds)
    bound.fine = {clamp_to_int(left / stage_time, 0, max_fine_stages), fine_steps};
  bound.progress_per_stage =
      std::min(stage_time / pace / model.seconds, 0.5 / (bound.fine.stages + 1));
  return bound;
}

}  // namespace halostep::tsp
