#pragma once

#include <array>
#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/automaton/problem.hpp>

namespace halostep::automaton {

/// A box of cells whose coordinates may be of any size. Unlike a Box, it includes both its ends.
struct Region {
  /// The lowest x, y and z.
  std::array<BigInteger, 3> first;
  /// The highest x, y and z.
  std::array<BigInteger, 3> last;

  /// The region with the same cells as `box`.
  static Region of(const Box& box);
  /// The number of cells along axis 0, 1 or 2.
  [[nodiscard]] BigInteger side(int axis) const { return last[axis] - first[axis] + 1; }
  /// Whether two regions have the same ends.
  friend bool operator==(const Region&, const Region&) = default;
};

/// Read access to the cells of a region, in coordinates in which its first cell is (0, 0, 0).
struct Window {
  /// The number of cells on each axis of the whole region.
  Index3 shape;
  /// The part that this rank can read, which may be empty. The ranks' parts tile the region.
  Box owned;
  /// Reads the states of any box within `owned`. It is valid until the solver next advances.
  BoxReader<std::uint8_t> states;
};

/// One row of a run's history. Numbers above 2^53 are rounded.
struct Census {
  /// The generation.
  double generation;
  /// The number of cells that were not at rest in it.
  double population;
};

/// How a run has gone so far. It is the same on every rank.
struct Result {
  /// Whether the last generation has been reached.
  bool finished = false;
  /// The present generation, which starts at Problem::first_generation.
  BigInteger generation;
  /// The exact number of cells that are not at rest.
  BigInteger population;
  /// The wall-clock time spent in Solver::advance, including that of the runs that were resumed.
  double seconds = 0;
  /// A row for each generation of Method::grid, or for each leap of HashLife, from the start to the
  /// present. A longer history is thinned evenly to at most 100,000 rows.
  std::vector<Census> history;
  /// The largest size of HashLife's tables since this solver was made, in bytes; 0 for the grid.
  std::int64_t peak_table_bytes = 0;
  /// How often those tables were full, so that HashLife collected garbage; 0 for the grid.
  std::int64_t collections = 0;
};

/// Runs a cellular automaton on the ranks of a communicator.
///
///     Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///     while (!solver.finished()) solver.advance();
///
/// Every rank must pass the same problem and options.
class Solver {
 public:
  /// Sets up the initial states, or continues `from` a state that pause() gave for the same problem
  /// and method. The other options, the number of steps, the ranks and the device may differ from
  /// the paused run's. HashLife ignores `device`. Collective.
  /// @throws CollectiveError if the input is invalid, or does not fit in memory.
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {}, const State& from = {});
  /// Takes over another solver's run.
  Solver(Solver&&) noexcept;
  /// Ends this run, which is collective, and takes over another.
  Solver& operator=(Solver&&) noexcept;
  /// Collective.
  ~Solver();

  /// Does a bounded amount of work, or nothing if the run has finished. The grid gains up to 256
  /// generations. HashLife gains a power of two, or none if its leap needs another call.
  /// Collective.
  /// @throws CollectiveError if Options::table_bytes is too small for HashLife to go on.
  void advance();
  /// The state from which another solver can continue. It reads this solver's memory, so save it
  /// before the next advance(); this solver can then continue too. Collective.
  [[nodiscard]] State pause();
  /// Whether the last generation has been reached.
  [[nodiscard]] bool finished() const { return result().finished; }
  /// The figures of the run so far.
  [[nodiscard]] const Result& result() const;

  /// The smallest region that holds all cells that are not at rest, or nothing if there are none.
  /// Collective.
  [[nodiscard]] std::optional<Region> bounds() const;
  /// A populated region that is small enough to read, or nothing if all cells are at rest. For the
  /// grid it is bounds(). For HashLife it has up to 256 cells a side. Collective.
  [[nodiscard]] std::optional<Region> sample() const;
  /// Gives read access to the present states of a region. Not collective.
  /// @throws Error if a side is empty or longer than a million cells, or if the region crosses an
  /// edge.
  [[nodiscard]] Window window(const Region& region) const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

/// The cells that a Solver of this problem will ask this rank's reader for, if the start is a
/// reader. Collective, and throws as the Solver does for an invalid problem.
Box input_box(MPI_Comm communicator, const Problem& problem, const Options& options = {});

}  // namespace halostep::automaton
