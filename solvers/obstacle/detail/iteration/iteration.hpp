#pragma once

#include <memory>
#include <optional>

#include <halostep/solvers/obstacle/detail/iteration/convergence_monitor.hpp>

namespace halostep::obstacle {

namespace aggregation {
class Multigrid;
}
namespace multigrid {
class Hierarchy;
}

/// The options of an iteration, with nothing left open.
struct IterationSettings {
  Method method;
  double relaxation;
  std::int64_t limit;  ///< the most iterations in one step

  /// The pass that does as much as possible of `remaining` sweeps.
  [[nodiscard]] Pass pass_for(std::int64_t remaining) const {
    if (method == Method::red_black) return Pass::red_black_sweep;
    return remaining > 1 ? Pass::two_jacobi_sweeps : Pass::one_jacobi_sweep;
  }
};

/// About a second's work, so that a caller can show progress or pause even on a huge grid. The
/// rates are orders of magnitude and not measurements, so that all ranks get the same even number.
inline std::int64_t sweeps_per_second(const FineGrid& fine_grid) {
  const std::int64_t nodes_per_second =
      fine_grid.device().is_gpu() ? 100'000'000'000 : 1'000'000'000;
  const std::int64_t nodes_per_rank = fine_grid.block().shape.product() / fine_grid.comm().size();
  const int cost = fine_grid.varying_operator() != nullptr ? 2 : 1;
  return 2 * std::max<std::int64_t>(nodes_per_second / cost / nodes_per_rank / 2, 1);
}

/// Where a step stands. It is the same on all ranks.
struct IterationStatus {
  Status status = Status::running;
  std::int64_t iterations = 0;  ///< in this step, on the rank that did most
  std::optional<Norms> norms;   ///< if they have just been measured; exact when the step has ended
};

/// A method that solves one step's problem on the fine grid. Its calls are collective.
class Iteration {
 public:
  Iteration() = default;
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  virtual ~Iteration() = default;

  /// Starts a step, whose iterate has the norms `initial`. If the step is resumed, `done` of its
  /// iterations were made before the pause. The iterate's halo is up to date when a step begins,
  /// and again when it ends.
  virtual void begin(const ConvergenceMonitor& monitor, const Norms& initial,
                     std::int64_t done) = 0;
  /// Takes up the step that the last `advance` ended, under a monitor that demands more.
  virtual void go_on(const ConvergenceMonitor& monitor, const Norms& norms, std::int64_t done) {
    begin(monitor, norms, done);
  }
  /// Does a bounded amount of work.
  virtual IterationStatus advance() = 0;
  /// Saves or restores all that decides the next iterates, apart from the iterate itself. In the
  /// middle of a step, it is restored after `begin`.
  virtual void serialize(const StateArchive& /*archive*/) {}
  /// The method's coarse levels, if it has any. Others may use them between its calls.
  virtual multigrid::Hierarchy* hierarchy() { return nullptr; }
  virtual aggregation::Multigrid* aggregation_multigrid() { return nullptr; }

  // This rank's figures, since this object was made.
  [[nodiscard]] virtual std::int64_t own_iterations() const = 0;
  [[nodiscard]] virtual double wait_seconds() const = 0;
  [[nodiscard]] virtual std::string halo_routes() const = 0;
  [[nodiscard]] virtual bool fell_back() const { return false; }
  [[nodiscard]] virtual bool used_aggregation() const { return false; }
};

/// Every rank does the same sweeps, and the result is that of a single rank.
std::unique_ptr<Iteration> synchronous_iteration(FineGrid& fine_grid,
                                                 const IterationSettings& settings);
/// Each rank sweeps at its own pace, with the newest halos that it has.
std::unique_ptr<Iteration> asynchronous_iteration(FineGrid& fine_grid,
                                                  const IterationSettings& settings);
/// Each iteration is a cycle. The fine grid's halo must reach round corners.
std::unique_ptr<Iteration> multigrid_iteration(const Problem& problem, FineGrid& fine_grid,
                                               const IterationSettings& settings);
/// The two kinds of multigrid that it chooses between.
std::unique_ptr<Iteration> geometric_iteration(const Problem& problem, FineGrid& fine_grid,
                                               const IterationSettings& settings);
std::unique_ptr<Iteration> aggregation_iteration(const Problem& problem, FineGrid& fine_grid,
                                                 const IterationSettings& settings);
/// Each iteration is a Newton step of PETSc's, on the CPU. Throws in a build without it.
std::unique_ptr<Iteration> petsc_iteration(const Problem& problem, FineGrid& fine_grid,
                                           const IterationSettings& settings,
                                           const std::string& options);
/// What that gives for a VaryingOperator.
std::unique_ptr<Iteration> petsc_matrix_iteration(FineGrid& fine_grid,
                                                  const IterationSettings& settings,
                                                  const std::string& options);

}  // namespace halostep::obstacle
