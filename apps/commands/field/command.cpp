#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/field/input.hpp>
#include <halostep/apps/commands/field/solvation/stepper.hpp>
#include <halostep/apps/commands/field/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/output.hpp>

namespace halostep {
namespace field {
namespace {

constexpr const char* description = R"(
SOURCES is a table (CSV, HDF5 or FILE.h5:/group) with the columns x, y, z and one of: mass; charge;
mx, my, mz; strength (and optionally species), in SI units. Or it is a PQR molecule, in angstroms, which
gives kT/e at 298.15 K, or a Gadget or SWIFT snapshot, in its own units. For a molecule in salt water,
--model poisson-boltzmann solves the linearised equation, and also gives the solvation energy.

Example:
  mpirun -n 2 halostep field protein.pqr --model poisson-boltzmann --ionic-strength 0.15 -o protein.h5
)";

/// The format besides HDF5 that can hold the result. OpenDX holds one scalar on a grid.
Output::Format text_format(const Request& request) {
  if (!std::holds_alternative<Grid>(request.shared.targets)) return Output::Format::csv;
  const bool one_scalar = request.species.size() == 1 && request.shared.kernel != Kernel::magnetic;
  return one_scalar ? Output::Format::opendx : Output::Format::hdf5;
}

/// In pairs of a source and a target. Collective.
JobSize size_of(const Communicator& comm, const Request& request) {
  constexpr double break_even = 3e9;
  constexpr double pairs_to_store_a_target = 20;
  constexpr double pairs_per_point_of_fast_method = 4000;
  const auto* grid = std::get_if<Grid>(&request.shared.targets);
  const double targets = grid != nullptr ? 1.0 * grid->shape.x * grid->shape.y * grid->shape.z
                                         : static_cast<double>(request.points);
  double pairs = 0;
  for (const Request::Species& species : request.species) {
    const auto sources = static_cast<double>(comm.sum(species.positions.size()));
    const double direct = (sources + pairs_to_store_a_target) * targets;
    const double fast = pairs_per_point_of_fast_method * (sources + targets);
    pairs += request.options.method == Method::direct ? direct : std::min(direct, fast);
  }
  return {pairs, break_even};
}

Job start_solvation(Context& context, FieldSettings& settings, Request request,
                    solvation::Problem problem) {
  constexpr double break_even = 2e6;  // nodes
  settle_device(context, {1.0 * problem.grid.shape.x * problem.grid.shape.y * problem.grid.shape.z,
                          break_even});
  const auto output =
      std::make_shared<Output>(context, settings.output, 0,
                               request.points > 0 ? Output::Format::csv : Output::Format::opendx);
  settings.tolerance.resolve(fmt::to_string(request.solvation_options.tolerance));
  const auto stepper =
      std::make_shared<SolvationStepper>(context, std::move(request), std::move(problem));
  settings.precision.resolve(name_of(stepper->result().precision, precision_names));
  return {stepper, output};
}

Job start(Context& context, FieldSettings& settings) {
  Request request = read_request(context, settings);
  if (auto problem = std::exchange(request.solvation, {}))
    return start_solvation(context, settings, std::move(request), std::move(*problem));
  settle_device(context, size_of(context.comm, request));
  const auto output = std::make_shared<Output>(context, settings.output, 0, text_format(request));
  const auto stepper = std::make_shared<FieldStepper>(context, std::move(request));
  settings.tolerance.resolve(fmt::to_string(stepper->result().tolerance));
  return {stepper, output};
}

}  // namespace
}  // namespace field

Command field_command() {
  return Command::of("field",
                     "Compute the gravity, electric, magnetic or chemical field of point sources",
                     field::description, field::start);
}

}  // namespace halostep
