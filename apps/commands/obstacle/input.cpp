#include <halostep/apps/commands/obstacle/input.hpp>

#include <cmath>

#include <halostep/apps/commands/obstacle/coefficients.hpp>
#include <halostep/apps/commands/obstacle/face_conditions.hpp>
#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep::obstacle {
namespace {

constexpr Index3 default_shape{65, 65, 65};

std::optional<TimeSteps> read_steps(const ObstacleSettings& settings) {
  const bool is_second_order = settings.time_scheme.value() == TimeScheme::bdf2;
  if (!settings.steps.given() && !settings.dt.given()) {
    if (is_second_order) settings.time_scheme.fail("this run has no steps; add --steps and --dt");
    return std::nullopt;
  }
  if (!settings.dt.given()) settings.steps.fail("give the length of a step too, with --dt");
  if (!settings.steps.given()) settings.dt.fail("give the number of steps too, with --steps");
  return TimeSteps{settings.steps.value(), settings.dt.value(), is_second_order};
}

Problem read_problem(ObstacleSettings& settings) {
  const Grid grid = read_grid(settings, settings.grid, settings.domain, default_shape,
                              settings.initial, data_on_faces(settings));
  const auto data = [&](DataOption& option) { return read_grid_function(option, grid.shape); };
  const auto data_if_given = [&](DataOption& option) {
    return option.given() ? std::optional(data(option)) : std::nullopt;
  };
  // Any first guess will do where a coarser result has no values, but not any initial value.
  const double missing_initial = settings.steps.given() ? NAN : 0;
  Problem problem{
      .grid = grid,
      .obstacle = data(settings.obstacle),
      .source = data(settings.source),
      .boundary = data(settings.boundary),
      .initial = read_coarser_grid_function(settings.initial, grid.shape, missing_initial),
      .exact = data_if_given(settings.exact),
      .start_time = settings.start_time.value(),
      .steps = read_steps(settings),
      .upper_obstacle = data(settings.upper_obstacle),
      .level_set = data_if_given(settings.level_set)};
  read_coefficients(settings, problem);
  read_face_conditions(settings, problem);
  return problem;
}

Options read_options(const ObstacleSettings& settings) {
  Options options;
  options.method = settings.method.value();
  if (settings.exchange.given()) options.exchange = settings.exchange.value();
  if (settings.relaxation.given()) {
    options.relaxation = settings.relaxation.value();
    options.over_relax = !options.relaxation;
  }
  options.tolerance = settings.tolerance.value();
  options.error_tolerance = settings.error_tolerance.if_given();
  options.max_iterations = settings.max_iterations.if_given();
  options.process_grid = settings.process_grid.if_given();
  options.halo_route = settings.general().halo_route.value();
  options.petsc_options = settings.petsc_options.if_given().value_or("");
  options.integrate_each_step = true;
  return options;
}

}  // namespace

Request read_request(const Context& context, ObstacleSettings& settings) {
  const ProfileRange range("obstacle: read input");
  return context.comm.collective_try([&] {
    return Request{read_problem(settings), read_options(settings),
                   !settings.upper_obstacle.setting().is("inf"), !settings.obstacle.given()};
  });
}

}  // namespace halostep::obstacle
