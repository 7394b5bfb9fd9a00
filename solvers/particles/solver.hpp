#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/particles/problem.hpp>

namespace halostep::particles {

/// What the particles hold together at one time.
struct Totals {
  double time;
  double kinetic_energy;
  double potential_energy;  ///< between the particles, and in the electric field
  Vector3 momentum;
};

/// Where a few particles have been.
struct Paths {
  std::vector<std::int64_t> particles;  ///< up to 100, evenly spread through the list
  std::vector<double> times;            ///< up to 2,001, evenly spaced but for the last
  std::vector<Vector3> positions;       ///< time by time
};

/// How a run has gone so far. Apart from the clock of an unfinished run, it is the same on every
/// rank.
struct Result {
  bool finished = false;
  /// Whether the run ended early, at a value that is not finite.
  bool diverged = false;
  std::int64_t steps = 0;
  double time = 0;
  double seconds = 0;
  /// The largest change of the energy, over the largest sum of the magnitudes of its parts.
  double energy_drift = 0;
  /// The largest change of the momentum, over the largest sum of mass times speed.
  double momentum_drift = 0;
  /// At the start, at the end, and at up to 500 steps between, ten or more apart.
  std::vector<Totals> history;
  Paths paths;  ///< set at a pause, and at the end
};

/// Moves particles on the ranks of a communicator, one step at a time:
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

  void advance();
  /// The state that another solver can go on from; this one can go on too. Its options and the
  /// number of steps may differ. Collective.
  [[nodiscard]] State pause();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

  /// The particles that this rank holds, as a stretch of the x axis of a grid of shape (n, 1, 1).
  /// The readers give three values for each, while the solver lives.
  [[nodiscard]] Box owned() const;
  [[nodiscard]] BoxReader<double> positions() const;
  [[nodiscard]] BoxReader<double> velocities() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::particles
