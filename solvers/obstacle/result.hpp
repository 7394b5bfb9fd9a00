#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <halostep/solvers/obstacle/problem.hpp>

namespace halostep::obstacle {

enum class Status : std::uint8_t { running, converged, iteration_limit, stalled, diverged };

/// A finished time step, or the steady solve.
struct StepRecord {
  double time;
  std::int64_t iterations;
  double residual;
  double seconds;
};

/// The residual at one convergence check. Iterations and seconds count from the start of the run.
struct HistoryRecord {
  std::int64_t iteration;
  double seconds;
  double residual;
};

struct ErrorNorms {
  double max;
  double l2;  ///< sqrt(hx hy hz sum(e^2))
};

/// How a run has gone so far. Apart from the clock readings of an unfinished step, and those in the
/// history, it is the same on every rank.
struct Result {
  Status status = Status::running;
  /// Sweeps, multigrid's cycles or PETSc's Newton steps over all steps, on the rank that did most.
  std::int64_t iterations = 0;
  /// The largest relative residual that a step ended with.
  double residual = 0;
  /// The time that the solution belongs to.
  double time = 0;
  double seconds = 0;
  /// The most that one rank has waited for the others.
  double wait_seconds = 0;
  std::vector<std::int64_t> iterations_per_rank;
  std::vector<StepRecord> steps;
  /// Thinned evenly to 100,000 rows at most. The last row is the latest check.
  std::vector<HistoryRecord> history;
  /// Set at the end, if the problem has an exact solution.
  std::optional<ErrorNorms> error;
  /// Whether multigrid's cycles stalled, so that it went on with more sweeps in each.
  bool fell_back = false;

  // What the open choices became.
  Method method = Method::automatic;
  Exchange exchange = Exchange::synchronous;
  double relaxation = 1;
  Index3 process_grid;
  std::string halo_routes;
};

}  // namespace halostep::obstacle
