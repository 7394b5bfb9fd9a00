#include <halostep/solvers/obstacle/detail/validation.hpp>

#include <limits>

#include <halostep/core/detail/grid/sample.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/level_geometry.hpp>

namespace halostep::obstacle {
namespace {

Method choose_method(const Options& options) {
  if (options.method == Method::automatic)
    return options.exchange ? Method::red_black : Method::multigrid;
  require(options.exchange != Exchange::asynchronous || options.method == Method::jacobi ||
              options.method == Method::red_black,
          "the asynchronous exchange needs the method jacobi or red-black");
  return options.method;
}

double default_relaxation(Method method, const Problem& problem, const Options& options,
                          const LinearOperator& a, bool is_singular) {
  if (method == Method::multigrid && a.stencil() != nullptr)
    return multigrid::LevelGeometry::finest(problem, Decomposition::of_list(1, 1)).relaxation();
  // Where a constant is free, so is the checkerboard, which plain Jacobi never damps.
  constexpr double damped_jacobi = 0.95;
  if (method == Method::jacobi && is_singular) return damped_jacobi;
  // If the radius is only a guess, over-relaxation is sure to converge only for a symmetric matrix.
  if (a.stencil() == nullptr && !a.is_symmetric()) return 1;
  // The best factor for red-black is 2 / (1 + sqrt(1 - rho^2)) (Young 1954). Jacobi's spectrum is
  // symmetric, so its best factor is 1. With stale halos, over-relaxation can diverge.
  const double radius = a.jacobi_radius();
  if (!options.over_relax || method != Method::red_black ||
      options.exchange == Exchange::asynchronous || radius >= 1)
    return 1;
  return 2 / (1 + std::sqrt(1 - radius * radius));
}

void validate_relaxation(Method method, double relaxation, double amplification) {
  // Jacobi multiplies the roughest error by 1 - omega (1 + amplification), which must exceed -1.
  const double jacobi_limit = 2 / (1 + amplification);
  require(method != Method::jacobi || relaxation <= 1 || relaxation < jacobi_limit,
          "a relaxation of {} cannot converge with jacobi, whose limit on this problem is {:.6g}; "
          "use 1, or over-relax with red-black",
          relaxation, std::max(jacobi_limit, 1.0));
}

void validate_conditions(const Problem& problem) {
  require(problem.level_set || !problem.wall_flux,
          "the wall has a flux, but there is no level set to give a wall");
  require(!problem.steps || !problem.level_set || !depends_on_time(*problem.level_set),
          "the level set depends on t, but the domain cannot move");
  require(!problem.has_link_diffusion || !problem.level_set,
          "a diffusion that belongs to the links cannot be combined with a level set");
  for (int side = 0; side < 6; ++side) {
    const int axis = side / 2;
    const bool has_zero_flux = problem.zero_flux[axis][side % 2];
    const bool has_flux = problem.face_flux[axis][side % 2].has_value();
    require(!has_flux || !has_zero_flux, "the face {} has both zero flux and a flux condition",
            face_name(side));
    require(!has_flux || !problem.has_link_diffusion,
            "the face {} has a flux condition, but the diffusion belongs to the links",
            face_name(side));
    require(!problem.periodic[axis] || !(has_flux || has_zero_flux),
            "the face {} has a flux condition, but its axis is periodic", face_name(side));
    require(!has_flux || problem.grid.shape[axis] > 1,
            "the face {} has a flux condition, but its axis has a single node", face_name(side));
  }
}

void validate_stencil(const Problem& problem) {
  const double diagonal = Stencil(problem).coefficients().centre;
  require(std::isfinite(diagonal),
          "the diffusion, convection, reaction, dt and grid spacing give a coefficient that is not "
          "finite; rescale the problem");
  require(diagonal > 0,
          "a reaction of {} leaves the operator without a positive diagonal, so no relaxation can "
          "converge; it must be above {:.6g} on this grid",
          problem.reaction, problem.reaction - diagonal);
}

}  // namespace

void validate(const Problem& problem) {
  const Index3 shape = problem.grid.shape;
  require(shape.x != 2 && shape.y != 2 && shape.z != 2 && shape != Index3{1, 1, 1},
          "the grid is {}, but an axis needs at least 3 nodes, both ends included, or 1 if nothing "
          "varies along it",
          shape_text(shape));
  require_grid(problem.grid, 1);
  if (!problem.varying_diffusion) require_positive(problem.diffusion, "the diffusion");
  require(std::isfinite(problem.start_time), "the start time must be a finite number");
  if (problem.steps) {
    require_steps(problem.steps->count, problem.steps->dt);
    require(problem.steps->grading >= 1 && problem.steps->grading <= 3,
            "the grading of the steps must be from 1 to 3");
  }
  validate_conditions(problem);
  if (!has_varying_operator(problem)) validate_stencil(problem);
}

IterationSettings resolve_options(const Options& options) {
  require_not_negative(options.tolerance, "the tolerance");
  if (options.error_tolerance) require_positive(*options.error_tolerance, "the error tolerance");
  const std::int64_t limit =
      options.max_iterations.value_or(std::numeric_limits<std::int64_t>::max());
  require(limit >= 0, "max-iterations is {}, but it cannot be negative", limit);

  const Method method = choose_method(options);
  require(options.petsc_options.empty() || method == Method::petsc,
          "PETSc's options need the method petsc");
  const double relaxation = options.relaxation.value_or(1);
  require(relaxation > 0 && relaxation < 2,
          "a relaxation of {} cannot converge; it must lie between 0 and 2", relaxation);
  return {method, relaxation, limit};
}

double resolve_relaxation(const Problem& problem, const Options& options, Method method,
                          const LinearOperator& a, bool is_singular) {
  const double relaxation =
      options.relaxation.value_or(default_relaxation(method, problem, options, a, is_singular));
  const Stencil* stencil = a.stencil();
  validate_relaxation(method, relaxation,
                      stencil != nullptr ? stencil->jacobi_amplification() : a.jacobi_radius());
  return relaxation;
}

}  // namespace halostep::obstacle
