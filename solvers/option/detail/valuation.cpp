#include <halostep/solvers/option/detail/valuation.hpp>

#include <halostep/core/detail/copy.hpp>
#include <halostep/core/detail/sample.hpp>

namespace halostep::option {

Valuation::Valuation(const Communicator& ranks, const Device& device, const Market& market,
                     const Grid& grid, std::vector<Period> periods)
    : ranks_(ranks),
      device_(device),
      market_(&market),
      grid_(grid),
      periods_(std::move(periods)),
      solver_(begin_period(market.rounded_payoff(grid.spacing(0)))) {}

obstacle::Solver Valuation::begin_period(GridFunction initial) const {
  const auto [start, length, steps] = periods_[period_];
  const bool is_american = market_->problem().exercise == Exercise::american;
  // After a kink, the value and the exercise boundary move with the root of the time.
  constexpr double grading = 2;
  const obstacle::Problem problem{
      .grid = grid_,
      .diffusion = 0.5,
      .reaction = market_->problem().rate,
      .obstacle =
          is_american ? GridFunction(market_->gain()) : -std::numeric_limits<double>::infinity(),
      .boundary = market_->far_value(start),
      .initial = std::move(initial),
      .start_time = start,
      .steps = obstacle::TimeSteps{steps, length / steps, true, grading}};
  return {ranks_.handle(), device_, problem, {.tolerance = is_american ? 1e-6 : 1e-8}};
}

void Valuation::advance() {
  if (finished()) return;
  if (!solver_.finished()) return solver_.advance();
  earlier_steps_ += periods_[period_++].steps;
  const BoxReader<double> hold = value();
  const BoxReader<double> exercise = sampled(market_->gain(), periods_[period_].start);
  solver_ = begin_period([=](const Box& box, std::span<double> best) {
    std::vector<double> gains(best.size());
    hold(box, best);
    exercise(box, gains);
    std::ranges::transform(best, gains, best.begin(),
                           [](double a, double b) { return std::max(a, b); });
  });
}

BoxReader<double> Valuation::sampled(const Formula& formula, double time) const {
  return [device = device_, grid = grid_, formula, time](const Box& box, std::span<double> to) {
    const Sampler sampler(device, grid, formula);
    download(device, box, to, [&](View<double> packed) { sampler.sample(time, box, packed); });
  };
}

std::vector<double> Valuation::values_at(std::span<const Index3> nodes) const {
  std::vector<double> values(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (owned().contains(nodes[i]))
      value()({nodes[i], nodes[i] + Index3{1, 1, 1}}, {&values[i], 1});
  }
  ranks_.sum_in_place(values);
  return values;
}

}  // namespace halostep::option
