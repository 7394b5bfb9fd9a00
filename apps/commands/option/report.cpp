#include <halostep/apps/commands/option/report.hpp>

#include <nlohmann/json.hpp>

#include <halostep/core/detail/text/text.hpp>

namespace halostep::option {
namespace {

/// "0.5 +- 1e-06, -0.25 +- 2e-06"
std::string with_estimates(std::span<const double> values, std::span<const double> estimates) {
  std::vector<std::string> items(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    items[i] = fmt::format("{:.6g} +- {:.2g}", values[i], estimates[i]);
  return fmt::to_string(fmt::join(items, ", "));
}

JsonText square_matrix(std::span<const double> entries, std::size_t size) {
  nlohmann::json rows;
  for (std::size_t i = 0; i < size; ++i) {
    const std::span<const double> row = entries.subspan(i * size, size);
    rows.push_back(std::vector(row.begin(), row.end()));
  }
  return {rows.dump()};
}

void add_greeks(const Result& result, Summary& summary) {
  const Greeks& values = result.greeks;
  const Greeks& errors = result.greek_error_estimates;
  const std::size_t assets = values.vega.size();
  for (std::size_t i = 0; i < assets; ++i)
    summary.rows.emplace_back(i == 0 ? "gamma" : "",
                              with_estimates(std::span(values.gamma).subspan(i * assets, assets),
                                             std::span(errors.gamma).subspan(i * assets, assets)));
  summary.rows.insert(summary.rows.end(),
                      {{"vega", with_estimates(values.vega, errors.vega)},
                       {"theta", with_estimates({&values.theta, 1}, {&errors.theta, 1})},
                       {"rho", with_estimates({&values.rho, 1}, {&errors.rho, 1})}});
  summary.values.insert(summary.values.end(),
                        {{"gamma", square_matrix(values.gamma, assets)},
                         {"gamma_error_estimate", square_matrix(errors.gamma, assets)},
                         {"vega", values.vega},
                         {"vega_error_estimate", errors.vega},
                         {"theta", values.theta},
                         {"theta_error_estimate", errors.theta},
                         {"rho", values.rho},
                         {"rho_error_estimate", errors.rho}});
}

/// "the bermudan put with 4 dates"
std::string contract_text(const Problem& problem) {
  const auto early =
      std::ranges::count_if(problem.dates, [&](double date) { return date < problem.maturity; });
  return fmt::format(
      "the {} {}{}", name_of(problem.exercise, exercise_names),
      problem.payoff_formula.empty() ? name_of(problem.payoff, payoff_names)
                                     : "option on " + excerpt(problem.payoff_formula),
      problem.exercise == Exercise::bermudan ? " with " + counted(early + 1, "date") : "");
}

std::string accuracy_warning(const Problem& problem, const Result& result) {
  if (!result.is_worthless && result.error_estimate > result.price / 100)
    return "the error estimate is over 1% of the price; --refinement 2 would lower it";
  // A delta may be near 0, so it is measured in money, beside the price and the other deltas. That
  // of a worthless option matters only beside a whole asset.
  double exposure = result.price;
  double doubt = 0;
  for (std::size_t i = 0; i < result.deltas.size(); ++i) {
    const double shares = result.is_worthless ? 1 : std::abs(result.deltas[i]);
    exposure = std::max(exposure, shares * problem.assets[i].spot);
    doubt = std::max(doubt, result.delta_error_estimates[i] * problem.assets[i].spot);
  }
  return doubt > exposure / 100
             ? "the error estimate of a delta is over 1% of it; --refinement 2 may lower it"
             : "";
}

}  // namespace

std::string warning_of(const Problem& problem, const Result& result) {
  std::string rough = accuracy_warning(problem, result);
  const auto late = std::ranges::find_if(problem.cash_dividends, [&](const CashDividend& dividend) {
    return dividend.time > problem.maturity * (1 + 1e-9);
  });
  if (!rough.empty() || late == problem.cash_dividends.end()) return rough;
  return fmt::format("the cash dividend at {} years is after maturity, so it has no effect",
                     late->time);
}

Summary summary_of(const Request& request, const Result& result) {
  const Problem& problem = request.problem;
  Summary summary{
      .headline = fmt::format("{} is worth {:.7g}, with an error estimate of {:.2g}",
                              contract_text(problem), result.price, result.error_estimate),
      .rows = {{"delta", with_estimates(result.deltas, result.delta_error_estimates)}},
      .values = {{"seconds", result.seconds},
                 {"price", result.price},
                 {"price_error_estimate", result.error_estimate},
                 {"delta", result.deltas},
                 {"delta_error_estimate", result.delta_error_estimates},
                 {"payoff", problem.payoff_formula.empty() ? name_of(problem.payoff, payoff_names)
                                                           : problem.payoff_formula},
                 {"exercise", name_of(problem.exercise, exercise_names)},
                 {"converged", result.converged},
                 {"grid", shape_text(result.grid.shape)},
                 {"steps", result.steps}},
      .warning = warning_of(problem, result)};
  if (request.implied) {
    const auto [volatility, estimate] = *request.implied;
    summary.headline = fmt::format(
        "{} is worth {:.7g} at a volatility of {:.7g}, with an error estimate of {:.2g}",
        contract_text(problem), result.price, volatility, estimate);
    summary.values.insert(summary.values.end(), {{"implied_volatility", volatility},
                                                 {"implied_volatility_error_estimate", estimate}});
  }
  if (request.options.greeks) add_greeks(result, summary);
  summary.rows.emplace_back(
      "solve", fmt::format("{:.3g} s; the finest grid is {}, with {}", result.seconds,
                           shape_text(result.grid.shape), counted(result.steps, "step")));
  return summary;
}

void add_boundary_and_gamma(const Result& result, Snapshot& snapshot) {
  if (const auto& points = result.exercise_boundary; !points.empty()) {
    snapshot.tables.push_back({"exercise_boundary",
                               {{"time", column(points, &BoundaryPoint::time), "year"},
                                {"below", column(points, &BoundaryPoint::below)},
                                {"above", column(points, &BoundaryPoint::above)}}});
  }
  if (result.greeks.gamma.empty()) return;
  // Readers of netCDF allow an attribute only one axis, so these go row by row.
  snapshot.attributes.push_back({"gamma", result.greeks.gamma});
  snapshot.attributes.push_back({"gamma_error_estimate", result.greek_error_estimates.gamma});
}

}  // namespace halostep::option
