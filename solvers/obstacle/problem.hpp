#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include <halostep/comm/halo_route.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>

/// The obstacle problem in a box or a curved domain, steady or in time.
namespace halostep::obstacle {

/// Implicit time steps. Each step takes all its data at the time at which it ends.
struct TimeSteps {
  std::int64_t count = 1;  ///< The number of steps, at least 1.
  double dt = 0;           ///< The mean length of a step. It must be set, and positive.
  /// Whether to use the second-order backward differentiation formula (BDF2) in place of implicit
  /// Euler. The first two steps are implicit Euler in any case, which damps rough initial data.
  bool second_order = false;
  /// From 1, for equal steps, to 3. Step k ends at `count * dt * (k/count)^grading` after the
  /// start, so a larger grading makes the first steps shorter.
  double grading = 1;
};

/// The Robin condition `diffusion du/dn + transfer u = flux`, where n points out of the domain.
struct FluxCondition {
  GridFunction flux = 0.0;      ///< What flows in through a unit of area where u is 0.
  GridFunction transfer = 0.0;  ///< In length/time. It must not be negative.
};

/// An obstacle problem: find u such that
///
///     du/dt + convection . grad(u) - div(diffusion grad(u)) + reaction u >= source,
///     u >= obstacle,
///
/// with equality in at least one of the two at each point, and u = boundary on the faces of the
/// grid. Where u touches an upper obstacle, the first inequality is reversed. Any consistent units
/// will do. All ranks must give the same problem.
///
/// A problem that sets none of the members from `varying_diffusion` on is solved fastest, and in
/// the least memory.
struct Problem {
  /// The nodes. An axis has at least three, or a single one if nothing varies along it.
  Grid grid{};
  double diffusion = 1;                ///< In length^2/time. It must be positive.
  std::array<double, 3> convection{};  ///< The velocity along x, y and z, in length/time.
  double reaction = 0;                 ///< In 1/time. A negative one can make the problem unstable.
  GridFunction obstacle = 0.0;  ///< The lower bound of u; minus infinity where there is none.
  GridFunction source = 0.0;    ///< The right-hand side, in units of u per time.
  GridFunction boundary = 0.0;  ///< u on the faces. It must lie between the obstacles.
  GridFunction initial = 0.0;   ///< u at the start time, or the first guess of a steady solve.
  std::optional<GridFunction> exact{};  ///< A known solution, from which Result::error is measured.
  double start_time = 0;                ///< The value of t in formulas at the start.
  std::optional<TimeSteps> steps{};  ///< Without them, the problem is the steady one at start_time.
  /// The upper bound of u; infinity where there is none. It must not lie below the obstacle.
  GridFunction upper_obstacle = std::numeric_limits<double>::infinity();
  /// `zero_flux[axis][0]` is the first face of an axis, and `zero_flux[axis][1]` the last. Where it
  /// is true, du/dn = 0 holds in place of the boundary values.
  std::array<std::array<bool, 2>, 3> zero_flux{};

  /// If it is set, it takes the place of `diffusion`. It must not be negative. A node at which the
  /// diffusion is zero along every axis lies outside the domain, and nothing flows into it.
  std::optional<GridFunction> varying_diffusion{};
  /// Each that is set takes the place of the diffusion along x, y or z.
  std::array<std::optional<GridFunction>, 3> axis_diffusion{};
  /// Each that is set takes the place of that component of `convection`.
  std::array<std::optional<GridFunction>, 3> varying_convection{};
  /// If it is set, it takes the place of `reaction`.
  std::optional<GridFunction> varying_reaction{};
  /// The domain is where this is negative, and its surface is the wall. It must not depend on time.
  /// Stored data that holds only 0 and 1 is a mask, which is 1 inside the domain.
  std::optional<GridFunction> level_set{};
  /// The condition on the wall. Unless it is set, u = boundary there.
  std::optional<FluxCondition> wall_flux{};
  /// Conditions that hold in place of the boundary values, indexed like `zero_flux`.
  std::array<std::array<std::optional<FluxCondition>, 2>, 3> face_flux{};
  /// On these axes the last node repeats the first, and the faces take no condition.
  std::array<bool, 3> periodic{};
  /// If true, a node's diffusion along an axis belongs to the link from it to the next node, in
  /// place of the harmonic mean of both nodes' values. This places an interface between the nodes.
  /// There can then be no level set, no flux condition, and no node whose three values are zero.
  bool has_link_diffusion = false;
};

/// How the discrete problem of a step is solved.
enum class Method : std::uint8_t {
  automatic,  ///< Multigrid, or red-black if Options::exchange is set.
  jacobi,     ///< Projected Richardson sweeps that compute every node from the old values.
  red_black,  ///< Projected Richardson sweeps over the two colours of a checkerboard in turn.
  multigrid,  ///< Truncated multigrid cycles. This is much the fastest on a fine grid.
  petsc,      ///< PETSc's active-set Newton method, on the CPU. It needs a build with PETSc.
};

/// How ranks exchange the nodes at the faces of their blocks.
enum class Exchange : std::uint8_t {
  synchronous,  ///< Ranks wait for each other, and the iterates do not depend on their number.
  /// Each rank sweeps on with the newest values that have arrived. It is only for Method::jacobi
  /// and Method::red_black, and runs do not repeat bit for bit.
  asynchronous,
};

/// How a problem is solved. All ranks must give the same options.
struct Options {
  Method method = Method::automatic;   ///< The iterative method.
  std::optional<Exchange> exchange{};  ///< Synchronous unless it is set.
  /// The factor omega of the sweeps, between 0 and 2; for Jacobi the limit is usually close to 1.
  /// Unless it is set, multigrid takes the factor that smooths best, and Jacobi and red-black take
  /// 1, but see `over_relax`.
  std::optional<double> relaxation{};
  /// A step has converged when its residual is at most this share of the residual of
  /// max(obstacle, 0), or of the first guess if that residual is zero. With a tolerance of 0, the
  /// solver iterates until only rounding errors are left. Unless the tolerance is looser than its
  /// default, the estimated error must be small too; see Result::error_is_large.
  double tolerance = 1e-8;
  /// The most sweeps, cycles or Newton steps in one step. Unless it is set, there is no limit.
  std::optional<std::int64_t> max_iterations{};
  /// The number of blocks along each axis, whose product must be the number of ranks. Unless it is
  /// set, the solver chooses a split with little halo area.
  std::optional<Index3> process_grid{};
  HaloRoute halo_route = HaloRoute::automatic;  ///< How halos travel between GPUs.
  /// If `relaxation` is not set, synchronous red-black takes Young's factor in place of 1. That is
  /// the best one for the problem without obstacles.
  bool over_relax = false;
  /// For Method::petsc only: options as on PETSc's command line, which override the defaults.
  std::string petsc_options{};
  /// If it is set, the solver also iterates until Result::error_estimate is at most this, in the
  /// units of u. Time steps share it equally.
  std::optional<double> error_tolerance{};
  /// Whether to measure StepRecord::integrals, which costs a pass over the grid in each step.
  bool integrate_each_step = false;
  /// Whether to start from Problem::initial even if it is a poor guess, and not from a solution on
  /// coarser grids. Without obstacles, that can save time if the coefficients vary.
  bool keep_initial = false;
};

}  // namespace halostep::obstacle
