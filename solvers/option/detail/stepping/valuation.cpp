#include <halostep/solvers/option/detail/stepping/valuation.hpp>

namespace halostep::option {
namespace {

/// The nodes times the steps of one advance. A CPU core takes about 10 ms over them.
constexpr double work_per_advance = 1 << 24;
/// After an event the exercise boundary moves like the square root of the time. It is recorded at
/// even intervals of that root, and this often over a whole stage.
constexpr double records_per_stage = 200;

double node_count(const Stage& stage) {
  return static_cast<double>(stage.lattice.grid.shape.product());
}

}  // namespace

Valuation::Valuation(const Setup& setup, std::span<const Stage> stages, const Shift& shift,
                     ExerciseBoundary* boundary)
    : setup_(&setup), stages_(stages), shift_(shift), boundary_(boundary) {}

// An exercise date that is also an ex-dividend date sees the price without the dividend. An
// American option can also be exercised just before it.
void Valuation::begin_period(const Period& period) {
  if (period_ == 0) {
    auto grid = std::make_unique<ValueGrid>(*setup_, stages_.front().lattice, period.start);
    if (grid_) grid->zoom_from(*grid_);
    grid_ = std::move(grid);
  }
  const auto exercise = [&] {
    if (boundary_ != nullptr) {
      grid_->settle();
      boundary_->record_choice(*grid_);
    }
    grid_->exercise(!period.is_faint || setup_->payoff.may_have_peaks);
  };
  if (period.is_exercise_date) exercise();
  if (period.dividend > 0) {
    grid_->undo_dividend(period.dividend);
    if (setup_->model.is_american()) exercise();
  }
  next_record_ = 2;  // the first step is shortened by the averaging
}

int Valuation::run_length(const Period& period) const {
  if (!setup_->model.terms().is_constant()) return 1;
  // With a moving lattice, an American option's payoff is sampled at each step.
  constexpr double cost_of_sampling = 16;
  const bool samples = setup_->model.is_american() && grid_->lattice().is_moving;
  const double steps =
      work_per_advance / (node_count(stages_.front()) * (samples ? cost_of_sampling : 1));
  return static_cast<int>(std::clamp(steps, 1.0, 1.0 * (period.steps - step_)));
}

double Valuation::advance() {
  const Stage& stage = stages_.front();
  const Period& period = stage.periods[period_];
  if (step_ == 0) begin_period(period);
  const bool records = boundary_ != nullptr && setup_->model.is_american();
  int count = run_length(period);
  if (records) count = std::min(count, next_record_ - step_);
  step_ += count;
  grid_->step_back(period.time(step_), count, shift_);
  if (records && (step_ == next_record_ || step_ == period.steps)) {
    boundary_->record_premium(*grid_);
    const double root = std::sqrt(static_cast<double>(step_ * total_steps({&stage, 1})));
    next_record_ = step_ + static_cast<int>(std::ceil(2 * root / records_per_stage));
  }
  if (step_ == period.steps) end_period();
  return count * node_count(stage);
}

void Valuation::end_period() {
  step_ = 0;
  if (++period_ < stages_.front().periods.size()) return;
  period_ = 0;
  stages_ = stages_.subspan(1);
  if (finished()) grid_->settle();
}

}  // namespace halostep::option
