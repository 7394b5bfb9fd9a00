#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/comm/chunk_store.hpp>
#include <halostep/solvers/spgemm/problem.hpp>

namespace halostep::spgemm {

/// How a run has gone. Once it has finished, it is the same on every rank.
struct Result {
  bool finished = false;
  double fraction_done = 0;
  int rows = 0;
  int columns = 0;
  std::int64_t products = 0;
  std::int64_t entries = 0;
  std::int64_t overlong_rows = 0;  ///< too long for the device's budget, and so summed on the host
  std::int64_t device_bytes = 0;   ///< the most that a rank has taken
  ChunkTraffic traffic{};          ///< of all ranks, with the longest stall
  double seconds = 0;              ///< with the dealing of the rows, and the sink
};

/// Multiplies sparse matrices on the ranks of a communicator:
///
///   SparseRows c;
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), {std::move(a), std::move(b)},
///                 [&](const RowBlock& block) { c.append(block); });
///   while (!solver.finished()) solver.advance();
///
/// The product's rows are dealt out by work, in rank order. Their columns are sorted, and an entry
/// that cancels stays. No bit depends on the ranks, the device or the cache. All ranks construct
/// and advance, though not equally often, and must not wait for each other in between. A bad
/// problem, or an Error of the sink's, throws a CollectiveError.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, Problem problem, Sink sink,
         const Options& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  void advance();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::spgemm
