#include <halostep/solvers/option/detail/validation.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/validation.hpp>

namespace halostep::option {
namespace {

constexpr double volatility_limit = 3;
/// Of the standard deviation of a log price at maturity.
constexpr double deviation_limit = 3;
constexpr std::size_t max_cash_dividends = 1000;

/// A value beyond the limit is most likely a percentage, and the message says so.
void require_fraction(double value, double limit, std::string_view name) {
  require(std::isfinite(value), "the {} is {}, but it must be a finite number", name, value);
  require(std::abs(value) < limit,
          "a {} of {:g} means {:g}% a year, and the limit is {:g}%; for {:g}%, give {:g}", name,
          value, 100 * value, 100 * limit, value, value / 100);
}

/// The range keeps the product of three prices, and the squares in a norm, far from overflow.
void require_amount(double value, std::string_view name) {
  require_positive(value, name);
  require(value >= 1e-30 && value <= 1e30, "{} is {}, but it must be from 1e-30 to 1e30", name,
          value);
}

void validate_dates(const Problem& problem) {
  const std::vector<double>& dates = problem.dates;
  require(dates.empty() || problem.exercise == Exercise::bermudan,
          "only a Bermudan option has exercise dates");
  require(
      dates.size() <= max_dates,
      "there are {} exercise dates, and the limit is {}; so many make an option all but American",
      dates.size(), max_dates);
  for (double last = 0; const double date : dates) {
    require(date > last && date <= problem.maturity,
            "the exercise date {} is not after {} and at most the maturity, {}; dates are in years "
            "from now, in order",
            date, last, problem.maturity);
    last = date;
  }
}

void validate_cash_dividends(const Problem& problem) {
  const std::size_t count = problem.cash_dividends.size();
  require(count == 0 || problem.assets.size() == 1,
          "cash dividends need a single asset, but there are {}; give dividend yields instead",
          problem.assets.size());
  require(count <= max_cash_dividends, "there are {} cash dividends, and the limit is {}", count,
          max_cash_dividends);
  for (const auto [time, amount] : problem.cash_dividends) {
    require(time > 0 && std::isfinite(time),
            "a cash dividend is paid at the time {}, which is not after today; times are in years "
            "from now",
            time);
    require_not_negative(amount, "a cash dividend");
  }
}

void validate_curves(std::span<const Formula> curves, std::size_t count, std::string_view name) {
  require(curves.empty() || curves.size() == count, "there are {} curves of the {} for {} assets",
          curves.size(), name, count);
  require(std::ranges::none_of(curves, &Formula::depends_on_position),
          "the {} may depend only on t, the time in years from today", name);
}

}  // namespace

void validate(const Problem& problem, const Options& options) {
  const std::size_t count = problem.assets.size();
  require(count >= 1 && count <= 3, "there are {} assets, but there must be from 1 to 3", count);
  if (problem.payoff_formula.empty()) {
    require(count == 1 || (problem.payoff != Payoff::put && problem.payoff != Payoff::call),
            "a put or a call has one asset, but there are {}; for several, the payoff is "
            "geometric-put, basket-put, max-call or a formula",
            count);
    require_amount(problem.strike, "the strike");
  }
  require(std::abs(problem.strike) <= 1e30, "the strike is {}, but its size is limited to 1e30",
          problem.strike);
  require(problem.maturity >= 1e-8 && problem.maturity <= 100,
          "the maturity is {}, but it is in years, from 1e-8 to 100", problem.maturity);
  for (const Asset& asset : problem.assets) {
    require_amount(asset.spot, "the spot");
    if (problem.volatility_curves.empty()) require_amount(asset.volatility, "the volatility");
  }
  if (problem.rate_curve) validate_curves({&*problem.rate_curve, 1}, 1, "rate");
  validate_curves(problem.volatility_curves, count, "volatility");
  validate_curves(problem.dividend_curves, count, "dividend");
  validate_dates(problem);
  validate_cash_dividends(problem);
  require(options.refinement >= 0.25 && options.refinement <= 32,
          "the refinement is {}, but it must be from 0.25 to 32", options.refinement);
}

void validate(const MarketTerms& terms) {
  require_fraction(terms.rate, 1, "rate");
  for (const double volatility : terms.volatilities) {
    require_fraction(volatility, volatility_limit, "volatility");
    require_not_negative(volatility, "the volatility");
  }
  for (const double dividend : terms.dividends) require_fraction(dividend, 1, "dividend");
}

void validate_means(const Problem& problem, double rate, std::span<const double> volatilities) {
  constexpr double rounding = 1 + 1e-12;  // the mean of a constant is not exactly that constant
  for (const double volatility : volatilities) {
    require_amount(volatility * rounding, "the volatility");
    require(volatility * std::sqrt(problem.maturity) <= deviation_limit * rounding,
            "a volatility of {:.6g} over {} years spreads the price too far; the volatility times "
            "the root of the maturity is limited to {}",
            volatility, problem.maturity, deviation_limit);
  }
  require(rate * problem.maturity >= -2 * rounding,
          "the rate times the maturity must be at least -2");
}

double max_volatility(double maturity) {
  return std::min(std::nextafter(volatility_limit, 0), deviation_limit / std::sqrt(maturity));
}

}  // namespace halostep::option
