#include <halostep/solvers/obstacle/detail/iteration.hpp>

#include <halostep/solvers/obstacle/detail/multigrid/hierarchy.hpp>

namespace halostep::obstacle {
namespace {

/// The finest grid's sweeps before a correction, and again after it. They cost little beside the
/// rest of a cycle, and under convection they do much of the work.
int usual_smoothing(const Problem& problem, const Level& level) {
  return multigrid::Layout::finest(problem, level.setup().blocks).is_convective() ? 4 : 3;
}

class MultigridIteration final : public Iteration {
 public:
  MultigridIteration(const Problem& problem, Level& level, const Sweeps& sweeps)
      : level_(&level),
        sweeps_(sweeps),
        usual_smoothing_(usual_smoothing(problem, level)),
        sweeper_(level),
        hierarchy_(problem, level, sweeper_) {}

  void begin(const Judge& judge, const Norms& initial) override {
    judge_ = std::make_unique<Judge>(judge);
    hierarchy_.load_data();
    starts_cold_ = total_ == 0 && judge.is_cold(initial);
    done_ = age_ = progress_at_ = 0;
    smoothing_ = usual_smoothing_;
    best_ = initial.residual;
  }

  Standing advance() override {
    if (std::exchange(starts_cold_, false)) hierarchy_.start();
    smooth();
    hierarchy_.correct();
    smooth();
    ++done_;
    ++total_;
    const Norms norms = level_->norms(level_->current().view());
    Status status = judge_->verdict(age_, norms);
    if (status == Status::running && done_ == sweeps_.limit) status = Status::iteration_limit;
    if (status == Status::running) watch(norms.residual);
    return {status, done_, norms};
  }

  [[nodiscard]] std::int64_t own_iterations() const override { return total_; }
  [[nodiscard]] double wait_seconds() const override {
    return sweeper_.wait_seconds() + hierarchy_.wait_seconds();
  }
  [[nodiscard]] std::string halo_routes() const override { return sweeper_.routes(); }
  [[nodiscard]] bool fell_back() const override { return fell_back_; }

 private:
  void smooth() {
    const double relaxation = smoothing_ > usual_smoothing_ ? 1 : sweeps_.relaxation;
    for (std::int64_t i = 0; i < smoothing_; ++i) sweeper_.pass(Pass::red_black_sweep, relaxation);
    age_ += smoothing_;
  }

  /// Plain sweeps contract every error, and a correction can enlarge one only so far. Doubling the
  /// sweeps at each stall is therefore sure to reach a cycle that converges.
  void watch(double residual) {
    constexpr int patience = 5;
    if (residual < best_ / 2) {
      best_ = residual;
      progress_at_ = done_;
    } else if (done_ == progress_at_ + patience) {
      progress_at_ = done_;
      smoothing_ *= 2;
      fell_back_ = true;
    }
  }

  Level* level_;
  Sweeps sweeps_;
  int usual_smoothing_;
  Sweeper sweeper_;
  multigrid::Hierarchy hierarchy_;
  std::unique_ptr<Judge> judge_;
  bool starts_cold_ = false;
  bool fell_back_ = false;
  std::int64_t total_ = 0;
  // In this step:
  std::int64_t done_ = 0;
  std::int64_t age_ = 0;  ///< sweeps
  std::int64_t smoothing_ = 0;
  std::int64_t progress_at_ = 0;
  double best_ = 0;
};

}  // namespace

std::unique_ptr<Iteration> multigrid_iteration(const Problem& problem, Level& level,
                                               const Sweeps& sweeps) {
  return std::make_unique<MultigridIteration>(problem, level, sweeps);
}

}  // namespace halostep::obstacle
