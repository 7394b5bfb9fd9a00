#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/option/problem.hpp>

namespace halostep::option {

/// Derivatives of the price besides the deltas, or the estimates of their errors.
struct Greeks {
  /// The second derivatives with respect to the spots: a symmetric matrix, row by row.
  std::vector<double> gamma;
  /// For each asset, the derivative with respect to its volatility, shifted equally at all times.
  std::vector<double> vega;
  double theta = 0;  ///< The derivative with respect to calendar time, per year.
  double rho = 0;    ///< The derivative with respect to the rate, shifted equally at all times.
};

/// The prices of a single asset at which it becomes best to exercise, at one time. Each is NaN if
/// there is no such price on the grid. Of several, it is the nearest to the spot.
struct BoundaryPoint {
  double time = 0;   ///< In years from today.
  double below = 0;  ///< Exercise is best just below this price, as for a put.
  double above = 0;  ///< Exercise is best just above this price, as for a call.
};

/// How a run has gone so far. The price, its derivatives and their estimates are set when it
/// finishes, and are the same on every rank.
struct Result {
  bool finished = false;       ///< Whether the run has ended.
  bool converged = true;       ///< Always true, since no time step needs an iteration.
  double fraction_done = 0;    ///< The share of the work that is done.
  double price = 0;            ///< Today's price.
  double error_estimate = 0;   ///< An estimate of its error, which is usually much less.
  std::vector<double> deltas;  ///< The derivative of the price with respect to each asset's spot.
  double seconds = 0;          ///< The wall-clock time since construction began, on this rank.
  /// The finest grid. Its coordinates are independent Brownian factors, which are 0 at the spot.
  Grid grid;
  std::int64_t steps = 0;  ///< The number of time steps on the finest grid.

  std::vector<double> delta_error_estimates{};  ///< One for each of the deltas.
  Greeks greeks{};                              ///< Empty unless Options::greeks is set.
  Greeks greek_error_estimates{};               ///< One for each of those.
  /// Whether the price and its estimate are both negligible beside the amounts in the contract. The
  /// ratio of the two then means nothing.
  bool is_worthless = false;
  /// From a Solver, for one asset that can be exercised early: the boundary in order of time.
  std::vector<BoundaryPoint> exercise_boundary{};
};

/// Prices an option on the ranks of a communicator, a bounded piece of work at a time:
///
///     Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///     while (!solver.finished()) solver.advance();
///
/// Construction, advance() and destruction are collective. The other functions are local. One asset
/// is so little work that every rank prices it on one CPU thread, whatever the device.
class Solver {
 public:
  /// Chooses the grids and the time steps. Throws a CollectiveError on all ranks if a number is out
  /// of its range, or if the grids do not fit in memory.
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {});
  /// Takes over another solver's run. Its readers stay valid.
  Solver(Solver&&) noexcept;
  /// Ends this solver's run, which is collective, and takes over another's.
  Solver& operator=(Solver&&) noexcept;
  /// Frees the solver's memory. Collective.
  ~Solver();

  /// Does a few time steps on one grid. It does nothing once the run has finished.
  void advance();
  /// True once the result has its price.
  [[nodiscard]] bool finished() const { return result().finished; }
  /// The run's progress, and at its end the price.
  [[nodiscard]] const Result& result() const;

  /// The nodes of Result::grid that this rank holds. Once the run has finished, the readers below
  /// give today's values on any box of these nodes, for as long as the solver lives.
  [[nodiscard]] Box owned() const;
  /// The price of an asset, counted from 0, at each node. Throws an Error if there is no such
  /// asset.
  [[nodiscard]] BoxReader<double> asset_price(int asset) const;
  /// The value of the option.
  [[nodiscard]] BoxReader<double> value() const;
  /// What exercising today would pay.
  [[nodiscard]] BoxReader<double> payoff() const;
  /// 1 where the payoff is positive and at least the value of holding the option, and otherwise 0.
  /// It is 0 everywhere for a European option.
  [[nodiscard]] BoxReader<std::int8_t> exercise() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

/// Prices an option in this process alone, with the same price and Greeks as a Solver. It makes no
/// MPI call, so threads can price contracts side by side, each on Device::cpu(1). Throws an Error
/// if a number is out of its range, or if the grids do not fit in memory.
Result price_locally(const Device& device, const Problem& problem, const Options& options = {});

/// What implied_volatility() finds.
struct ImpliedVolatility {
  double volatility = 0;      ///< A constant volatility at which the option has the given price.
  double error_estimate = 0;  ///< The change of volatility that makes up for the price's estimate.
};

/// Finds the volatility of the problem's one asset from the option's price. If Asset::volatility is
/// positive, the search starts there. Like price_locally(), it makes no MPI call. Throws an input
/// error if no volatility gives that price, or if the price does not determine the volatility.
ImpliedVolatility implied_volatility(const Problem& problem, double market_price,
                                     const Options& options = {});

}  // namespace halostep::option
