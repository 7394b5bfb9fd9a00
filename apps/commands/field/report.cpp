#include <halostep/apps/commands/field/report.hpp>

#include <numeric>

#include <halostep/apps/commands/field/outputs.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep::field {
namespace {

std::string inaccuracy(const Request& request, const Result& result) {
  if (result.relative_error_estimate <= result.tolerance) return "";
  const char* remedy = result.method == Method::fast ? "--method direct" : "a looser --tolerance";
  return fmt::format(
      "the estimated error is {:.2g}, above the tolerance of {:g}, as happens where the sources' "
      "terms cancel or vanish; try {}",
      result.relative_error_estimate, result.tolerance,
      request.options.precision == Precision::float32 ? "--precision double" : remedy);
}

std::string uniform_model(const Problem& problem) {
  return fmt::format(
      "a uniform dielectric of permittivity {:g}{}, not Poisson-Boltzmann", problem.permittivity,
      problem.decay > 0 ? fmt::format(" and Debye length {:.3g} angstroms", 1 / problem.decay)
                        : "");
}

std::string with_units(const std::string& number, const std::string& units) {
  return units.empty() ? number : number + " " + units;
}

void describe_energy(const Request& request, const Result& result, Summary& summary) {
  const std::string units = outputs_of(request).energy_units;
  summary.rows.emplace(summary.rows.begin(), "energy",
                       with_units(fmt::format("{:.10g}", result.energy), units) +
                           (request.shared.period ? " per box" : ""));
  summary.values.push_back({"energy", result.energy});
  if (!units.empty()) summary.values.push_back({"energy_units", units});
}

void describe_box(const Request& request, const Vector3& period, const Result& result,
                  Summary& summary) {
  const Outputs outputs = outputs_of(request);
  std::string text =
      with_units(fmt::format("periodic, {:g}", fmt::join(period, " x ")), outputs.length_units);
  if (result.background != 0) {
    text += "; it is not neutral, so it has a uniform background of " +
            with_units(fmt::format("{:.6g}", result.background), outputs.source_units);
  }
  summary.rows.emplace(summary.rows.begin(), "box", text);
  summary.values.insert(
      summary.values.end(),
      {{"periodic", std::vector(period.begin(), period.end())}, {"background", result.background}});
}

}  // namespace

void describe_units(const Request& request, Summary& summary) {
  if (request.has_own_units) {
    summary.rows.emplace(summary.rows.begin(), "units", "those of the input, taken as given");
    summary.values.push_back({"units", std::string(units_as_given)});
    return;
  }
  summary.values.push_back({"units", std::string(request.molecule ? "molecular" : "SI")});
  const Outputs outputs = outputs_of(request);
  std::vector<std::string> phrases;
  const auto add = [&](const std::string& name, const std::string& units) {
    if (units.empty()) return;
    phrases.push_back(name + " in " + units);
    summary.values.push_back({name + "_units", units});
  };
  add("length", outputs.length_units);
  add(outputs.scalar, outputs.scalar_units);
  add(outputs.vector, outputs.vector_units);
  if (request.shared.at_sources) add("force", outputs.force_units);
  if (request.shared.kernel == Kernel::chemical)
    phrases.emplace_back("concentration in the unit of the strengths, gradient in that per m");
  summary.rows.emplace(summary.rows.begin(), "units", fmt::to_string(fmt::join(phrases, ", ")));
}

void describe_molecule(const Request& request, const std::string& model, Summary& summary) {
  if (!request.atoms) return;
  const auto& charges = std::get<std::vector<double>>(
      std::ranges::find(request.atoms->columns, "charge", &Column::name)->values);
  const double net_charge = std::accumulate(charges.begin(), charges.end(), 0.0);
  summary.rows.insert(summary.rows.begin(),
                      {{"charge", fmt::format("{:.4f} e", net_charge)}, {"model", model}});
  summary.values.insert(summary.values.end(), {{"net_charge", net_charge}, {"model", model}});
}

Result combined_result(std::span<const Solver> solvers) {
  Result all = solvers.front().result();
  for (const Solver& solver : solvers.subspan(1)) {
    const Result& one = solver.result();
    all.converged = all.converged && one.converged;
    all.relative_error_estimate =
        std::max(all.relative_error_estimate, one.relative_error_estimate);
    all.pairs += one.pairs;
    all.seconds += one.seconds;
    all.method = std::max(all.method, one.method);
    all.degree = std::max(all.degree, one.degree);
  }
  return all;
}

Summary summary_of(const Request& request, const Result& result, Index3 targets) {
  const bool on_grid = std::holds_alternative<Grid>(request.shared.targets);
  const std::string kernel = name_of(request.shared.kernel, kernel_names);
  const std::string method = name_of(result.method, method_names);
  const std::string precision = name_of(request.options.precision, precision_names);
  const std::string shape = shape_text(targets);
  const std::string points =
      request.shared.at_sources ? "with the force on each" : "at " + counted(targets.x, "point");
  Summary summary{
      fmt::format("{} kernel, {} {}", kernel, counted(request.sources, "source"),
                  on_grid ? "on a " + shape + " grid" : points),
      {{"method",
        fmt::format("{}{}, {} precision", method,
                    result.degree > 0 ? fmt::format(" with degree {}", result.degree) : "",
                    precision)},
       {"error", fmt::format("{:.2g}, estimated on a sample", result.relative_error_estimate)},
       {"solve", fmt::format("{:.3g} s for {:.3g} pairs", result.seconds, result.pairs)}},
      {{"seconds", result.seconds},
       {"converged", result.converged},
       {"relative_error_estimate", result.relative_error_estimate},
       {"kernel", kernel},
       {"method", method},
       {"precision", precision},
       {"tolerance", result.tolerance},
       {"degree", std::int64_t{result.degree}},
       {"pairs", result.pairs},
       {"sources", request.sources},
       {"targets", targets.product()}},
      result.converged ? "" : inaccuracy(request, result),
      inaccuracy(request, result)};
  if (on_grid)
    summary.values.insert(summary.values.end(),
                          {{"grid", shape}, {"process_grid", shape_text(result.process_grid)}});
  describe_units(request, summary);
  if (request.shared.at_sources) describe_energy(request, result, summary);
  if (request.shared.period) describe_box(request, *request.shared.period, result, summary);
  describe_molecule(request, uniform_model(request.shared), summary);
  return summary;
}

}  // namespace halostep::field
