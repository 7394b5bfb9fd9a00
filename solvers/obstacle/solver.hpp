#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/obstacle/problem.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

/// Solves an obstacle problem on the ranks of a communicator, a bounded piece of work at a time:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///   while (!solver.finished()) solver.advance();
///
/// Construction, advance and destruction are collective. Bad data throws a CollectiveError.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {}, const State& from = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Sweeps on. It returns at the end of each time step, and at least at each convergence check.
  void advance();
  /// The state that another solver can go on from, even in the middle of a step; this one can go on
  /// too. Its options and the number of steps may differ. Collective.
  [[nodiscard]] State pause();
  /// True after the last step, or the first that does not converge.
  [[nodiscard]] bool finished() const { return result().status != Status::running; }
  [[nodiscard]] const Result& result() const;

  /// The nodes that this rank holds. The readers give their present values while the solver lives.
  [[nodiscard]] Box owned() const;
  [[nodiscard]] BoxReader<double> solution() const;
  [[nodiscard]] BoxReader<double> obstacle() const;
  [[nodiscard]] BoxReader<double> upper_obstacle() const;
  /// -1 where the solution rests on the obstacle, 1 where it touches the upper one, and 0 where it
  /// is free or given by the boundary.
  [[nodiscard]] BoxReader<std::int8_t> contact() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::obstacle
