#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/state.hpp>
#include <halostep/solvers/tissue/problem.hpp>

namespace halostep::tissue {

struct Census {
  std::int64_t step = 0;
  std::vector<std::int64_t> cells;  ///< of each type

  [[nodiscard]] std::int64_t total() const;
};

/// How a run has gone so far. It is the same on every rank.
struct Result {
  bool finished = false;
  double seconds = 0;
  /// From the start to the present step, thinned to 100,000.
  std::vector<Census> history;
};

/// Grows a tissue on the ranks of a communicator, one step at a time:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///   while (!solver.finished()) solver.advance();
///
/// Construction, advance and destruction are collective. Bad data throws a CollectiveError, and so
/// does a step in which a formula gives no number.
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

  /// The sites that this rank can read, while the solver lives.
  [[nodiscard]] Box owned() const;
  /// 0 where empty, and else the type's place in the problem, counted from 1.
  [[nodiscard]] BoxReader<std::uint8_t> cell_types() const;
  /// What the cells felt of a signal in the last step.
  [[nodiscard]] BoxReader<double> levels(int signal) const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::tissue
