#include <sstream>

#include <gmock/gmock.h>

#include "solvers/option/closed_forms.hpp"
#include "solvers/option/contracts.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(Markets);

/// `before` until a time, and `after` from then on.
Formula jump_at(double time, double before, double after) {
  std::ostringstream text;
  text.precision(17);
  text << "t < " << time << " ? " << before << " : " << after;
  return Formula(text.str());
}

TEST_P(Markets, AnExchangeDependsOnTheIntegralsOfItsCurves) {
  for (int seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 7000 * comm.size());
    Problem problem = random_contract(random, 2, "s1 - s2");
    const double share = random.real(0.1, 0.9);
    Problem early = problem;
    Problem late = problem;
    for (int i = 0; i < 2; ++i) {
      late.assets[i].volatility *= random.real(0, 1.5);
      late.assets[i].dividend = random.real(0, 0.1);
      problem.volatility_curves.push_back(
          jump_at(share * problem.maturity, early.assets[i].volatility, late.assets[i].volatility));
      problem.dividend_curves.push_back(
          jump_at(share * problem.maturity, early.assets[i].dividend, late.assets[i].dividend));
    }
    problem.rate_curve = Formula("0.03 + 0.02*sin(5*t)");  // which an exchange does not depend on
    const auto held = [&](int i) {
      return problem.assets[i].spot *
             std::exp(-problem.maturity *
                      std::lerp(late.assets[i].dividend, early.assets[i].dividend, share));
    };
    const double variance = std::lerp(std::pow(against_second(late).spread, 2),
                                      std::pow(against_second(early).spread, 2), share);
    expect_honest(price(device, problem, 0.5), Forward(held(0), std::sqrt(variance)).call(held(1)),
                  std::max(held(0), held(1)), 1e-3);
  }
}

// If the rate, the yield and the variance all run at the same changing speed, only the clock
// differs.
TEST_P(Markets, AnAmericanPutDoesNotNoticeAChangeOfClock) {
  const Problem plain{{{36, 0.2, 0.01}}, {}, 0.06, Payoff::put, 40, 1};
  const double reference = reference_price(plain);
  for (const std::string speed :
       {"2*t", "1 + 0.9*cos(6*pi*t)", "(abs(t - 0.3) < 0.005 ? 10.9 : 0.9)"}) {
    SCOPED_TRACE(speed);
    Problem problem = plain;
    problem.rate_curve = Formula("0.06*(" + speed + ")");
    problem.dividend_curves = {Formula("0.01*(" + speed + ")")};
    problem.volatility_curves = {Formula("0.2*sqrt(" + speed + ")")};
    expect_honest(price(device, problem), reference, 40, 1e-5);
  }
}

TEST_P(Markets, VegaAndRhoShiftTheWholeCurve) {
  const auto call = [](double more_rate, double more_volatility) {
    const double rate = 2 * (0.02 + more_rate) + 0.01 * 2;
    const double start = 0.2 + more_volatility;
    const double variance = (std::pow(start + 0.2, 3) - std::pow(start, 3)) / 0.3;
    return std::exp(-rate) * Forward(100 * std::exp(rate), std::sqrt(variance)).call(110);
  };
  Problem problem{{{100}}, {}, 0, Payoff::call, 110, 2, Exercise::european};
  problem.rate_curve = Formula("0.02 + 0.01*t");
  problem.volatility_curves = {Formula("0.2 + 0.1*t")};
  const Result result = solved(device, problem, {.greeks = true});
  expect_honest(result, call(0, 0), 100, 1e-5, 0);
  EXPECT_NEAR(result.greeks.rho, (call(1e-5, 0) - call(-1e-5, 0)) / 2e-5,
              result.greek_error_estimates.rho);
  EXPECT_NEAR(result.greeks.vega[0], (call(0, 1e-5) - call(0, -1e-5)) / 2e-5,
              result.greek_error_estimates.vega[0]);
}

/// A call on an asset without a yield, at a positive rate, is exercised early only just before its
/// dividend. After that it has Black and Scholes's price.
double call_with_one_dividend(const Problem& problem) {
  const auto [time, amount] = problem.cash_dividends.front();
  Problem until = problem;
  until.maturity = time;
  const Forward asset(until, 0);
  const auto value = [&, time = time, amount = amount](double x) {
    const double before = asset.price * std::exp(asset.spread * (x - asset.spread / 2));
    const double held =
        before > amount ? european_price(problem, before - amount, problem.maturity - time) : 0;
    return normal_density(x) * (problem.exercise == Exercise::american
                                    ? std::max(held, before - problem.strike)
                                    : held);
  };
  return discount_of(until) * integral_of(value, -10, 10, 20'000);
}

TEST_P(Markets, ACallWithACashDividendMatchesQuadrature) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 8000 * comm.size());
    Problem problem = random_contract(random, 1, Payoff::call, style_of(seed % 2));
    problem.rate = std::abs(problem.rate);
    problem.assets[0].dividend = 0;
    problem.cash_dividends = {{problem.maturity * std::pow(random.real(0.02, 1), 2),
                               problem.assets[0].spot * 0.4 * std::pow(random.real(0, 1), 3)}};
    expect_honest(price(device, problem), call_with_one_dividend(problem),
                  std::max(problem.strike, problem.assets[0].spot), 3e-4, 1e-8);
  }
}

TEST_P(Markets, ADividendAtMaturityRaisesTheStrikeAndALaterOneDoesNothing) {
  Problem call{{{100, 0.3}}, {}, 0.04, Payoff::call, 95, 1, Exercise::european};
  const double without = price(device, call).price;
  call.cash_dividends = {{1.5, 5}};
  EXPECT_EQ(price(device, call).price, without);
  call.cash_dividends = {{1, 2}, {1, 3}};
  Problem raised = call;
  raised.strike = 100;
  expect_honest(price(device, call), european_price(raised, 100, 1), 100, 1e-5, 0);
  call.exercise = Exercise::american;  // it is exercised just before
  expect_honest(price(device, call), european_price(call, 100, 1), 100, 1e-4, 0);
}

TEST_P(Markets, ADateThatDiffersFromADividendsByRoundingFallsOnIt) {
  Problem call{{{100, 0.2}}, {}, 0, Payoff::call, 100, 0.3, Exercise::bermudan};
  call.cash_dividends = {{0.1, 5}};
  // Without a rate, only exercise before the dividend could gain anything.
  const double european = call_with_one_dividend(call);
  for (const double date : {std::nextafter(0.1, 0), 0.1, std::nextafter(0.1, 1)}) {
    call.dates = {date};
    expect_honest(price(device, call), european, 100, 1e-5);
  }
}

TEST(Implied, TheVolatilityOfAnIndependentPriceIsFoundWithinItsEstimate) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 9000);
    Problem problem = random_contract(random, 1, seed % 2 == 0 ? Payoff::put : Payoff::call,
                                      seed < 3 ? Exercise::american : Exercise::european);
    if (seed < 3) problem.assets[0].spot = problem.strike;
    const double target = reference_price(problem);
    const double volatility = std::exchange(problem.assets[0].volatility, 0);
    const ImpliedVolatility found = implied_volatility(problem, target);
    EXPECT_NEAR(found.volatility, volatility, found.error_estimate + 1e-6 * volatility);
    EXPECT_LT(found.error_estimate, 1e-3 * volatility);
  }
}

TEST(Implied, ADigitalWhosePriceFallsWithTheVolatilityIsFoundToo) {
  Problem problem{{{110, 0.6}}, {}, 0.02, Payoff::put, 100, 1, Exercise::european};
  problem.payoff_formula = "s1 > k";
  const double target = discount_of(problem) * normal_below(Forward(problem, 0).d2(100));
  problem.assets[0].volatility = 0;
  EXPECT_NEAR(implied_volatility(problem, target).volatility, 0.6, 1e-4);
}

TEST(Implied, APriceJustBelowADigitalsHighestIsFound) {
  Problem problem{{{100, 0}}, {}, 0, Payoff::put, 120, 1, Exercise::european};
  problem.payoff_formula = "s1 > k";
  const double target = normal_below(Forward(100, 0.57).d2(120));  // the highest is at 0.604
  const double found = implied_volatility(problem, target).volatility;
  EXPECT_NEAR(normal_below(Forward(100, found).d2(120)), target, 1e-5);
}

TEST(Implied, APriceOutOfReachIsRefused) {
  const Problem put{{{30, 0}}, {}, 0.06, Payoff::put, 40, 1};
  const auto says = [](const char* cause) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
  };
  for (const double target : {-1.0, 9.0, 39.9})
    EXPECT_THAT([&] { implied_volatility(put, target); }, says("no volatility gives"));
  EXPECT_THAT([&] { implied_volatility(put, 10); }, says("does not determine the volatility"));
}

}  // namespace
}  // namespace halostep::test
