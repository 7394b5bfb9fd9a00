#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/field/problem.hpp>

namespace halostep::field {

/// How a run has gone. Once it has finished, this is the same on every rank.
struct Result {
  bool finished = false;
  /// False if the tolerance was missed, or if a value is not finite.
  bool converged = false;
  double fraction_done = 0;
  /// The worse output's error on a sample of targets, against their direct sums in double
  /// precision.
  double relative_error_estimate = 0;
  /// Interactions computed by all ranks.
  double pairs = 0;
  double seconds = 0;

  // What the open choices became.
  Method method = Method::automatic;
  double tolerance = 0;
  int degree = 0;  ///< of the fast method's polynomials
  Index3 process_grid;
};

/// Computes a field on the ranks of a communicator, a bounded piece of work at a time:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///   while (!solver.finished()) solver.advance();
///
/// Construction and advance are collective. Bad data throws a CollectiveError.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  void advance();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

  /// The targets that this rank holds. A list of n points counts as a grid of shape (n, 1, 1).
  [[nodiscard]] Box owned() const;
  /// The potential or the concentration. Readers work from the end of the run, while the solver
  /// lives.
  [[nodiscard]] BoxReader<double> scalar() const;
  /// The field or the gradient: three values for each target.
  [[nodiscard]] BoxReader<double> vector() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::field
