#include <halostep/apps/commands/obstacle/report.hpp>

#include <cmath>

#include <fmt/format.h>

#include <halostep/apps/commands/obstacle/diagnosis.hpp>
#include <halostep/apps/commands/obstacle/options.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep::obstacle {
namespace {

constexpr auto status_names = choice_list<Status>({{"interrupted", Status::running},
                                                   {"converged", Status::converged},
                                                   {"iteration-limit", Status::iteration_limit},
                                                   {"stalled", Status::stalled},
                                                   {"diverged", Status::diverged},
                                                   {"ill-conditioned", Status::ill_conditioned}});
constexpr auto solvability_names =
    choice_list<Solvability>({{"unique", Solvability::unique},
                              {"zero-mean", Solvability::zero_mean},
                              {"not-unique", Solvability::not_unique},
                              {"none", Solvability::none}});

std::string headline_of(const Problem& problem, const Result& result, double residual) {
  const bool converged = result.status == Status::converged;
  return fmt::format("{} after {}{}{}, residual {:.3g}", converged ? "converged" : "not converged",
                     problem.steps ? counted(std::ssize(result.steps), "step") + " and " : "",
                     counted(result.iterations, iteration_noun(result)),
                     converged && result.at_rounding_level ? " at rounding level" : "", residual);
}

/// The names of the integrals, in the summary and in /steps.
constexpr auto integral_names =
    choice_list<double Integrals::*>({{"integral", &Integrals::u},
                                      {"energy", &Integrals::energy},
                                      {"contact_volume", &Integrals::contact_volume},
                                      {"contact_force", &Integrals::contact_force}});

/// A problem with convection has no energy.
bool is_reported(double Integrals::* member, const Integrals& integrals) {
  return member != &Integrals::energy || !std::isnan(integrals.energy);
}

void add_contact(Summary& summary, const Request& request, const Result& result, double fraction) {
  std::string text = fmt::format("{:.3g}% of the domain", 100 * fraction);
  if (fraction > 0 && result.integrals) {
    text += fmt::format(", volume {:.6g}, force {:.6g}", result.integrals->contact_volume,
                        result.integrals->contact_force);
  }
  if (fraction > 0 && request.has_default_obstacle)
    text += "; the obstacle is 0 by default, and -inf for none";
  summary.rows.emplace_back("contact", text);
  summary.values.push_back({"contact_fraction", fraction});
}

void add_integrals(Summary& summary, const Integrals& integrals) {
  std::string text = fmt::format("integral {:.6g}", integrals.u);
  if (is_reported(&Integrals::energy, integrals))
    text += fmt::format(", energy {:.6g}", integrals.energy);
  summary.rows.emplace_back("totals", text);
  for (const auto& [name, member] : integral_names) {
    if (is_reported(member, integrals))
      summary.values.push_back({std::string(name), integrals.*member});
  }
}

Table steps_table(const std::vector<StepRecord>& steps) {
  Table table{"steps",
              {{"time", column(steps, &StepRecord::time)},
               {"iterations", column(steps, &StepRecord::iterations)},
               {"residual", column(steps, &StepRecord::residual)},
               {"seconds", column(steps, &StepRecord::seconds), "s"}}};
  for (const auto& integral : integral_names) {
    const auto value_in = [&](const StepRecord& step) { return step.integrals.*integral.second; };
    const auto is_in = [&](const StepRecord& step) {
      return is_reported(integral.second, step.integrals);
    };
    if (std::ranges::any_of(steps, is_in))
      table.columns.push_back({std::string(integral.first), column(steps, value_in)});
  }
  return table;
}

}  // namespace

Progress progress_of(const Problem& problem, const Options& options, const Result& result) {
  if (result.history.empty()) return {0, "starting"};
  const double residual = result.history.back().residual;
  const std::string text =
      fmt::format("{} {}, residual {:.1e}", iteration_noun(result), result.iterations, residual);
  if (problem.steps) {
    return {static_cast<double>(result.steps.size()) / static_cast<double>(problem.steps->count),
            fmt::format("step {}/{}, {}", result.steps.size() + 1, problem.steps->count, text)};
  }
  // The residual falls about geometrically, so progress is measured on its logarithm.
  const double first = result.history.front().residual;
  double fraction =
      std::log(residual / first) / std::log(std::max(options.tolerance, 1e-16) / first);
  if (options.max_iterations) {
    fraction = std::max(fraction, static_cast<double>(result.iterations) /
                                      static_cast<double>(*options.max_iterations));
  }
  return {fraction, text};
}

Summary summary_of(const Request& request, const Result& result) {
  const Problem& problem = request.problem;
  const bool converged = result.status == Status::converged;
  double residual = result.residual;
  if (result.status == Status::running)  // a run that is stopped at its start has no residual
    residual = result.history.empty() ? NAN : std::max(residual, result.history.back().residual);
  const std::string method = name_of(result.method, method_names);
  const std::string exchange = name_of(result.exchange, exchange_names);
  Summary summary{headline_of(problem, result, residual),
                  {{"grid", fmt::format("{}, split {}", shape_text(problem.grid.shape),
                                        shape_text(result.process_grid))},
                   {"method", fmt::format("{}{}, {}, relaxation {:.4g}", method,
                                          result.used_aggregation ? " by aggregation" : "",
                                          exchange, result.relaxation)},
                   {"solve", fmt::format("{:.3g} s, of which {:.2g} s waiting for other ranks",
                                         result.seconds, result.wait_seconds)}},
                  {{"seconds", result.seconds},
                   {"converged", converged},
                   {"status", name_of(result.status, status_names)},
                   {"iterations", result.iterations},
                   {"iterations_per_rank", result.iterations_per_rank},
                   {"wait_seconds", result.wait_seconds},
                   {"residual", residual},
                   {"method", method},
                   {"exchange", exchange},
                   {"relaxation", result.relaxation},
                   {"fell_back", result.fell_back},
                   {"used_aggregation", result.used_aggregation},
                   {"grid", shape_text(problem.grid.shape)},
                   {"process_grid", shape_text(result.process_grid)},
                   {"halo_route", result.halo_routes},
                   {"error_estimate", result.error_estimate},
                   {"at_rounding_level", result.at_rounding_level},
                   {"solvability", name_of(result.solvability, solvability_names)}},
                  failure_reason(request, result),
                  converged ? doubts_about(request, result) : ""};
  if (result.contact_fraction) add_contact(summary, request, result, *result.contact_fraction);
  if (result.integrals) add_integrals(summary, *result.integrals);
  if (const auto& point = result.closed_region)
    summary.values.push_back({"closed_region", std::vector(point->begin(), point->end())});
  summary.rows.emplace_back("within", fmt::format("about {:.2g} of the exact solution on this grid",
                                                  result.error_estimate));
  if (result.fell_back) {
    summary.rows.emplace_back("stalled",
                              fmt::format("so the cycles fell back on {}",
                                          result.used_aggregation ? "aggregation" : "more sweeps"));
  }
  if (result.error) {
    summary.rows.emplace_back(
        "error", fmt::format("{:.3g} in L2, {:.3g} at most", result.error->l2, result.error->max));
    summary.values.push_back({"error_max", result.error->max});
    summary.values.push_back({"error_l2", result.error->l2});
  }
  return summary;
}

std::vector<Table> tables_of(const Result& result) {
  return {steps_table(result.steps),
          {"history",
           {{"iteration", column(result.history, &HistoryRecord::iteration)},
            {"seconds", column(result.history, &HistoryRecord::seconds), "s"},
            {"residual", column(result.history, &HistoryRecord::residual)}}}};
}

}  // namespace halostep::obstacle
