#include "solvers/option/closed_forms.hpp"
#include "solvers/option/contracts.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(Sensitivities);

/// The estimate must cover the error, and be below `loosest` in the natural unit of the Greek.
struct GreekCheck {
  double loosest;
  double reference_error;

  void operator()(const char* name, double found, double estimate, double expected,
                  double unit) const {
    EXPECT_NEAR(found, expected, estimate + reference_error * unit) << name;
    EXPECT_LT(estimate, loosest * unit) << name;
  }
};

TEST_P(Sensitivities, OneAssetHasBlackAndScholessGreeks) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 5000 * comm.size());
    const Problem problem = random_contract(random, 1, Payoff::call, Exercise::european);
    const Result result = solved(device, problem, {.greeks = true});
    const Greeks& found = result.greeks;
    const Greeks& errors = result.greek_error_estimates;
    const auto [spot, volatility, dividend] = problem.assets[0];
    const Forward asset(problem, 0);
    const double years = problem.maturity;
    const double d1 = asset.d1(problem.strike);
    const double delta = std::exp(-dividend * years) * normal_below(d1);
    const double vega = spot * std::exp(-dividend * years) * normal_density(d1) * std::sqrt(years);
    const double loan = problem.strike * discount_of(problem) * normal_below(d1 - asset.spread);
    const GreekCheck check{3e-3, 0};
    check("delta", result.deltas[0], result.delta_error_estimates[0], delta, 1);
    check("gamma", found.gamma[0], errors.gamma[0], vega / (spot * spot * volatility * years),
          1 / (spot * asset.spread));
    check("vega", found.vega[0], errors.vega[0], vega, spot * std::sqrt(years));
    check("rho", found.rho, errors.rho, years * loan, spot * years);
    check("theta", found.theta, errors.theta,
          dividend * spot * delta - problem.rate * loan - vega * volatility / (2 * years),
          spot * asset.spread / years);
  }
}

/// Compares all the Greeks with central differences of `reference`, whose steps are this share of
/// each parameter's natural unit.
template <class Reference>
void check_by_differences(const Problem& problem, const Result& result, const Reference& reference,
                          double share, const GreekCheck& check) {
  const std::size_t count = problem.assets.size();
  const double money = std::ranges::max(problem.assets, {}, &Asset::spot).spot *
                       std::ranges::max(problem.assets, {}, &Asset::volatility).volatility *
                       std::sqrt(problem.maturity);
  const auto slope = [&](const auto& value, const Problem& at, double unit, const auto& member) {
    Problem up = at;
    Problem down = at;
    member(up) += share * unit;
    member(down) -= share * unit;
    return (value(up) - value(down)) / (2 * share * unit);
  };
  const auto spot_unit = [&](std::size_t i) {
    return problem.assets[i].spot * problem.assets[i].volatility * std::sqrt(problem.maturity);
  };
  const auto spot = [](std::size_t i) {
    return [i](Problem& p) -> double& { return p.assets[i].spot; };
  };
  const Greeks& found = result.greeks;
  const Greeks& errors = result.greek_error_estimates;
  for (std::size_t i = 0; i < count; ++i) {
    const auto delta = [&](const Problem& at) {
      return slope(reference, at, spot_unit(i), spot(i));
    };
    check("delta", result.deltas[i], result.delta_error_estimates[i], delta(problem),
          money / spot_unit(i));
    for (std::size_t j = 0; j < count; ++j)
      check("gamma", found.gamma[i * count + j], errors.gamma[i * count + j],
            slope(delta, problem, spot_unit(j), spot(j)), money / spot_unit(i) / spot_unit(j));
    const double volatility = problem.assets[i].volatility;
    check("vega", found.vega[i], errors.vega[i],
          slope(reference, problem, volatility,
                [i](Problem& p) -> double& { return p.assets[i].volatility; }),
          money / volatility);
  }
  const double rate_unit = std::ranges::min(problem.assets, {}, &Asset::volatility).volatility /
                           std::sqrt(problem.maturity) / 10;
  check("rho", found.rho, errors.rho,
        slope(reference, problem, rate_unit, [](Problem& p) -> double& { return p.rate; }),
        money / rate_unit);
  check("theta", found.theta, errors.theta,
        -slope(reference, problem, problem.maturity,
               [](Problem& p) -> double& { return p.maturity; }),
        money / problem.maturity);
}

TEST_P(Sensitivities, SeveralAssetsHaveTheDerivativesOfTheClosedForms) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 6000 * comm.size());
    const Problem problem =
        seed == 0 ? random_contract(random, 3, Payoff::geometric_put, Exercise::european)
                  : random_contract(random, 2, "min(s1, s2) - k");
    const auto reference = [&](const Problem& at) {
      return seed == 0 ? reference_price(on_the_geometric_mean(at)) : min_call_price(at);
    };
    check_by_differences(problem, solved(device, problem, {.refinement = 0.5, .greeks = true}),
                         reference, 1e-3, {2e-2, 2e-6});
  }
}

// A tree's differences are too uneven, but a drift that soon carries the asset away makes the put
// one that never expires, and that has a closed form.
TEST_P(Sensitivities, AnAmericanPutHasThePerpetualOnesGreeksEvenBesideItsBoundary) {
  const auto perpetual = [](const Problem& put) {
    const double power = 2 * put.rate / std::pow(put.assets[0].volatility, 2);
    const double boundary = put.strike * power / (1 + power);
    const double spot = put.assets[0].spot;
    return spot < boundary ? put.strike - spot
                           : (put.strike - boundary) * std::pow(boundary / spot, power);
  };
  for (const double spot : {88.0, 90.7, 91.1, 92.0, 100.0}) {  // the boundary is at 90.91
    SCOPED_TRACE(spot);
    const Problem put{{{spot, 0.2}}, {}, 0.2, Payoff::put, 100, 30};
    const Result result = solved(device, put, {.refinement = 0.5, .greeks = true});
    check_by_differences(put, result, perpetual, 1e-5, {10, 1e-5});
    if (spot < 90.91) continue;
    EXPECT_NEAR(result.greeks.gamma[0] * spot * spot / (110 * perpetual(put)), 1, 0.03);
  }
}

TEST_P(Sensitivities, OnAnExercisedRidgeTheDeltasAreTheMeanOfBothSides) {
  Problem problem{{{100, 0.2, 0.05}, {100, 0.2, 0.05}}, {}, 0, Payoff::put, 90, 1};
  problem.payoff_formula = "min(s1, s2) - k";
  const Result result = solved(device, problem, {.refinement = 0.5, .greeks = true});
  EXPECT_NEAR(result.price, 10, 1e-5);
  EXPECT_EQ(result.greeks.theta, 0);
  for (int i = 0; i < 2; ++i) {
    EXPECT_NEAR(result.deltas[i], 0.5, 1e-2);
    EXPECT_GT(result.delta_error_estimates[i], 0.1);
  }
}

TEST_P(Sensitivities, ALayerThatNoCellResolvesShowsInTheEstimate) {
  const Result result = price(device, {{{100, 0.001}}, {}, 0.1, Payoff::put, 100, 10}, 0.5);
  EXPECT_NEAR(result.deltas[0], -std::exp(-1),
              result.delta_error_estimates[0]);  // a perpetual put's
}

// The date is so soon that the lattice for 30 years could not resolve its kink.
TEST_P(Sensitivities, ASymmetricContractHasEqualDeltasThoughADateIsTomorrow) {
  const Problem problem{{{99, 0.2}, {99, 0.2}}, {0.5},      0.1, Payoff::geometric_put, 100, 30,
                        Exercise::bermudan,     {1.0 / 365}};
  const Result result = price(device, problem, 0.5);
  const Problem mean = on_the_geometric_mean(problem);
  const auto value = [&](double spot) {
    Problem tomorrow = mean;
    tomorrow.maturity = problem.dates[0];
    tomorrow.assets[0].spot = spot;
    const Forward asset(tomorrow, 0);
    const auto best = [&](double x) {
      const double then = asset.price * std::exp(asset.spread * (x - asset.spread / 2));
      return normal_density(x) * std::max(100 - then, european_price(mean, then, 30 - 1.0 / 365));
    };
    return discount_of(tomorrow) * integral_of(best, -9, 9, 100'000);
  };
  expect_honest(result, value(99), 100, 3e-5);
  for (int i = 0; i < 2; ++i) {
    EXPECT_NEAR(result.deltas[i], (value(99.001) - value(98.999)) / 0.004,
                result.delta_error_estimates[i] + 1e-6);
    EXPECT_LT(result.delta_error_estimates[i], 2e-3);
  }
  EXPECT_NEAR(result.deltas[0], result.deltas[1], 1e-5);
}

}  // namespace
}  // namespace halostep::test
