#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/tissue/input.hpp>
#include <halostep/apps/commands/tissue/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>

namespace halostep {
namespace tissue {
namespace {

constexpr const char* description = R"(
The config file holds the model, after any options:

  [signal crowding]
  decay = 0.3
  [type cell]
  start = r < 2
  secrete crowding = 1
  divide = crowding < 100 ? 0.2 : 0
  follow crowding = -2

A signal also has a retention. A type also has die, become TYPE, move, mother and daughter. Formulas
know x, y, z, r, t, age, neighbours, each signal's level, and the neighbours of each type.

Example:
  mpirun -n 2 halostep tissue --config examples/tissue-branching.ini -o duct.h5
)";

/// In sites, summed over the signals and the steps.
JobSize size_of(const Problem& problem) {
  constexpr double break_even = 6e7;
  const double sites = 1.0 * problem.shape.x * problem.shape.y * problem.shape.z;
  const auto signals = static_cast<double>(std::max<std::size_t>(problem.signals.size(), 1));
  return {sites * signals * static_cast<double>(problem.steps), break_even};
}

Job start(Context& context, TissueSettings& settings) {
  Request request = read_request(context, settings);
  settle_device(context, size_of(request.problem));
  const auto output = std::make_shared<Output>(context, settings.output, request.problem.steps);
  const auto checkpoints = std::make_shared<Checkpoints>(context, settings.checkpoint, *output);
  const auto stepper =
      std::make_shared<TissueStepper>(context, std::move(request), checkpoints->take_state());
  return {stepper, output, checkpoints};
}

}  // namespace
}  // namespace tissue

Command tissue_command() {
  return Command::of("tissue", "Grow a tissue of cells that secrete signals and respond to them",
                     tissue::description, tissue::start);
}

}  // namespace halostep
