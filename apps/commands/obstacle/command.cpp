#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/obstacle/diagnosis.hpp>
#include <halostep/apps/commands/obstacle/input.hpp>
#include <halostep/apps/commands/obstacle/stepper.hpp>
#include <halostep/apps/run/run_loop.hpp>

namespace halostep {
namespace obstacle {
namespace {

constexpr const char* description = R"(
  du/dt + b.grad(u) - div(k grad u) + c*u >= f   and   u >= phi,   one of the two an equality.

DATA is a number, a formula in x, y, z, t and r, FILE.h5:/dataset or FILE.npy, of shape (nz, ny, nx).
Use any consistent units, with lengths as in --domain and times as in --dt.

Example:
  mpirun -n 2 halostep obstacle --grid 65 --domain -1,1 --obstacle "0.5 - r^2" -o membrane.h5
)";

/// For a run that resumes with a tighter tolerance than its earlier steps were solved to.
void warn_of_looser_steps(Settings& settings, const ObstacleStepper& stepper, double tolerance) {
  const Result& saved = stepper.result();
  if (saved.residual > tolerance && !saved.at_rounding_level &&
      stepper.steps_done() == std::ssize(saved.steps)) {
    settings.warn(fmt::format(
        "the steps before the checkpoint keep their residual of {:.3g}; only a run from the start "
        "can bring them to this tolerance",
        saved.residual));
  }
}

void resolve_choices(ObstacleSettings& settings, const Result& result) {
  settings.method.resolve(name_of(result.method, method_names));
  settings.exchange.resolve(name_of(result.exchange, exchange_names));
  settings.relaxation.resolve(fmt::to_string(result.relaxation));
}

Outcome run(Context& context, ObstacleSettings& settings) {
  const Request request = read_request(context, settings);
  if (request.options.method == Method::petsc && context.device.is_gpu())
    settings.warn("PETSc solves on the CPU, with one core a rank; the GPU only holds the data");
  if (const auto leak = leak_through_faces(request.problem)) settings.warn(*leak);
  const std::optional<TimeSteps>& steps = request.problem.steps;
  Output output(context, settings.output, steps ? steps->count : 0);
  Checkpoints checkpoints(context, settings.checkpoint, output);
  const auto stepper =
      std::make_shared<ObstacleStepper>(context, request, checkpoints.take_state());
  warn_of_looser_steps(settings, *stepper, request.options.tolerance);
  resolve_choices(settings, stepper->result());
  return run_to_end(context, stepper, output, &checkpoints);
}

}  // namespace
}  // namespace obstacle

Command obstacle_command() {
  return Command::of("obstacle", "Solve an obstacle problem, steady or in time",
                     obstacle::description, obstacle::run);
}

}  // namespace halostep
