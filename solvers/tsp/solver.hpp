#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::tsp {

/// What ended a search.
enum class Ending : std::uint8_t {
  none,
  exhausted,  ///< there were so few tours that all were tried
  target,
  iterations,
  time,
  interrupted
};

/// A colony's best length at one moment.
struct Record {
  int colony;  ///< counted over all ranks
  std::int64_t iteration;
  double seconds;
  double length;
};

/// How a search has gone. Until it has finished, this is one rank's part, without the tour and the
/// history. Then it is the same on every rank.
struct Result {
  bool finished = false;
  Ending ending = Ending::none;
  double fraction_done = 0;
  std::vector<int> tour;        ///< each city once
  double length = 0;            ///< exact, if the distances are whole numbers
  std::int64_t iterations = 0;  ///< of the rank that did most
  std::int64_t tours_built = 0;
  double seconds = 0;
  std::vector<Record> history;  ///< colony by colony, up to about 500 for each
  Options chosen;               ///< the options, with what was left open filled in
};

/// Searches for a short tour with colonies on each rank of a communicator:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///   while (!solver.finished()) solver.advance();
///
/// Construction and destruction are collective, and all ranks advance until they have finished.
/// Bad data throws a CollectiveError.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, Problem problem, const Options& options = {},
         const State& from = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// After an interruption, all ranks may advance again, and the search then goes on.
  void advance();
  /// The state that another solver can go on from, with any options. The search must have finished,
  /// which Options::is_interrupted can bring about. Collective.
  [[nodiscard]] State pause();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;
  [[nodiscard]] const Problem& problem() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::tsp
