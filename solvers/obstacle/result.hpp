#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <halostep/solvers/obstacle/problem.hpp>

namespace halostep::obstacle {

/// Whether a run has ended, and why. The first step that does not converge ends the run.
enum class Status : std::uint8_t {
  running,          ///< There is work left.
  converged,        ///< Every step has reached the tolerance, or the level of rounding errors.
  iteration_limit,  ///< A step has used up Options::max_iterations.
  stalled,          ///< A step's residual has stopped falling, above the tolerance.
  diverged,         ///< A step's residual has grown by a factor of 1e12, or is not finite.
  /// A step's residual is small but its error is not, and more iterations do not help.
  ill_conditioned,
};

/// How many solutions a problem has. The answer is `unique` unless the problem is steady and has a
/// closed region: a connected part of the domain with no given value, no reaction and no transfer.
/// Of several such regions, the one whose answer comes last in this list counts.
enum class Solvability : std::uint8_t {
  unique,  ///< It has one.
  /// It has no obstacle, and any constant can be added to a solution. The solver gives the solution
  /// whose integral, by the trapezoidal rule, is zero.
  zero_mean,
  not_unique,  ///< Any constant can be added that keeps the solution between the obstacles.
  none,        ///< The source does not add up to zero, and no obstacle takes up the rest.
};

/// Integrals over the domain, by the trapezoidal rule. A cell that the wall cuts counts with its
/// open part, and an axis with a single node has the length 1. A figure that is not known is NaN.
struct Integrals {
  double u = std::numeric_limits<double>::quiet_NaN();  ///< The integral of u.
  /// The integral of `diffusion |grad u|^2 / 2 + reaction u^2 / 2 - source u`, plus that of
  /// `transfer u^2 / 2 - flux u` over the surface. A problem with convection has none.
  double energy = std::numeric_limits<double>::quiet_NaN();
  /// The volume of the contact set.
  double contact_volume = std::numeric_limits<double>::quiet_NaN();
  /// The integral of Solver::multiplier.
  double contact_force = std::numeric_limits<double>::quiet_NaN();
};

/// A finished time step, or the steady solve.
struct StepRecord {
  double time;              ///< The value of t at the end of the step.
  std::int64_t iterations;  ///< Its sweeps, cycles or Newton steps, on the rank that did most.
  double residual;          ///< The relative residual that it ended with.
  double seconds;           ///< The wall-clock time that it took.
  Integrals integrals{};    ///< They are known only with Options::integrate_each_step.
};

/// The residual at one convergence check.
struct HistoryRecord {
  std::int64_t iteration;  ///< The iterations since the start of the run.
  double seconds;          ///< The wall-clock time spent on solving since the start of the run.
  double residual;         ///< The relative residual, as Options::tolerance defines it.
};

/// Norms of the difference e between the solution and Problem::exact, inside the domain.
struct ErrorNorms {
  double max;  ///< The largest |e|.
  double l2;   ///< sqrt(hx hy hz sum(e^2)), without the spacing of an axis that has a single node.
};

/// How a run has gone so far. Apart from the clock readings of an unfinished step, and those in the
/// history, it is the same on every rank. A resumed run includes the work before its pause.
struct Result {
  Status status = Status::running;  ///< Check it before you use the solution.
  /// Sweeps, multigrid cycles or PETSc's Newton steps, over all steps, on the rank that did most.
  std::int64_t iterations = 0;
  /// The largest relative residual that a step ended with.
  double residual = 0;
  /// The value of t that the solution belongs to.
  double time = 0;
  /// The wall-clock time spent in Solver::advance.
  double seconds = 0;
  /// The longest time that one rank has spent waiting for the others.
  double wait_seconds = 0;
  /// Each rank's iterations, as of the last finished step or pause. They differ only with the
  /// asynchronous exchange. On more than 16 ranks they may then lag by one step for each 16 ranks,
  /// until the run is paused or over.
  std::vector<std::int64_t> iterations_per_rank;
  /// One record for each finished step.
  std::vector<StepRecord> steps;
  /// The convergence checks, thinned evenly to at most 100,000 rows. The last row is the latest.
  std::vector<HistoryRecord> history;
  /// Set at the end of the run, if the problem has an exact solution.
  std::optional<ErrorNorms> error;
  /// Whether multigrid's geometric cycles stalled, so that it went on by aggregation or, for lack
  /// of memory, with more sweeps in each cycle.
  bool fell_back = false;

  Method method = Method::automatic;          ///< The method in use; never Method::automatic.
  Exchange exchange = Exchange::synchronous;  ///< The exchange in use.
  double relaxation = 1;                      ///< The factor omega in use.
  Index3 process_grid;                        ///< The number of blocks along each axis.
  std::string halo_routes;                    ///< The names of the routes that halos take.

  /// The estimated largest difference between u and the exact solution of the discrete problem,
  /// summed over the steps. It does not include the error of the grid or of the time steps. While a
  /// step is open, it is brought up to date only by Solver::pause.
  double error_estimate = 0;
  /// Whether a step has ended with an estimate of over 1% of the solution's size or, for a time
  /// step, of its change. The run may have converged nonetheless, if the tolerance is looser than
  /// its default.
  bool error_is_large = false;
  /// Whether a step has been accepted above the tolerance, since only rounding errors were left.
  bool at_rounding_level = false;
  Solvability solvability = Solvability::unique;  ///< It is known once the run has begun.
  /// The share of the nodes that touch an obstacle, among those that the boundary does not give.
  /// It is set at the end of the run.
  std::optional<double> contact_fraction{};
  std::optional<Integrals> integrals{};  ///< They are set at the end of the run.
  /// Whether multigrid has worked by aggregation. Its solution then depends on the number of ranks,
  /// within the tolerance.
  bool used_aggregation = false;
  /// A point of the closed region that `solvability` speaks of, unless that is the whole box.
  std::optional<std::array<double, 3>> closed_region{};
};

}  // namespace halostep::obstacle
