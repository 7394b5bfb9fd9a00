#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::tsp {

/// What ended a search.
enum class Ending : std::uint8_t {
  none,         ///< The search has not ended.
  exhausted,    ///< The problem is so small that every tour was tried. The result is optimal.
  target,       ///< A tour reached Options::target.
  iterations,   ///< Every rank has taken its iterations.
  time,         ///< Options::seconds have passed.
  interrupted,  ///< Options::is_interrupted returned true. The search can go on.
  optimal       ///< A tour met Result::lower_bound, which proves that there is no shorter one.
};

/// A colony's best length at one moment of the search.
struct Record {
  int colony;              ///< The colony's number, counted from 0 over all ranks.
  std::int64_t iteration;  ///< The iterations that its rank had taken.
  double seconds;          ///< The time since the search began, over all attempts.
  double length;           ///< The length of its best tour, to the precision of the search.
};

/// The progress and outcome of a search. Until the search has finished, it describes this rank
/// alone, and `tour` and `history` are not up to date. Then it is the same on every rank.
struct Result {
  /// Whether the search has ended or been interrupted.
  bool finished = false;
  /// Why it has finished.
  Ending ending = Ending::none;
  /// The progress towards the limit on time or iterations, from 0 to 1. It is 1 whenever `finished`
  /// is true, also after an interruption.
  double fraction_done = 0;
  /// Each city once, in visiting order. A closed tour does not repeat its first city.
  std::vector<int> tour;
  /// The length of the best tour. That of a finished search is recomputed from the problem, and is
  /// exact if the distances are integers and their sum is below 2^53. It is infinite if the tour
  /// takes a missing road.
  double length = 0;
  /// The iterations of the rank that took most.
  std::int64_t iterations = 0;
  /// The tours built by the ants of Method::mmas, or else the trials and children, summed over the
  /// ranks.
  std::int64_t tours_built = 0;
  /// The time of the search in seconds, including the set-up and earlier attempts.
  double seconds = 0;
  /// The improvements of each colony in turn, thinned to about 80 for each factor of ten in time.
  /// In a job of thousands of colonies, they are thinned further to about a million in all.
  std::vector<Record> history;
  /// The options, with the solver's choices filled in. It is set from construction on.
  Options chosen;
  /// No route is shorter: the bound of Held and Karp, rounded safely. It is infinite if every route
  /// is proved to take a missing road.
  double lower_bound = 0;
  /// The part of this attempt's time that went into the bound, in seconds. Beside a search on a
  /// GPU, most of it takes no time from the search.
  double bound_seconds = 0;

  /// `length / lower_bound - 1`: the tour is at most this much longer than the shortest.
  [[nodiscard]] double gap_bound() const {
    return length == 0 && lower_bound == 0 ? 0 : length / lower_bound - 1;
  }
};

/// Searches for a short tour, with colonies on each rank of a communicator:
///
///     Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///     while (!solver.finished()) solver.advance();
///
/// Construction and destruction are collective, and every rank must advance until it has finished.
class Solver {
 public:
  /// Checks the problem and sets up the search. A problem of very few cities, or a search of no
  /// iterations, is finished at once. Collective.
  ///
  /// @param communicator The ranks that search together.
  /// @param device This rank's GPU or CPU threads.
  /// @param problem The whole problem, the same on every rank.
  /// @param options The method and the limits.
  /// @param from A state from pause() for the same problem, or empty for a new search.
  /// @throws CollectiveError on every rank if the problem or an option is invalid, if no tour can
  ///     contain the fixed edges, or if the search would not fit into memory.
  Solver(MPI_Comm communicator, const Device& device, Problem problem, const Options& options = {},
         const State& from = {});
  /// Takes over a search. The other solver may then only be assigned to or destroyed.
  Solver(Solver&&) noexcept;
  /// Destroys this solver's search, which is collective, and takes over another.
  Solver& operator=(Solver&&) noexcept;
  /// Collective.
  ~Solver();

  /// Takes an iteration, or on a GPU a batch of short ones, and exchanges news with the other
  /// ranks. Without Options::lock_step, ranks may make different numbers of calls, and wait for
  /// each other only in the last.
  ///
  /// After an interruption, all ranks may advance again, and the search then goes on. After any
  /// other ending this does nothing.
  void advance();
  /// Returns the state from which another solver can continue, with any options and any number of
  /// ranks. Collective.
  ///
  /// @throws Error unless the search has finished, which Options::is_interrupted can bring about.
  [[nodiscard]] State pause();
  /// Whether the search has ended or been interrupted.
  [[nodiscard]] bool finished() const { return result().finished; }
  /// The progress so far, or the outcome.
  [[nodiscard]] const Result& result() const;
  /// The problem that was given.
  [[nodiscard]] const Problem& problem() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::tsp
