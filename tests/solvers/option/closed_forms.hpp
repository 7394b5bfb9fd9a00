#pragma once
// Prices of European options with other payoffs than a put's or a call's.

#include "solvers/option/reference.hpp"

namespace halostep::test {

/// Simpson's rule.
template <class Function>
double integral_of(const Function& function, double from, double to, int intervals = 4000) {
  const double h = (to - from) / intervals;
  double sum = 0;
  for (int i = 0; i < intervals; ++i)
    sum +=
        function(from + i * h) + 4 * function(from + (i + 0.5) * h) + function(from + (i + 1) * h);
  return sum * h / 6;
}

inline double normal_density(double x) {
  return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
}

/// The chance that two standard normal variables lie below a and b.
inline double both_below(double a, double b, double correlation) {
  const double rest = std::sqrt(1 - correlation * correlation);
  return integral_of(
      [&](double x) { return normal_density(x) * normal_below((b - correlation * x) / rest); }, -12,
      std::clamp(a, -12.0, 12.0));
}

/// An asset at maturity.
struct Forward {
  double price;
  double spread;  ///< the standard deviation of its logarithm

  Forward(double forward, double deviation) : price(forward), spread(deviation) {}
  Forward(const option::Problem& problem, int asset)
      : price(problem.assets[asset].spot *
              std::exp((problem.rate - problem.assets[asset].dividend) * problem.maturity)),
        spread(problem.assets[asset].volatility * std::sqrt(problem.maturity)) {}

  [[nodiscard]] double d1(double level) const {
    return std::log(price / level) / spread + spread / 2;
  }
  [[nodiscard]] double d2(double level) const { return d1(level) - spread; }
  /// Without the discount.
  [[nodiscard]] double call(double strike) const {
    if (strike <= 0) return price - strike;
    return price * normal_below(d1(strike)) - strike * normal_below(d2(strike));
  }
};

inline double discount_of(const option::Problem& problem) {
  return std::exp(-problem.rate * problem.maturity);
}

/// The first asset's forward price, with the spread of its ratio to the second.
inline Forward against_second(const option::Problem& problem) {
  const Forward a(problem, 0);
  const Forward b(problem, 1);
  return {a.price, std::sqrt(a.spread * a.spread + b.spread * b.spread -
                             2 * problem.correlations[0] * a.spread * b.spread)};
}

/// s1 - s2, by Margrabe (1978).
inline double exchange_price(const option::Problem& problem) {
  return discount_of(problem) * against_second(problem).call(Forward(problem, 1).price);
}

/// min(s1, s2) - k, by Stulz (1982).
inline double min_call_price(const option::Problem& problem) {
  const Forward a(problem, 0);
  const Forward b(problem, 1);
  const Forward ratio = against_second(problem);
  const double rho = problem.correlations[0];
  const double k = problem.strike;
  return discount_of(problem) * (a.price * both_below(a.d1(k), -ratio.d1(b.price),
                                                      (rho * b.spread - a.spread) / ratio.spread) +
                                 b.price * both_below(b.d1(k), ratio.d2(b.price),
                                                      (rho * a.spread - b.spread) / ratio.spread) -
                                 k * both_below(a.d2(k), b.d2(k), rho));
}

/// s1 + weight s2 - k. Given the second asset, that is a call on the first.
inline double spread_price(const option::Problem& problem, double weight) {
  const Forward a(problem, 0);
  const Forward b(problem, 1);
  const double shared = problem.correlations[0] * a.spread;
  return discount_of(problem) *
         integral_of(
             [&](double x) {
               const Forward first(a.price * std::exp(shared * (x - shared / 2)),
                                   std::sqrt(a.spread * a.spread - shared * shared));
               const double second = b.price * std::exp(b.spread * (x - b.spread / 2));
               return normal_density(x) * first.call(problem.strike - weight * second);
             },
             -11, 11);
}

/// An American option that pays 1 above the strike, which lies above the spot. It integrates the
/// density of the time at which the price first gets there. The rate must not be negative.
inline double one_touch_price(const option::Problem& problem) {
  const auto [spot, volatility, dividend] = problem.assets.front();
  const double distance = std::log(problem.strike / spot) / volatility;
  const double drift = (problem.rate - dividend) / volatility - volatility / 2;
  const double tilted = std::sqrt(drift * drift + 2 * problem.rate);
  const double root = std::sqrt(problem.maturity);
  const auto term = [&](double speed) {
    return std::exp(distance * (drift - speed)) * normal_below(speed * root - distance / root);
  };
  return term(tilted) + term(-tilted);
}

}  // namespace halostep::test
