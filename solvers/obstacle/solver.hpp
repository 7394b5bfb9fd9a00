#pragma once

#include <memory>
#include <string>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/obstacle/problem.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

/// Solves an obstacle problem on the ranks of a communicator, a bounded piece of work at a time:
///
///     Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///     while (!solver.finished()) solver.advance();
///
/// Construction, advance(), pause() and destruction are collective. The other functions are local.
/// A failure to converge throws nothing; it shows in Result::status.
class Solver {
 public:
  /// Splits the grid over the ranks, and loads and checks the data of the first step. If `from` is
  /// not empty, the run continues from that state, which pause() gave for the same problem.
  ///
  /// Throws a CollectiveError on all ranks if the problem, the options or the state is invalid, or
  /// if the grid does not fit in memory.
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {}, const State& from = {});
  /// Takes over another solver's run. Its readers stay valid.
  Solver(Solver&&) noexcept;
  /// Ends this solver's run, which is collective, and takes over another's.
  Solver& operator=(Solver&&) noexcept;
  /// Frees the solver's memory. Collective.
  ~Solver();

  /// Iterates until the next convergence check at the latest, and never beyond the end of a time
  /// step. It does nothing once the run has finished. Throws a CollectiveError on all ranks if data
  /// that depends on time becomes invalid.
  void advance();
  /// The state from which another solver can continue, even in the middle of a step. That solver
  /// may have other ranks, other options and more steps. This one can continue too, but the state
  /// reads this solver's memory, so save it before the next call of `advance`. Collective.
  [[nodiscard]] State pause();
  /// True after the last step, or after the first that does not converge.
  [[nodiscard]] bool finished() const { return result().status != Status::running; }
  /// The run's status and figures so far.
  [[nodiscard]] const Result& result() const;

  /// The nodes that this rank holds. The readers below give the present values of any box of these
  /// nodes, for as long as the solver lives, and throw an Error for any other box.
  [[nodiscard]] Box owned() const;
  /// u, with its boundary values. It is NaN outside the domain.
  [[nodiscard]] BoxReader<double> solution() const;
  /// The lower obstacle at Result::time.
  [[nodiscard]] BoxReader<double> obstacle() const;
  /// The upper obstacle at Result::time.
  [[nodiscard]] BoxReader<double> upper_obstacle() const;
  /// -1 where the solution rests on the obstacle, 1 where it touches the upper one, and 0 where it
  /// is free, given by the boundary, or outside the domain.
  [[nodiscard]] BoxReader<std::int8_t> contact() const;
  /// The Lagrange multiplier, or contact pressure: on the contact set, the left side of the
  /// inequality minus the source. It is 0 elsewhere, and before the first time step.
  [[nodiscard]] BoxReader<double> multiplier() const;
  /// 1 inside the domain, and 0 outside.
  [[nodiscard]] BoxReader<std::int8_t> inside() const;
  /// Whether a problem can have nodes outside its domain: it has a level set, or its diffusion is
  /// zero at some node or depends on time.
  [[nodiscard]] bool has_outside() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

/// The nodes that a Solver of this problem will ask this rank's readers for, and so the block of
/// grid data that the rank must hold. It calls no reader. Collective, and throws as the Solver does
/// for an invalid problem.
Box input_box(MPI_Comm communicator, const Problem& problem, const Options& options = {});

/// The version of PETSc that Method::petsc was built with, such as "3.18.5". It is empty in a build
/// without PETSc, where that method throws. It needs neither MPI nor PETSc to be started.
std::string petsc_version();

}  // namespace halostep::obstacle
