#include <halostep/apps/commands/field/input.hpp>

#include <halostep/apps/commands/field/option_checks.hpp>
#include <halostep/apps/commands/field/solvation/input.hpp>
#include <halostep/apps/commands/field/sources.hpp>
#include <halostep/apps/commands/field/targets.hpp>
#include <halostep/apps/inputs/point_units.hpp>
#include <halostep/comm/detail/points/equal_positions.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::field {
namespace {

Options read_options(const FieldSettings& settings) {
  Options options{settings.method.value(), settings.precision.value()};
  options.tolerance = settings.tolerance.if_given();
  options.process_grid = settings.process_grid.if_given();
  return options;
}

/// Every rank gets all the atoms. Collective.
std::vector<solvation::Atom> gather_atoms(const Communicator& comm, const InputTable& table,
                                          const std::vector<Vector3>& positions) {
  std::vector<solvation::Atom> atoms(positions.size());
  for (std::size_t row = 0; row < atoms.size(); ++row)
    atoms[row] = {positions[row], table.columns.at("charge")[row], table.columns.at("radius")[row]};
  return comm.all_gather_list(std::move(atoms));
}

Table atom_table(const std::vector<solvation::Atom>& atoms) {
  std::vector<double> positions;
  std::vector<double> radii;
  std::vector<double> charges;
  for (const solvation::Atom& atom : atoms) {
    positions.insert(positions.end(), atom.position.begin(), atom.position.end());
    radii.push_back(atom.radius);
    charges.push_back(atom.charge);
  }
  return {"atoms",
          {numbering("index", atoms.size()),
           {"position", std::move(positions), "angstrom", 3},
           {"radius", std::move(radii), "angstrom"},
           {"charge", std::move(charges), "e"}}};
}

Bounds bounds_over_ranks(const Communicator& comm, const std::vector<Vector3>& share) {
  return comm.all_reduce(Bounds::of(share), [](Bounds bounds, const Bounds& more) {
    bounds.include(more);
    return bounds;
  });
}

OtherColumns other_columns(bool keeps) { return keeps ? OtherColumns::keep : OtherColumns::ignore; }

/// Collective.
void read_target_points(const Communicator& comm, FieldSettings& settings, Request& request) {
  const char* si_or_any = request.has_own_units ? "" : metres;
  PointTable table =
      read_point_table(comm, settings, settings.at, request.molecule ? angstroms : si_or_any, {},
                       other_columns(settings.keep_columns.value()));
  request.points = table.total_rows;
  request.kept = std::move(table.kept);
  if (settings.keep_columns.value()) request.ids = std::move(table.ids);
  request.shared.targets = comm.collective_try([&] { return table.take_vectors(""); });
}

/// Collective.
void warn_of_twins(const Context& context, FieldSettings& settings,
                   const std::vector<Vector3>& positions) {
  if (const auto pair =
          find_equal_positions(context.comm, Device::cpu(context.device.threads()), positions)) {
    settings.warn(
        fmt::format("sources {} and {}, counted from 0, are at the same position, so the force and "
                    "the energy between them are left out",
                    (*pair)[0], (*pair)[1]));
  }
}

}  // namespace

Request read_request(const Context& context, FieldSettings& settings) {
  const ProfileRange range("field: read input");
  const Communicator& comm = context.comm;
  Request request;
  Problem& problem = request.shared;
  std::optional<Kernel> named;
  std::filesystem::path path;
  bool has_surface = false;
  comm.collective_try([&] {
    request.options = read_options(settings);
    require(settings.input.given(), "name a file of sources: halostep field SOURCES.csv");
    check_combinations(settings);
    path = settings.input.input_file();
    has_surface = settings.model.value() == Model::poisson_boltzmann;
    request.molecule = has_surface || is_molecule(path);
    named = named_kernel(settings, request.molecule);
    problem.softening = settings.softening.value();
    problem.is_share = true;
    problem.period = settings.periodic.if_given();
    problem.at_sources = settings.forces.value();
    if (!settings.at.given()) return;
    const std::filesystem::path points = settings.at.input_file();
    require(request.molecule || !is_molecule(points),
            "{} is in angstroms, but the sources are in metres", points.string());
  });

  PointTable table =
      read_point_table(comm, settings, settings.input, request.molecule ? angstroms : metres,
                       request.molecule ? atom_columns() : wanted_columns(named),
                       other_columns(problem.at_sources && settings.keep_columns.value()));
  request.sources = table.total_rows;
  request.has_own_units = table.has_own_units;
  if (settings.at.given()) read_target_points(comm, settings, request);
  if (problem.at_sources) {
    problem.targets = std::vector<Vector3>();
    request.points = table.total_rows;
    request.kept = std::move(table.kept);
    request.ids = std::move(table.ids);
  }
  std::vector<Vector3> positions = comm.collective_try([&] {
    require(!request.molecule || table.has("radius"),
            "{} has no radii, which the Poisson-Boltzmann model needs; give a PQR file, or a table "
            "with the columns x, y, z and radius in angstroms, and charge in e",
            path.string());
    problem.kernel = named ? *named : kernel_of(table, path.string());
    settings.kernel.resolve(name_of(problem.kernel, kernel_names));
    return table.take_vectors("");
  });
  if (problem.at_sources && problem.softening == 0) warn_of_twins(context, settings, positions);
  const Bounds bounds = bounds_over_ranks(comm, positions);
  if (request.molecule) {
    std::vector<solvation::Atom> atoms = gather_atoms(comm, table, positions);
    request.atoms = atom_table(atoms);
    if (has_surface) {
      read_solvation(comm, settings, table, std::move(atoms), bounds, request);
      return request;
    }
  }
  comm.collective_try([&] {
    if (request.points == 0)
      problem.targets = read_target_grid(settings, bounds, usual_padding(bounds, request.molecule));
    check_kernel_options(settings, problem.kernel);
    set_sources(request, settings, table, std::move(positions));
  });
  if (problem.kernel == Kernel::gravity)
    warn_of_si_gravitation(settings, settings.gravitational_constant, settings.input, table);
  return request;
}

}  // namespace halostep::field
