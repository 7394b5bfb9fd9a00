#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/obstacle/diagnosis.hpp>
#include <halostep/apps/commands/obstacle/input.hpp>
#include <halostep/apps/commands/obstacle/stepper.hpp>
#include <halostep/apps/inputs/grid_block.hpp>
#include <halostep/apps/run/device_choice.hpp>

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

bool has_varying_operator(const Problem& problem) {
  const auto any = [](const auto& parts) {
    return std::ranges::any_of(parts, [](const auto& part) { return part.has_value(); });
  };
  return problem.varying_diffusion || problem.varying_reaction || problem.level_set ||
         any(problem.axis_diffusion) || any(problem.varying_convection) ||
         std::ranges::any_of(problem.face_flux, any) ||
         std::ranges::count(problem.periodic, true) > 0;
}

/// In nodes that multigrid solves for with constant coefficients, summed over the steps.
JobSize size_of(const Request& request) {
  constexpr double break_even = 7e6;
  // A time step starts from the last solution, and so needs fewer cycles.
  constexpr double share_of_time_step = 0.5;
  constexpr double cost_of_varying_coefficients = 5;
  // With n nodes on the longest axis, Jacobi needs 2 ln(1e8) n^2 / pi^2 sweeps.
  constexpr double sweeps_per_squared_side = 4;
  constexpr double sweeps_per_multigrid_solve = 200;

  const Problem& problem = request.problem;
  const Options& options = request.options;
  const Index3 shape = problem.grid.shape;
  double work = 1.0 * shape.x * shape.y * shape.z;
  if (problem.steps)
    work *= std::max(share_of_time_step * static_cast<double>(problem.steps->count), 1.0);
  if (has_varying_operator(problem)) work *= cost_of_varying_coefficients;
  if (options.method == Method::jacobi || options.method == Method::red_black || options.exchange) {
    const double side = std::max({shape.x, shape.y, shape.z});
    const auto allowed = static_cast<double>(options.max_iterations.value_or(INT64_MAX));
    work *= std::max(
        std::min(sweeps_per_squared_side * side * side, allowed) / sweeps_per_multigrid_solve, 1.0);
  }
  return {work, break_even};
}

Job start(Context& context, ObstacleSettings& settings) {
  const Request request = read_request(context, settings);
  settle_device(context, size_of(request));
  fetch_blocks(context, request.problem.grid.shape,
               [&] { return input_box(context.comm.handle(), request.problem, request.options); });
  if (request.options.method == Method::petsc && context.device.is_gpu())
    settings.warn("PETSc solves on the CPU, with one core a rank; the GPU only holds the data");
  if (const auto leak = leak_through_faces(request.problem)) settings.warn(*leak);
  const std::optional<TimeSteps>& steps = request.problem.steps;
  const auto output = std::make_shared<Output>(context, settings.output, steps ? steps->count : 0);
  const auto checkpoints = std::make_shared<Checkpoints>(context, settings.checkpoint, *output);
  const auto stepper =
      std::make_shared<ObstacleStepper>(context, request, checkpoints->take_state());
  warn_of_looser_steps(settings, *stepper, request.options.tolerance);
  resolve_choices(settings, stepper->result());
  return {stepper, output, checkpoints};
}

}  // namespace
}  // namespace obstacle

Command obstacle_command() {
  return Command::of("obstacle", "Solve an obstacle problem, steady or in time",
                     obstacle::description, obstacle::start);
}

}  // namespace halostep
