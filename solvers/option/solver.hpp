#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/option/problem.hpp>

namespace halostep::option {

/// The price and the deltas are set at the end, and are the same on every rank.
struct Result {
  bool finished = false;
  bool converged = true;  ///< whether every time step did
  double fraction_done = 0;
  double price = 0;
  double error_estimate = 0;
  std::vector<double> deltas;  ///< the price's derivative by each spot
  double seconds = 0;
  /// The finest grid, in independent factors that are zero at the spot, and its time steps.
  Grid grid;
  std::int64_t steps = 0;
};

/// Prices an option on the ranks of a communicator:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///   while (!solver.finished()) solver.advance();
///
/// Construction, advance and destruction are collective. Bad data throws a CollectiveError.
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

  /// The nodes that this rank holds. Once the solver has finished, the readers give today's values.
  [[nodiscard]] Box owned() const;
  [[nodiscard]] BoxReader<double> asset_price(int asset) const;
  [[nodiscard]] BoxReader<double> value() const;
  [[nodiscard]] BoxReader<double> payoff() const;
  /// 1 where the payoff is worth at least as much as holding on, unless the option is European.
  [[nodiscard]] BoxReader<std::int8_t> exercise() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::option
