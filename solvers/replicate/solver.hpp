#pragma once

#include <memory>
#include <vector>

#include <mpi.h>

#include <halostep/core/state.hpp>
#include <halostep/solvers/replicate/model.hpp>

namespace halostep::replicate {

struct Problem {
  Model model;
  std::int64_t replications = 1000;  ///< from 2 to 100 million
  std::uint64_t seed = 1;
};

struct Options {
  double confidence = 0.95;
  Mapping mapping = Mapping::automatic;
};

/// Of the replications so far. It is the same on every rank.
struct Result {
  bool finished = false;
  std::vector<double> values;
  double mean = NAN;
  double standard_deviation = NAN;           ///< of one value
  std::array<double, 2> interval{NAN, NAN};  ///< Student's, for the model's mean
  Mapping mapping = Mapping::thread;         ///< of the first rank
  double seconds = 0;
  double trial_seconds = 0;  ///< besides
};

/// Runs independent replications of a model on the ranks of a communicator, a batch at a time:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), {Dice(), 10'000});
///   while (!solver.finished()) solver.advance();
///
/// Construction, advance and destruction are collective. Bad data throws a CollectiveError, and so
/// does a value that is not finite.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {}, const State& from = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  void advance();
  /// The state that another solver can go on from; this one can go on too. Its options and the
  /// number of replications may differ.
  [[nodiscard]] State pause();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::replicate
