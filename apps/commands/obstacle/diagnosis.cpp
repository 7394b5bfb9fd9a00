#include <halostep/apps/commands/obstacle/diagnosis.hpp>

#include <cmath>

#include <fmt/format.h>

#include <halostep/apps/run/summary.hpp>

namespace halostep::obstacle {
namespace {

/// The zero-flux faces that a constant convection enters through if `inwards`, and otherwise all
/// that it crosses.
Faces crossed_faces(const Problem& problem, bool inwards) {
  Faces faces;
  for (int axis = 0; axis < 3; ++axis) {
    const double speed = problem.grid.shape[axis] > 1 ? problem.convection[axis] : 0;
    faces[2 * axis] = problem.zero_flux[axis][0] && (inwards ? speed > 0 : speed != 0);
    faces[2 * axis + 1] = problem.zero_flux[axis][1] && (inwards ? speed < 0 : speed != 0);
  }
  return faces;
}

/// Whether some face has given values or a transfer, either of which ties u to a level.
bool has_holding_face(const Problem& problem) {
  const auto holds = [](const std::optional<FluxCondition>& condition) {
    return !condition || constant_value(condition->transfer) != 0.0;
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.shape[axis] == 1 || problem.periodic[axis]) continue;
    for (const int side : {0, 1}) {
      if (!problem.zero_flux[axis][side] && holds(problem.face_flux[axis][side])) return true;
    }
  }
  return problem.level_set && holds(problem.wall_flux);
}

/// Whether the coefficients are constant, and the domain is a box with given values or zero flux.
bool is_plain_box(const Problem& problem) {
  const auto any = [](const auto& list) {
    return std::ranges::any_of(list, [](const auto& item) { return static_cast<bool>(item); });
  };
  return !problem.varying_diffusion && !any(problem.axis_diffusion) &&
         !any(problem.varying_convection) && !problem.varying_reaction && !problem.level_set &&
         std::ranges::none_of(problem.face_flux, any) && !any(problem.periodic);
}

/// The longest side of a cell over its shortest.
double aspect_ratio(const Grid& grid) {
  std::vector<double> spacings;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.shape[axis] > 1) spacings.push_back(grid.spacing(axis));
  }
  return std::ranges::max(spacings) / std::ranges::min(spacings);
}

/// What makes some error decay far more slowly than the others, if the problem shows it.
std::string weakness_of(const Problem& problem) {
  constexpr double thin_cell = 30;  // the couplings then differ by a factor of about a thousand
  if (problem.reaction < 0)
    return "; with a reaction this negative, the problem may have no stable solution";
  if (const double ratio = aspect_ratio(problem.grid); ratio > thin_cell && is_plain_box(problem)) {
    return fmt::format(
        "; the cells are {:.3g} times as long as they are thin, so give the thin axis fewer nodes, "
        "or a single one",
        ratio);
  }
  if (!has_holding_face(problem))
    return "; no face has given values, so u is only weakly held at its level";
  if (const Faces inflow = crossed_faces(problem, true); inflow.any()) {
    return fmt::format(
        "; convection enters through a zero-flux face ({}), and the values downstream hardly hold "
        "u against the flow, so give values on that face",
        faces_text(inflow));
  }
  return "";
}

std::string likely_cause(const Problem& problem, const Result& result) {
  const bool has_grown = result.status == Status::diverged || result.residual > 1;
  if (problem.varying_reaction && has_grown && result.relaxation <= 1)
    return "; if the reaction is negative somewhere, the problem may have no stable solution";
  if (result.method == Method::multigrid) return weakness_of(problem);
  const std::string weakness = weakness_of(problem);
  const bool may_overshoot =
      result.status == Status::diverged || (result.status == Status::stalled && weakness.empty());
  if (result.relaxation > 1 && may_overshoot) return "; try a relaxation nearer to 1";
  return weakness + (result.status == Status::diverged ? "" : "; --method multigrid may do better");
}

/// What leaves u free of any level, as the start of a sentence.
std::string closure_of(const Problem& problem, const Result& result) {
  if (is_plain_box(problem)) return "with zero flux through every face and no reaction";
  std::vector<std::string> coordinates;
  for (int axis = 0; result.closed_region && axis < 3; ++axis) {
    if (problem.grid.shape[axis] > 1)
      coordinates.push_back(fmt::format("{} = {:g}", "xyz"[axis], (*result.closed_region)[axis]));
  }
  return fmt::format("with no given value, transfer or reaction in the {}{}",
                     coordinates.empty() ? "domain" : "closed region around ",
                     fmt::join(coordinates, ", "));
}

std::string unbalanced_source(const Problem& problem, const Result& result) {
  return closure_of(problem, result) +
         (is_plain_box(problem)
              ? ", the source must add up to zero; it does not, and so has no way out"
              : ", the source and any flux into it must add up to zero; they do not, and no "
                "obstacle takes up the rest");
}

std::string free_constant(const Problem& problem, const Result& result) {
  return fmt::format("{}, the solution {}is fixed only up to a constant; {}",
                     closure_of(problem, result), result.closed_region ? "there " : "",
                     result.solvability == Solvability::zero_mean
                         ? "this is the one with zero mean"
                         : "this is one that the obstacle allows, and --obstacle -inf gives the "
                           "one with zero mean");
}

/// Whether --error-tolerance alone has failed the last step.
bool misses_error_tolerance(const Request& request, const Result& result) {
  return request.options.error_tolerance &&
         (!result.error_is_large || request.options.tolerance > Options{}.tolerance);
}

/// What the estimate has not come down to.
std::string error_gap(const Request& request, const Result& result) {
  const bool has_steps = request.problem.steps.has_value();
  const std::string limit =
      misses_error_tolerance(request, result)
          ? fmt::format("{}--error-tolerance", has_steps ? "the step's share of " : "")
          : fmt::format("1% of {}", has_steps ? "the step's change" : "the solution's size");
  return fmt::format("an estimated error of over {} ({:.3g}{})", limit, result.error_estimate,
                     has_steps ? " in all steps together" : "");
}

}  // namespace

std::string iteration_noun(const Result& result) {
  if (result.method == Method::petsc) return "Newton step";
  return result.method == Method::multigrid ? "cycle" : "sweep";
}

std::string failure_reason(const Request& request, const Result& result) {
  if (result.status == Status::converged || result.status == Status::running) return "";
  if (result.solvability == Solvability::none)
    return fmt::format("the problem has no solution: {}",
                       unbalanced_source(request.problem, result));
  const Problem& problem = request.problem;
  const StepRecord& last = result.steps.back();
  const std::string subject =
      problem.steps ? fmt::format("step {} (t = {:g})", result.steps.size(), last.time)
                    : "the solve";
  const std::string sweeps = counted(last.iterations, iteration_noun(result));
  const std::string cause = likely_cause(problem, result);
  if (result.status == Status::diverged)
    return fmt::format("{} diverged within {}{}", subject, sweeps, cause);
  if (result.status == Status::ill_conditioned) {
    return fmt::format("{} is ill-conditioned: after {} it has {}, and more {}s do not help{}{}",
                       subject, sweeps, error_gap(request, result), iteration_noun(result), cause,
                       misses_error_tolerance(request, result)
                           ? "; rounding errors may need a larger --error-tolerance"
                           : "");
  }
  const std::string gap = last.residual <= request.options.tolerance
                              ? error_gap(request, result)
                              : fmt::format("a residual of {:.3g}, above the tolerance of {:g}",
                                            last.residual, request.options.tolerance);
  if (result.status == Status::stalled)
    return fmt::format("{} stalled after {} at {}{}", subject, sweeps, gap, cause);
  return fmt::format("{} reached --max-iterations after {} with {}", subject, sweeps, gap);
}

std::string doubts_about(const Request& request, const Result& result) {
  if (result.solvability == Solvability::none)
    return fmt::format("the problem has no exact solution: {}",
                       unbalanced_source(request.problem, result));
  std::vector<std::string> doubts;
  if (result.error_is_large) {
    const bool is_loose = request.options.tolerance > Options{}.tolerance;
    const std::string size = is_loose ? "the solution's size" : "the solution's variation";
    doubts.push_back(fmt::format("the error is estimated at {:.3g}, and may be over 1% of {}{}",
                                 result.error_estimate,
                                 request.problem.steps ? "the change in some steps" : size,
                                 is_loose ? "; use a smaller --tolerance, or give --error-tolerance"
                                          : likely_cause(request.problem, result)));
  }
  if (const auto limit = request.options.error_tolerance; limit && result.error_estimate > *limit) {
    doubts.emplace_back("the steps before the checkpoint have already used up --error-tolerance");
  }
  if (result.solvability != Solvability::unique)
    doubts.push_back(free_constant(request.problem, result));
  if (request.has_default_obstacle && !request.has_upper_obstacle &&
      result.contact_fraction == 1.0) {
    doubts.emplace_back(
        "u rests everywhere on the obstacle, which is 0 unless given; use --obstacle -inf for "
        "none");
  }
  return fmt::format("{}", fmt::join(doubts, "; also, "));
}

std::optional<std::string> leak_through_faces(const Problem& problem) {
  const Faces crossed = crossed_faces(problem, false);
  if (crossed.none()) return std::nullopt;
  return fmt::format(
      "--zero-flux stops only diffusion, and convection still carries mass through {}; the total "
      "of u is not conserved",
      faces_text(crossed));
}

}  // namespace halostep::obstacle
