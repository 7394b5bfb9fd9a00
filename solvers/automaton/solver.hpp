#pragma once

#include <array>
#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/automaton/problem.hpp>

namespace halostep::automaton {

/// The cells from `first` to `last` on each axis, both included.
struct Region {
  std::array<BigInteger, 3> first;
  std::array<BigInteger, 3> last;

  static Region of(const Box& box);
  [[nodiscard]] BigInteger side(int axis) const { return last[axis] - first[axis] + 1; }
  friend bool operator==(const Region&, const Region&) = default;
};

/// One rank's part of a region, whose first cell counts as (0, 0, 0).
struct Window {
  Index3 shape;
  Box owned;
  BoxReader<std::uint8_t> states;  ///< until the solver advances
};

/// Numbers above 2^53 are rounded.
struct Census {
  double generation;
  double population;
};

/// How a run has gone so far. It is the same on every rank.
struct Result {
  bool finished = false;
  BigInteger generation;
  BigInteger population;  ///< the cells that are not at rest
  double seconds = 0;
  /// The grid's generations, or HashLife's leaps, thinned to 100,000.
  std::vector<Census> history;
  // Of HashLife, since the solver was made:
  std::int64_t peak_table_bytes = 0;
  std::int64_t collections = 0;
};

/// Runs a cellular automaton on the ranks of a communicator:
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
  /// The state that another solver with the same method can go on from; this one can go on too.
  /// Its other options and the number of steps may differ. Collective.
  [[nodiscard]] State pause();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

  /// The smallest region that holds the cells that are not at rest, if there are any. Collective.
  [[nodiscard]] std::optional<Region> bounds() const;
  /// The same for the grid method. HashLife gives a populated part, of up to 256 cells a side.
  [[nodiscard]] std::optional<Region> sample() const;
  /// The region has up to a million cells a side, and lies inside the edges if there are any.
  [[nodiscard]] Window window(const Region& region) const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::automaton
