#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include <halostep/comm/halo_route.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>

namespace halostep::obstacle {

/// Implicit steps, with the data taken at the end of each.
struct TimeSteps {
  std::int64_t count = 1;
  double dt = 0;  ///< their mean length
  /// BDF2 in place of Euler, except for the first two steps, which damp a rough start.
  bool second_order = false;
  /// From 1 to 3. Step k ends after the share (k/count)^grading of the time.
  double grading = 1;
};

/// Find u >= obstacle with
///   du/dt + convection . grad(u) - diffusion laplace(u) + reaction u >= source,
/// one of the two an equality at each point, and u = boundary on the faces of the grid. Where u
/// touches an upper obstacle, the first inequality is reversed. Nothing varies along an axis that
/// has a single node.
struct Problem {
  Grid grid{};
  double diffusion = 1;
  std::array<double, 3> convection{};
  double reaction = 0;
  GridFunction obstacle = 0.0;  ///< minus infinity where there is none
  GridFunction source = 0.0;
  GridFunction boundary = 0.0;
  GridFunction initial = 0.0;  ///< u at the start time, or the first guess of a steady solve
  std::optional<GridFunction> exact{};  ///< a solution to measure the error against
  double start_time = 0;
  std::optional<TimeSteps> steps{};  ///< without them, the steady problem at the start time
  GridFunction upper_obstacle = std::numeric_limits<double>::infinity();
  /// The first and last face on each axis. Where true, du/dn = 0 stands in for the boundary values.
  std::array<std::array<bool, 2>, 3> zero_flux{};
};

enum class Method : std::uint8_t { automatic, jacobi, red_black, multigrid, petsc };
enum class Exchange : std::uint8_t { synchronous, asynchronous };

struct Options {
  Method method = Method::automatic;
  std::optional<Exchange> exchange{};  ///< synchronous unless named
  /// The factor omega of the sweeps. Without one, multigrid takes what smooths best, and
  /// Richardson 1.
  std::optional<double> relaxation{};
  double tolerance = 1e-8;
  std::optional<std::int64_t> max_iterations{};  ///< in one step
  std::optional<Index3> process_grid{};
  HaloRoute halo_route = HaloRoute::automatic;
  /// In place of 1, synchronous red-black takes the best factor for the unconstrained problem.
  bool over_relax = false;
  /// As on PETSc's command line. They override the method's own.
  std::string petsc_options{};
};

}  // namespace halostep::obstacle
