#include <halostep/apps/commands/field/solvation/input.hpp>

#include <halostep/apps/commands/field/option_checks.hpp>
#include <halostep/apps/commands/field/targets.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/text/file_line.hpp>

namespace halostep::field {
namespace {

/// Names an atom in a message, by its line of the file if it has one. Collective.
auto atom_namer(const Communicator& comm, const PointTable& table, const std::string& file) {
  return [file, lines = comm.all_gather_list(table.lines)](std::int64_t index) {
    return lines.empty() ? fmt::format("{}: atom {}, counted from 0,", file, index)
                         : message_at(file, lines[index], "this atom");
  };
}

void read_media(FieldSettings& settings, solvation::Problem& problem) {
  const auto read = [](Option<double>& option, double& value) {
    value = option.if_given().value_or(value);
    option.resolve(fmt::to_string(value));
  };
  read(settings.permittivity, problem.solvent_permittivity);
  read(settings.solute_permittivity, problem.solute_permittivity);
  read(settings.ionic_strength, problem.ionic_strength);
  read(settings.probe_radius, problem.probe_radius);
  read(settings.ion_radius, problem.ion_radius);
  require_positive(problem.solvent_permittivity, "the permittivity");
  require_not_negative(problem.ionic_strength, "the ionic strength");
}

/// From the atoms' centres. The values on the faces are only approximate, and their error fades
/// inwards over a Debye length, or without salt over about the molecule's size.
double default_padding(const solvation::Problem& problem, const Bounds& centres) {
  constexpr double least = 10;  // angstroms
  constexpr double most = 20;
  double radius = 0;
  for (const solvation::Atom& atom : problem.atoms) radius = std::max(radius, atom.radius);
  const double kappa =
      electrolyte::molecular_screening(problem.ionic_strength, problem.solvent_permittivity);
  const double half_size = centres.longest_side() / 2 + radius;
  return radius + std::clamp(kappa * half_size > 2 ? 2 / kappa : half_size, least, most);
}

}  // namespace

void read_solvation(const Communicator& comm, FieldSettings& settings, const PointTable& table,
                    std::vector<solvation::Atom> atoms, const Bounds& centres, Request& request) {
  solvation::Problem& problem = request.solvation.emplace();
  problem.atoms = std::move(atoms);
  problem.name_of_atom = atom_namer(comm, table, settings.input.setting().text());
  comm.collective_try([&] {
    check_kernel_options(settings, Kernel::electric);
    read_media(settings, problem);
    problem.grid = read_target_grid(settings, centres, default_padding(problem, centres));
    if (request.points == 0) request.shared.targets = problem.grid;
    if (const auto* points = std::get_if<std::vector<Vector3>>(&request.shared.targets))
      problem.points = *points;

    solvation::Options& options = request.solvation_options;
    options.tolerance = request.options.tolerance.value_or(options.tolerance);
    options.method = request.options.method;
    options.precision = settings.precision.if_given();
    options.process_grid = request.options.process_grid;
  });
}

}  // namespace halostep::field
