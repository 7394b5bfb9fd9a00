// Multigrid for constant coefficients. It takes geometric cycles, and goes over to aggregation if
// those stall. If there is no memory for that, or if it stalls too, the geometric cycles go on with
// more and more sweeps.

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/multigrid.hpp>
#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_links.hpp>

namespace halostep::obstacle {
namespace {

class MultigridWithFallback final : public Iteration {
 public:
  MultigridWithFallback(const Problem& problem, FineGrid& fine_grid,
                        const IterationSettings& settings)
      : operator_(without_data(problem)),
        fine_grid_(&fine_grid),
        settings_(settings),
        geometric_(geometric_iteration(problem, fine_grid, settings)) {}

  void begin(const ConvergenceMonitor& monitor, const Norms& initial, std::int64_t done) override {
    monitor_ = std::make_unique<ConvergenceMonitor>(monitor);
    resumed_at_ = done;
    active().begin(monitor, initial, done);
  }

  void go_on(const ConvergenceMonitor& monitor, const Norms& norms, std::int64_t done) override {
    monitor_ = std::make_unique<ConvergenceMonitor>(monitor);
    active().go_on(monitor, norms, done);
  }

  IterationStatus advance() override {
    IterationStatus state = active().advance();
    if (!state.norms || !monitor_) return state;
    const Norms norms = *state.norms;
    const bool has_failed = state.status == Status::stalled || state.status == Status::diverged;
    if (stage_ == Stage::aggregation && has_failed && std::isfinite(norms.residual)) {
      stage_ = Stage::more_sweeps;
      state.status = Status::running;
      geometric_->begin(*monitor_, norms, state.iterations);
    } else if (stage_ == Stage::geometric && state.status == Status::running &&
               geometric_->fell_back()) {
      stage_ = make_aggregation() ? Stage::aggregation : Stage::more_sweeps;
      if (aggregation_) aggregation_->begin(*monitor_, norms, state.iterations);
    }
    return state;
  }

  void serialize(const StateArchive& archive) override {
    geometric_->serialize(archive);
    if (archive.restores() && !archive.has("stage")) return;  // format 1
    archive.serialize("stage", stage_);
    if (stage_ != Stage::aggregation) return;
    if (archive.restores()) resume_aggregation();
    if (aggregation_) aggregation_->serialize(archive.under("aggregation"));
  }

  multigrid::Hierarchy* hierarchy() override { return geometric_->hierarchy(); }
  [[nodiscard]] std::int64_t own_iterations() const override {
    return geometric_->own_iterations() + (aggregation_ ? aggregation_->own_iterations() : 0);
  }
  [[nodiscard]] double wait_seconds() const override {
    return geometric_->wait_seconds() + (aggregation_ ? aggregation_->wait_seconds() : 0);
  }
  [[nodiscard]] std::string halo_routes() const override { return geometric_->halo_routes(); }
  [[nodiscard]] bool fell_back() const override { return geometric_->fell_back(); }
  [[nodiscard]] bool used_aggregation() const override { return aggregation_ != nullptr; }

 private:
  /// Checkpoints hold the numbers of these values.
  enum class Stage : std::uint8_t { geometric, aggregation, more_sweeps };

  Iteration& active() { return stage_ == Stage::aggregation ? *aggregation_ : *geometric_; }

  /// An unstable problem is left to diverge: a Krylov method could find its unstable solution.
  bool make_aggregation() {
    const std::int64_t nodes = fine_grid_->layout().size();
    const Communicator& comm = fine_grid_->comm();
    const bool is_unstable = fine_grid_->row_sum() < 0 && fine_grid_->jacobi_radius() >= 1;
    if (is_unstable || comm.max(nodes) > max_stored_nodes) return false;
    // Half as much again covers coarse levels that are larger than usual.
    const double bytes = 1.5 * static_cast<double>(nodes) *
                         (StencilLinks::bytes_per_node(operator_) +
                          aggregation::Multigrid::bytes_per_node(operator_.grid.shape));
    try {
      require_memory(comm, fine_grid_->device(), bytes, "aggregation");
      aggregation_ =
          aggregation_iteration(operator_, *fine_grid_, {Method::multigrid, 1, settings_.limit});
    } catch (const CollectiveError&) {
      return false;
    }
    return true;
  }

  void resume_aggregation() {
    if (!make_aggregation()) stage_ = Stage::more_sweeps;
    if (aggregation_ && monitor_)
      aggregation_->begin(*monitor_, fine_grid_->norms(fine_grid_->current().view()), resumed_at_);
  }

  Problem operator_;
  FineGrid* fine_grid_;
  IterationSettings settings_;
  std::unique_ptr<Iteration> geometric_;
  std::unique_ptr<Iteration> aggregation_;
  std::unique_ptr<ConvergenceMonitor> monitor_;  ///< of the open step
  std::int64_t resumed_at_ = 0;                  ///< the iterations with which that step began
  Stage stage_ = Stage::geometric;
};

}  // namespace

std::unique_ptr<Iteration> multigrid_iteration(const Problem& problem, FineGrid& fine_grid,
                                               const IterationSettings& settings) {
  if (fine_grid.varying_operator() != nullptr)
    return aggregation_iteration(problem, fine_grid, settings);
  return std::make_unique<MultigridWithFallback>(problem, fine_grid, settings);
}

}  // namespace halostep::obstacle
