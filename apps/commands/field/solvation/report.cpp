#include <halostep/apps/commands/field/solvation/report.hpp>

#include <halostep/apps/commands/field/report.hpp>
#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep::field {
namespace {

/// In kT/e. At this potential phi, the ions' true charge density, which goes as sinh(phi), is 1.8
/// times the linearised one.
constexpr double max_linear_potential = 2;
/// In angstroms. A coarser grid misses whole atoms.
constexpr double max_spacing = 1;
/// In angstroms, between the atoms' spheres and the faces.
constexpr double min_solvent_layer = 5;

std::vector<double> spacings_of(const Grid& grid) {
  return {grid.spacing(0), grid.spacing(1), grid.spacing(2)};
}

double solvent_layer(const solvation::Problem& problem) {
  double layer = Bounds::far;
  for (const auto& [position, charge, radius] : problem.atoms) {
    for (int axis = 0; axis < 3; ++axis) {
      layer = std::min({layer, position[axis] - radius - problem.grid.first[axis],
                        problem.grid.last[axis] - position[axis] - radius});
    }
  }
  return layer;
}

std::string model_of(const solvation::Problem& problem) {
  const double kappa =
      electrolyte::molecular_screening(problem.ionic_strength, problem.solvent_permittivity);
  return fmt::format(
      "linearised Poisson-Boltzmann, with permittivities {:g} and {:g}, and {}",
      problem.solute_permittivity, problem.solvent_permittivity,
      kappa > 0 ? fmt::format("Debye length {:.3g} angstroms", 1 / kappa) : "no salt");
}

std::string failure_of(const solvation::Result& result, double tolerance) {
  if (result.converged) return "";
  return fmt::format(
      "the residual is {:.2g} and the sums' error {:.2g}, but the tolerance is {:g}; try {}",
      result.residual, result.sum_error, tolerance,
      result.precision == Precision::float32 && result.sum_error > tolerance
          ? "--precision double"
          : "a looser --tolerance");
}

}  // namespace

Summary solvation_summary(const Request& request, const solvation::Problem& problem,
                          const solvation::Result& result) {
  const std::string shape = shape_text(problem.grid.shape);
  const std::string precision = name_of(result.precision, precision_names);
  const double tolerance = request.solvation_options.tolerance;
  const std::vector<double> spacings = spacings_of(problem.grid);
  Summary summary{
      fmt::format("{} on a {} grid{}", counted(request.sources, "atom"), shape,
                  request.points > 0 ? ", at " + counted(request.points, "point") : ""),
      {{"surface",
        problem.probe_radius > 0
            ? fmt::format("solvent-excluded, for a probe of {:g} angstroms", problem.probe_radius)
            : "van der Waals"},
       {"spacing", fmt::format("{:.3g} angstroms", fmt::join(spacings, " x "))},
       {"energy", fmt::format("{:.6g} kJ/mol of solvation", result.solvation_energy)},
       {"solve", fmt::format("{:.3g} s, with {} to a residual of {:.2g}", result.seconds,
                             counted(result.iterations, "cycle"), result.residual)}},
      {{"seconds", result.seconds},
       {"converged", result.converged},
       {"solvation_energy", result.solvation_energy},
       {"solvation_energy_units", std::string("kJ/mol")},
       {"ion_surface_potential", result.ion_surface_potential},
       {"iterations", result.iterations},
       {"residual", result.residual},
       {"relative_error_estimate", result.sum_error},
       {"kernel", name_of(Kernel::electric, kernel_names)},
       {"precision", precision},
       {"tolerance", tolerance},
       {"sources", request.sources},
       {"targets", request.points > 0 ? request.points : problem.grid.shape.product()},
       {"grid", shape},
       {"spacing", spacings},
       {"process_grid", shape_text(result.process_grid)}},
      failure_of(result, tolerance)};
  describe_units(request, summary);
  describe_molecule(request, model_of(problem), summary);
  return summary;
}

std::vector<std::string> solvation_warnings(const solvation::Problem& problem,
                                            const solvation::Result& result) {
  std::vector<std::string> warnings;
  if (problem.ionic_strength > 0 && result.ion_surface_potential > max_linear_potential) {
    warnings.push_back(fmt::format(
        "the molecule is so highly charged that the linearised equation is doubtful: the nearest "
        "ions feel {:.2g} kT/e (root mean square), so the true potential in the solvent is weaker",
        result.ion_surface_potential));
  }
  if (const double spacing = std::ranges::max(spacings_of(problem.grid));
      static_cast<float>(spacing) > max_spacing) {
    warnings.push_back(
        fmt::format("a spacing of {:.3g} angstroms is too coarse for atoms, so the energy is "
                    "rough; 0.5 is usual",
                    spacing));
  }
  if (result.shallow_atom) {
    warnings.push_back(problem.name_of_atom(*result.shallow_atom) +
                       " has its charge less than one spacing below the surface, so the energy is "
                       "unreliable; use a finer spacing, or give the atom a larger radius");
  }
  if (const double layer = solvent_layer(problem); layer < min_solvent_layer) {
    warnings.push_back(fmt::format(
        "a face of the grid is only {:.2g} angstroms from the molecule, where the boundary values "
        "are poor; enlarge the --padding or the --domain",
        layer));
  }
  if (result.points_beyond_grid > 0) {
    warnings.push_back(
        fmt::format("the grid leaves out {}, where the values are only the Debye-Hueckel "
                    "approximation; enlarge the --padding or the --domain",
                    counted(result.points_beyond_grid, "point")));
  }
  return warnings;
}

}  // namespace halostep::field
