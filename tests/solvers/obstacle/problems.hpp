#pragma once

#include <limits>

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/solvers/obstacle/solver.hpp>

#include "support/field.hpp"
#include "support/random.hpp"
#include "support/saved_state.hpp"

namespace halostep::test {

using obstacle::Exchange;
using obstacle::Method;
using obstacle::Options;
using obstacle::Problem;
using obstacle::Result;
using obstacle::Solver;
using obstacle::Status;

inline constexpr double no_obstacle = -std::numeric_limits<double>::infinity();

/// A paraboloid that the solution leaves tangentially at r = 0.6, to go on as a harmonic function.
inline Problem dome(int nodes) {
  const Formula solution("r <= 0.6 ? 1 - r^2 : 0.432/r - 0.08");
  return {.grid = {{nodes, nodes, nodes}, {-1, -1, -1}, {1, 1, 1}},
          .obstacle = Formula("1 - r^2"),
          .boundary = solution,
          .exact = solution};
}

/// An obstacle that the solution touches in many small patches. `peclet` is that of a cell along x.
inline Problem ripples(int nodes, double peclet = 0) {
  const double speed = peclet * (nodes - 1) / 2;
  return {.grid = dome(nodes).grid,
          .convection = {speed, -0.6 * speed, 0.3 * speed},
          .obstacle = Formula("0.35 - r^2 + 0.15*sin(23*x + 1)*sin(19*y + 2)*sin(29*z + 0.5)")};
}

/// A shape that can be split into these parts. Some axes have a single node, and some blocks are
/// one node thick.
inline Index3 random_shape(Random& random, Index3 parts, Index3 largest) {
  Index3 shape;
  for (int axis = 0; axis < 3; ++axis)
    shape[axis] =
        2 + parts[axis] + random.integer(0, random.integer(0, 2) == 0 ? 3 : largest[axis]);
  for (int axis = 2; axis >= 0; --axis) {
    if (parts[axis] == 1 && shape.product() > shape[axis] && random.integer(0, 5) == 0)
      shape[axis] = 1;
  }
  return shape;
}

/// Rough data, each item an array or a constant, and convection on both sides of the upwind limit.
inline Problem random_problem(Random& random, Index3 shape) {
  const auto data = [&](double low, double high) -> GridFunction {
    if (random.integer(0, 2) == 0) return random.real(low, high);
    Field<> field(Box{{}, shape});
    std::ranges::generate(field.values, [&] { return random.real(low, high); });
    return field.reader();
  };
  Problem problem{
      .grid = {shape, {-1, 0, 2}, {random.real(0, 1), random.real(1, 2), random.real(3, 4)}},
      .diffusion = random.real(0.1, 1),
      .reaction = random.real(0, 3),
      .obstacle = data(-1, 0.5),
      .source = data(-20, 20),
      .boundary = data(0.5, 1),
      .initial = data(-1, 1)};
  for (int axis = 0; axis < 3; ++axis) {
    problem.convection[axis] = random.real(-4, 4) * problem.diffusion / problem.grid.spacing(axis);
  }
  if (random.coin()) problem.steps = {1, random.real(0.01, 1)};
  if (random.coin()) return problem;
  if (random.coin()) {
    problem.boundary = data(0.5, 0.6);
    problem.upper_obstacle = data(0.6, 1);
  }
  for (auto& faces : problem.zero_flux) faces = {random.coin(), random.coin()};
  return problem;
}

inline Solver solve(MPI_Comm comm, const Device& device, const Problem& problem,
                    const Options& options = {}) {
  Solver solver(comm, device, problem, options);
  while (!solver.finished()) solver.advance();
  return solver;
}

/// Hands the work to a new solver after every advance.
inline Solver solve_in_relay(const Communicator& comm, const Device& device, const Problem& problem,
                             const Options& options) {
  Solver solver(comm.handle(), device, problem, options);
  while (!solver.finished()) {
    solver.advance();
    solver = Solver(comm.handle(), device, problem, options, saved(comm, solver.pause()));
  }
  return solver;
}

/// NaN if the result has no error, so that every comparison with it fails.
inline obstacle::ErrorNorms error_of(const Result& result) {
  constexpr double missing = std::numeric_limits<double>::quiet_NaN();
  return result.error.value_or(obstacle::ErrorNorms{missing, missing});
}

inline Field<> own_solution(const Solver& solver) { return {solver.owned(), solver.solution()}; }

inline Field<> whole_solution(const Communicator& comm, const Solver& solver, const Grid& grid) {
  const Field<> own = own_solution(solver);
  Field<> whole(grid.nodes());
  each_node(own.box, [&](Index3 node) { whole[node] = own[node]; });
  comm.sum_in_place(whole.values);
  return whole;
}

}  // namespace halostep::test
