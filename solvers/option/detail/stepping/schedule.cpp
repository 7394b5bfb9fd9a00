#include <halostep/solvers/option/detail/stepping/schedule.hpp>

#include <map>
#include <utility>

#include <halostep/solvers/option/detail/stepping/stencil.hpp>

namespace halostep::option {
namespace {

/// A new stage begins at an event where the factors' deviation has fallen to this share of the last
/// stage's, for one, two and three assets.
constexpr std::array<double, 3> zoom_ratios{1.0 / 8, 1.0 / 4, 1.0 / 4};
/// Where it has fallen even below this share, differences on a finer lattice would be only
/// rounding.
constexpr double min_zoom_ratio = 1e-4;
/// In cells. The weights of a usual step are positive up to a mean of 0.8.
constexpr double max_step_drift = 0.5;
/// While the volatility is low, a step is still at most this many times as long as the mean.
constexpr double max_step_stretch = 2;

/// In cells squared. A date that follows the last with less variance between them adds only a faint
/// kink, and averaging that again and again would do more harm than good.
constexpr double min_averaged_variance = 1;

std::vector<Period> periods_of(const BlackScholesTransform& model) {
  const Problem& problem = model.problem();
  std::map<double, Period, std::greater<>> events;
  events[problem.maturity].is_exercise_date = true;
  for (const auto& drop : model.drops()) events[drop.time].dividend = drop.amount;
  const double slack = time_resolution * problem.maturity;
  for (const double date : problem.dates) {
    const auto near = events.lower_bound(date + slack);
    const bool is_known = near != events.end() && near->first > date - slack;
    events[is_known ? near->first : date].is_exercise_date = true;
  }
  std::vector<Period> periods;
  for (auto& [time, period] : events) {
    if (!periods.empty()) periods.back().end = time;
    period.start = time;
    periods.push_back(period);
  }
  return periods;
}

/// The steps that an interval needs, which is not a whole number.
double steps_needed(const BlackScholesTransform& model, const Lattice& lattice, double horizon,
                    double from, double to) {
  const Increment increment = model.increment(from, to);
  const double variance_of_step = step_variance * lattice.spacing * lattice.spacing;
  double steps = lattice.deviation * lattice.deviation / variance_of_step * (to - from) /
                 (max_step_stretch * horizon);
  for (int axis = 0; axis < lattice.axes; ++axis) {
    const double drift = lattice.is_moving ? 0 : std::abs(increment.drift[axis]);
    steps = std::max({steps, increment.covariance[axis][axis] / variance_of_step,
                      drift / (max_step_drift * lattice.spacing)});
  }
  return steps;
}

/// Divides a period into steps of equal variance.
void choose_steps(const BlackScholesTransform& model, const Lattice& lattice, double horizon,
                  Period& period) {
  const std::vector<double> knots = model.terms().knots(period.end, period.start);
  std::vector<double> clock{0};  // the steps from the end of the period to each knot
  for (std::size_t i = 1; i < knots.size(); ++i)
    clock.push_back(clock.back() + steps_needed(model, lattice, horizon, knots[i - 1], knots[i]));
  constexpr double rounding = 1e-6;
  period.steps = std::max(static_cast<int>(std::ceil(clock.back() - rounding)), 1);
  if (model.terms().is_constant()) return;
  std::size_t knot = knots.size() - 2;
  for (int left = period.steps - 1; left > 0; --left) {
    const double reading = clock.back() * left / period.steps;
    while (clock[knot] > reading) --knot;
    period.times.push_back(std::lerp(knots[knot], knots[knot + 1],
                                     (reading - clock[knot]) / (clock[knot + 1] - clock[knot])));
  }
}

}  // namespace

std::int64_t total_steps(std::span<const Stage> stages) {
  std::int64_t sum = 0;
  for (const Stage& stage : stages) {
    for (const Period& period : stage.periods) sum += period.steps;
  }
  return sum;
}

std::vector<Stage> plan_stages(const BlackScholesTransform& model, double refinement, int level,
                               bool may_zoom) {
  std::vector<Stage> stages;
  const auto begins_stage = [&](const Period& period) {
    if (stages.empty()) return true;
    const double deviation = model.deviation(period.start);
    return may_zoom && deviation > min_zoom_ratio * stages.front().lattice.deviation &&
           deviation < zoom_ratios[model.assets() - 1] * stages.back().lattice.deviation;
  };
  double variance_at_last_date = std::numeric_limits<double>::infinity();
  for (Period& period : periods_of(model)) {
    if (begins_stage(period))
      stages.push_back({Lattice(model, period.start, refinement, level), {}});
    Stage& stage = stages.back();
    if (period.is_exercise_date) {
      const double variance = std::pow(model.deviation(period.start), 2);
      const double since_last = std::exchange(variance_at_last_date, variance) - variance;
      period.is_faint = since_last < min_averaged_variance * std::pow(stage.lattice.spacing, 2);
    }
    stage.periods.push_back(std::move(period));
    choose_steps(model, stage.lattice, stage.periods.front().start, stage.periods.back());
  }
  return stages;
}

}  // namespace halostep::option
