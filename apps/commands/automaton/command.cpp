#include <halostep/apps/commands/automaton/input.hpp>
#include <halostep/apps/commands/automaton/stepper.hpp>
#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/inputs/grid_block.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/solvers/automaton/validation.hpp>

namespace halostep {
namespace automaton {
namespace {

constexpr const char* description = R"(
A rule lists the counts of live neighbours for survival and for birth, as Golly does: 3D4,5/5 or 3D5..7/6,
with 26 neighbours, or after F the 6 faces, C the 8 corners, E the 12 edges, H 12 packed spheres. Under
excitable:5,30 a resting cell with an active face neighbour is active for 5 generations, then refractory
for 30.

Examples:
  mpirun -n 2 halostep automaton --rule 3D4..7/6..8 --grid 256 --fill 0.3 --fill-size 40 --steps 200 -o a.h5
  halostep automaton --rule excitable:5,30 --grid 2^30 --stimulus 0,0,0 --steps 2^30 --method hashlife
)";

/// In cells, summed over the generations.
JobSize size_of(const Problem& problem) {
  constexpr double break_even = 1e10;
  constexpr double cells_to_begin_a_generation = 1e5;
  constexpr double generations_to_set_up = 20;
  const double cells = 1.0 * problem.shape.x * problem.shape.y * problem.shape.z;
  return {
      (cells + cells_to_begin_a_generation) * (problem.steps.approximate() + generations_to_set_up),
      break_even};
}

Job start(Context& context, AutomatonSettings& settings) {
  Request request = read_request(context, settings);
  if (request.options.method == Method::hashlife) {
    settle_on_cpu(context, "hashlife does not use a GPU");
    context.device = Device::cpu(1);
  } else {
    settle_device(context, size_of(request.problem));
  }
  fetch_blocks(context, request.problem.shape,
               [&] { return input_box(context.comm.handle(), request.problem, request.options); });
  const auto output = std::make_shared<Output>(
      context, settings.output, request.problem.steps.clamped(), Output::Format::pattern);
  if (settings.checkpoint.file.given()) {
    context.comm.collective_try([&] { validate(request.problem, request.options); });
    identify(context.comm, settings, request.problem);
  }
  const auto checkpoints = std::make_shared<Checkpoints>(context, settings.checkpoint, *output);
  const auto stepper = std::make_shared<AutomatonStepper>(context, std::move(request), *output,
                                                          checkpoints->take_state());
  return {stepper, output, checkpoints};
}

}  // namespace
}  // namespace automaton

Command automaton_command() {
  return Command::of("automaton", "Run a three-dimensional cellular automaton",
                     automaton::description, automaton::start);
}

}  // namespace halostep
