#pragma once
// Prices by methods that share nothing with the solver.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <halostep/solvers/option/problem.hpp>

namespace halostep::test {

inline double normal_below(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Black and Scholes's formula for a problem's one asset, at another spot and time to maturity.
inline double european_price(const option::Problem& problem, double spot, double years) {
  const option::Asset& asset = problem.assets.front();
  const double side = problem.payoff == option::Payoff::call ? 1 : -1;
  const double spread = asset.volatility * std::sqrt(years);
  const double forward = spot * std::exp((problem.rate - asset.dividend) * years);
  const double d = std::log(forward / problem.strike) / spread + spread / 2;
  return side * std::exp(-problem.rate * years) *
         (forward * normal_below(side * d) - problem.strike * normal_below(side * (d - spread)));
}

/// An American option by a binomial tree whose last step is the formula.
inline double tree_price(const option::Problem& problem, int steps) {
  const auto [spot, volatility, dividend] = problem.assets.front();
  const double dt = problem.maturity / steps;
  const double jump = volatility * std::sqrt(dt);
  const double growth = std::exp((problem.rate - dividend) * dt) / std::cosh(jump);
  const double up = std::exp(2 * jump);
  const double half_discount = std::exp(-problem.rate * dt) / 2;
  const double side = problem.payoff == option::Payoff::call ? 1 : -1;
  std::vector<double> values(steps);
  for (int step = steps - 1; step >= 0; --step) {
    double price = spot * std::pow(growth, step) * std::exp(-step * jump);
    for (int i = 0; i <= step; ++i, price *= up) {
      values[i] = step == steps - 1 ? european_price(problem, price, dt)
                                    : half_discount * (values[i] + values[i + 1]);
      values[i] = std::max(values[i], side * (price - problem.strike));
    }
  }
  return values.front();
}

/// A Bermudan option by summing the normal density from each date to the next.
inline double quadrature_price(const option::Problem& problem) {
  const auto [spot, volatility, dividend] = problem.assets.front();
  const double side = problem.payoff == option::Payoff::call ? 1 : -1;
  constexpr int half = 4000;
  const double h = 8 * std::sqrt(problem.maturity) / half;
  const auto price_at = [&, spot = spot, volatility = volatility, dividend = dividend](
                            int i, double time) {
    return spot * std::exp((problem.rate - dividend - volatility * volatility / 2) * time +
                           volatility * h * (i - half));
  };
  std::vector<double> values(2 * half + 1);
  double time = problem.dates.back();
  for (int i = 0; i <= 2 * half; ++i)
    values[i] = european_price(problem, price_at(i, time), problem.maturity - time);
  for (auto date = std::ssize(problem.dates) - 1; date >= 0; --date) {
    for (int i = 0; i <= 2 * half; ++i)
      values[i] = std::max(values[i], side * (price_at(i, time) - problem.strike));
    const double dt = time - (date > 0 ? problem.dates[date - 1] : 0);
    const double scale = std::exp(-problem.rate * dt) * h / std::sqrt(2 * std::numbers::pi * dt);
    std::vector<double> earlier(values.size());
    const int reach = static_cast<int>(7.5 * std::sqrt(dt) / h);
    for (int offset = -reach; offset <= reach; ++offset) {
      const double weight = scale * std::exp(-std::pow(offset * h, 2) / (2 * dt));
      for (int i = std::max(-offset, 0); i <= 2 * half - std::max(offset, 0); ++i)
        earlier[i] += weight * values[i + offset];
    }
    values = earlier;
    time -= dt;
  }
  return values[half];
}

/// For one asset.
inline double reference_price(const option::Problem& problem) {
  if (!problem.dates.empty()) return quadrature_price(problem);
  if (problem.exercise != option::Exercise::american)
    return european_price(problem, problem.assets.front().spot, problem.maturity);
  return 2 * tree_price(problem, 12'000) - tree_price(problem, 6000);
}

/// The geometric mean of the assets moves like a single one.
inline option::Problem on_the_geometric_mean(option::Problem problem) {
  const std::size_t count = problem.assets.size();
  const double share = 1.0 / static_cast<double>(count);
  option::Asset mean{1, 0, 0};
  double variance = 0;
  for (std::size_t i = 0, pair = 0; i < count; ++i) {
    const auto [spot, volatility, dividend] = problem.assets[i];
    mean.spot *= std::pow(spot, share);
    mean.dividend += share * (dividend + volatility * volatility / 2);
    variance += std::pow(share * volatility, 2);
    for (std::size_t j = i + 1; j < count; ++j, ++pair)
      variance += 2 * share * share * volatility * problem.assets[j].volatility *
                  problem.correlations[pair % problem.correlations.size()];
  }
  mean.volatility = std::sqrt(variance);
  mean.dividend -= variance / 2;
  problem.assets = {mean};
  problem.payoff = option::Payoff::put;
  return problem;
}

/// A European call on the dearest of independent assets: the integral, from the strike up, of the
/// chance that some asset ends higher.
inline double independent_max_call(const option::Problem& problem) {
  constexpr double step = 1e-4;
  double sum = 0;
  for (int i = 0; i < 200'000; ++i) {
    const double level = problem.strike * std::exp((i + 0.5) * step);
    double all_below = 1;
    for (const auto [spot, volatility, dividend] : problem.assets) {
      const double drift =
          (problem.rate - dividend - volatility * volatility / 2) * problem.maturity;
      all_below *= normal_below((std::log(level / spot) - drift) /
                                (volatility * std::sqrt(problem.maturity)));
    }
    sum += (1 - all_below) * level * step;
  }
  return std::exp(-problem.rate * problem.maturity) * sum;
}

}  // namespace halostep::test
