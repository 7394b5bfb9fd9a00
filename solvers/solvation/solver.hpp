#pragma once

#include <memory>
#include <span>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/solvation/problem.hpp>

namespace halostep::solvation {

/// The progress and the outcome of a run. Once the run has finished, it is the same on every rank.
struct Result {
  bool finished = false;   ///< Whether the values are complete and can be read.
  bool converged = false;  ///< Whether both the sums and the equations have met the tolerance.
  /// The work, in kJ/mol, of bringing the molecule into the solvent from a medium without salt that
  /// has the solute's permittivity.
  double solvation_energy = 0;
  /// The root mean square of the potential, in kT/e, where the ions come closest to the atoms. The
  /// linearised equation assumes that it is not much above 1.
  double ion_surface_potential = 0;
  /// The index of the charged atom that is nearest to the surface, if it is less than a spacing and
  /// less than 0.5 angstroms below it. The grid cannot resolve its part of the energy.
  std::optional<std::int64_t> shallow_atom{};
  std::int64_t points_beyond_grid = 0;  ///< On all ranks; see Solver::point_values.

  std::int64_t iterations = 0;  ///< The multigrid cycles so far.
  double residual = 1;          ///< The relative residual of the equations.
  /// The larger of the relative errors of the two sums over the charges, measured on samples.
  double sum_error = 0;
  Precision precision = Precision::float64;  ///< Of those sums.
  double seconds = 0;                        ///< The wall-clock time, including the set-up.
  Index3 process_grid;                       ///< The number of ranks along each axis.
};

/// What is known of a point.
struct PointValues {
  double potential = 0;    ///< In kT/e.
  Vector3 field{};         ///< In kT/e per angstrom.
  bool is_solute = false;  ///< Whether the point lies within the molecule's surface.
};

/// Solves a problem on the ranks of a communicator, a bounded piece of work at a time:
///
///     Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///     while (!solver.finished()) solver.advance();
///
/// Construction, advance() and destruction are collective. The other functions are local. At a node
/// or a point that lies exactly on an atom, the values leave out that atom's own Coulomb term.
class Solver {
 public:
  /// Checks the problem, splits the grid over the ranks and finds the molecule's surface. The
  /// solver keeps no reference to `problem`. Invalid data or a lack of memory throws a
  /// CollectiveError on every rank.
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {});
  /// Takes over another solver's run. Its readers stay valid.
  Solver(Solver&&) noexcept;
  /// Ends this solver's run, which is collective, and takes over another's.
  Solver& operator=(Solver&&) noexcept;
  /// Frees the solver's memory. Collective.
  ~Solver();

  /// Does a piece of a sum or a few multigrid cycles, or nothing once the run has finished.
  void advance();
  /// Whether the run has ended. Result::converged says whether it met the tolerance.
  [[nodiscard]] bool finished() const { return result().finished; }
  /// The progress so far, or the outcome.
  [[nodiscard]] const Result& result() const;

  /// The nodes that this rank holds. Once the run has finished, the three readers give the values
  /// of any box of these nodes, for as long as the solver lives. Otherwise they throw an Error.
  [[nodiscard]] Box owned() const;
  /// The potential, in kT/e.
  [[nodiscard]] BoxReader<double> potential() const;
  /// Minus its gradient, with three values per node.
  [[nodiscard]] BoxReader<double> field() const;
  /// 1 within the molecule's surface, and 0 in the solvent.
  [[nodiscard]] BoxReader<std::int8_t> solute() const;
  /// The values at this rank's Problem::points, or none before the run has finished. A point beyond
  /// the grid gets the same Debye-Hückel approximation as the grid's faces.
  [[nodiscard]] std::span<const PointValues> point_values() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::solvation
