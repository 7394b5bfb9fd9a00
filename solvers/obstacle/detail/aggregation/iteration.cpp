// Aggregation multigrid as an Iteration. This file decides when a step starts from the coarse
// levels, and when the method has stalled. Its count of iterations is that of the cycles.

#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>

#include <halostep/solvers/obstacle/detail/aggregation/multigrid.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_links.hpp>

namespace halostep::obstacle {
namespace {

/// A warm start is slow if two Newton steps leave more than this share of the correction, while
/// that is still over `min_share_of_slow_start` of u.
constexpr double slow_start_factor = 0.4;
constexpr double min_share_of_slow_start = 1e-4;
/// After a slow warm start, this many time steps, the present one included, start cold.
constexpr int cold_steps_after_creeping = 8;
/// The method has stalled if this many Newton steps have not lowered the residual by a tenth. That
/// leaves time to double the cycles of a step up to their limit.
constexpr int stall_steps = 30;
constexpr double progress_share = 0.9;
/// Two are enough if the correction is only this many units in the last place of u.
constexpr double last_places = 64;

class AggregationIteration final : public Iteration {
 public:
  AggregationIteration(const Problem& problem, FineGrid& fine_grid,
                       const IterationSettings& settings)
      : fine_grid_(&fine_grid),
        shape_(problem.grid.shape),
        limit_(settings.limit),
        sweeper_(fine_grid),
        multigrid_(fine_grid, sweeper_, settings.relaxation) {
    if (fine_grid.varying_operator() == nullptr)
      fine_grid.comm().collective_try([&] { stencil_links_.emplace(problem, fine_grid); });
  }

  void begin(const ConvergenceMonitor& monitor, const Norms& initial, std::int64_t done) override {
    multigrid_.begin(stencil_links_ ? stencil_links_->load_step()
                                    : fine_grid_->varying_operator()->system(fine_grid_->rhs()));
    // Only the first step tests its guess. Later ones start from the step before.
    cold_steps_ = std::max(cold_steps_ - 1, !has_cycled_ && monitor.is_poor_guess(initial) ? 1 : 0);
    phase_ = cold_steps_ > 0 ? Phase::cold_start : Phase::warm_start;
    go_on(monitor, initial, done);
  }

  void go_on(const ConvergenceMonitor& monitor, const Norms& /*norms*/,
             std::int64_t done) override {
    monitor_ = std::make_unique<ConvergenceMonitor>(monitor);
    done_ = done;
    idle_steps_ = 0;
    best_ = std::numeric_limits<double>::infinity();
  }

  IterationStatus advance() override {
    if (phase_ == Phase::cold_start) multigrid_.start_from_coarse_levels();
    if (phase_ == Phase::cold_start || phase_ == Phase::warm_start) {
      multigrid_.smooth();
      phase_ = phase_ == Phase::cold_start ? Phase::cold : Phase::warm;
    }
    const int cycles = multigrid_.step(limit_ - done_);
    done_ += cycles;
    total_ += cycles;
    has_cycled_ = true;
    const Norms norms = fine_grid_->norms(fine_grid_->current().view());
    Status status = monitor_->assess(0, norms);
    if (status == Status::running && done_ >= limit_) status = Status::iteration_limit;
    const double size = fine_grid_->extremes().solution.magnitude();
    multigrid_.aim_for(monitor_->target(norms) / norms.residual, monitor_->tolerance() * size);
    if (status == Status::running) status = watch_progress(norms, size);
    const bool has_ended = status == Status::converged || status == Status::stalled;
    return {has_ended && multigrid_.seems_unstable() ? Status::diverged : status, done_, norms};
  }

  void serialize(const StateArchive& archive) override {
    archive.serialize("cold_steps", cold_steps_);
    archive.serialize("has_cycled", has_cycled_);
    archive.serialize("phase", phase_);
    archive.serialize("idle_steps", idle_steps_);
    archive.serialize("best", best_);
    multigrid_.serialize(archive.under("newton"), shape_);
  }

  aggregation::Multigrid* aggregation_multigrid() override { return &multigrid_; }
  [[nodiscard]] std::int64_t own_iterations() const override { return total_; }
  [[nodiscard]] double wait_seconds() const override {
    return sweeper_.wait_seconds() + multigrid_.wait_seconds();
  }
  [[nodiscard]] std::string halo_routes() const override { return sweeper_.routes(); }
  [[nodiscard]] bool used_aggregation() const override { return true; }

 private:
  /// How a step starts, or has started. Checkpoints hold the numbers of these values.
  enum class Phase : std::uint8_t { warm_start, cold_start, warm, cold };

  /// `size` is the largest |u|.
  Status watch_progress(const Norms& norms, double size) {
    const double correction = multigrid_.correction_size();
    if (phase_ == Phase::warm && correction > min_share_of_slow_start * size &&
        correction > slow_start_factor * multigrid_.correction_size(2)) {
      phase_ = Phase::cold_start;
      cold_steps_ = cold_steps_after_creeping;
      best_ = std::numeric_limits<double>::infinity();
    }
    const bool has_progressed = norms.residual < progress_share * best_;
    if (has_progressed) best_ = norms.residual;
    idle_steps_ = has_progressed ? 0 : idle_steps_ + 1;
    const bool is_rounding =
        correction <= last_places * std::numeric_limits<double>::epsilon() * size;
    return idle_steps_ < (is_rounding ? 2 : stall_steps) ? Status::running
                                                         : monitor_->status_of_stall(norms);
  }

  FineGrid* fine_grid_;
  Index3 shape_;
  std::int64_t limit_;
  Sweeper sweeper_;
  aggregation::Multigrid multigrid_;
  std::optional<StencilLinks> stencil_links_;  ///< only for constant coefficients
  std::unique_ptr<ConvergenceMonitor> monitor_;
  int cold_steps_ = 0;  ///< time steps, from this one on, that start cold
  bool has_cycled_ = false;
  std::int64_t total_ = 0;  ///< cycles of all steps
  // In this time step:
  Phase phase_ = Phase::warm_start;
  std::int64_t done_ = 0;
  int idle_steps_ = 0;
  double best_ = 0;  ///< the residual at the last progress
};

}  // namespace

std::unique_ptr<Iteration> aggregation_iteration(const Problem& problem, FineGrid& fine_grid,
                                                 const IterationSettings& settings) {
  return std::make_unique<AggregationIteration>(problem, fine_grid, settings);
}

}  // namespace halostep::obstacle
