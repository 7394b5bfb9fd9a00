#include "solvers/option/contracts.hpp"
#include "solvers/option/reference.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(Prices);

TEST_P(Prices, OneAssetIsWithinItsEstimateOfTheReference) {
  for (int seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 1000 * comm.size());
    const Problem problem =
        random_contract(random, 1, seed % 2 == 0 ? Payoff::put : Payoff::call, style_of(seed));
    expect_honest(price(device, problem, 0.5), reference_price(problem), problem.strike, 1e-4);
  }
}

TEST_P(Prices, GeometricPutsAreWithinTheirEstimateOfOneAssetsPrice) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 2000 * comm.size());
    const Problem problem =
        random_contract(random, 2 + seed % 2, Payoff::geometric_put, style_of(seed));
    expect_honest(price(device, problem, 0.5), reference_price(on_the_geometric_mean(problem)),
                  problem.strike, 1e-3);
  }
}

TEST_P(Prices, MaxCallsAreWithinTheirEstimateOfTheIntegral) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 3000 * comm.size());
    Problem problem = random_contract(random, 2 + seed % 2, Payoff::max_call, Exercise::european);
    problem.correlations.clear();
    const Result result = price(device, problem, 0.5);
    const double reference = independent_max_call(problem);
    // With a high volatility the estimate is large, so the price has a bound of its own.
    expect_honest(result, reference, problem.strike, 0.04 * reference / problem.strike);
    EXPECT_NEAR(result.price, reference, 1e-3 * reference);
  }
}

TEST_P(Prices, DeltasAreTheFormulasSlopesForUnlikeAssets) {
  const Problem problem{.assets = {{90, 0.2, 0.01}, {55, 0.45, 0}, {210, 0.3, 0.05}},
                        .correlations = {0.6, -0.3, 0.1},
                        .rate = 0.04,
                        .payoff = Payoff::geometric_put,
                        .strike = 100,
                        .maturity = 1.5,
                        .exercise = Exercise::european};
  const Result result = price(device, problem, 0.5);
  for (int i = 0; i < 3; ++i) {
    const auto moved = [&](double change) {
      Problem other = problem;
      other.assets[i].spot += change;
      return reference_price(on_the_geometric_mean(other));
    };
    EXPECT_NEAR(result.deltas.at(i), (moved(1e-3) - moved(-1e-3)) / 2e-3, 2e-4) << i;
  }
}

// The basket's price is from other finite differences. The interval for the max-call is that of
// Andersen and Broadie (2004).
TEST_P(Prices, ABasketAndABermudanMaxCallHaveTheirPublishedPrices) {
  const Problem basket{{{100, 0.2}, {100, 0.2}}, {0.5}, 0.03, Payoff::basket_put, 100, 0.25};
  EXPECT_NEAR(price(device, basket, 0.5).price, 3.1395, 6e-4);
  Problem call{
      {{100, 0.2, 0.1}, {100, 0.2, 0.1}}, {}, 0.05, Payoff::max_call, 100, 3, Exercise::bermudan};
  for (int date = 1; date <= 9; ++date) call.dates.push_back(date / 3.0);
  const double found = price(device, call, 0.5).price;
  EXPECT_GT(found, 13.892);
  EXPECT_LT(found, 13.934);
}

// The drift soon carries the asset away, so the put is worth as much as one that never expires.
TEST_P(Prices, AStrongDriftStillGivesAnHonestEstimate) {
  const double power = 2 * 0.1 / (0.05 * 0.05);
  const double boundary = 100 * power / (1 + power);
  const double reference = (100 - boundary) * std::pow(boundary / 100, power);
  const Result result = price(device, {{{100, 0.05}}, {}, 0.1, Payoff::put, 100, 30}, 0.5);
  expect_honest(result, reference, 100, 1e-3);
  EXPECT_NEAR(result.price, reference, 0.02 * reference);
}

TEST_P(Prices, APutDeepInTheMoneyIsWorthItsPayoff) {
  const Result result = price(device, {{{10, 0.2}}, {}, 0.06, Payoff::put, 40, 1}, 0.25);
  EXPECT_NEAR(result.price, 30, 1e-12);
  EXPECT_NEAR(result.deltas.at(0), -1, 1e-8);
}

TEST_P(Prices, OneProcessAloneGivesTheSameAsAllRanks) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 4000);
    Problem problem = random_contract(random, 2 + seed % 2,
                                      seed < 3 ? "min(s1, s2) - k" : "s1 > s2", style_of(seed));
    if (!problem.dates.empty()) problem.dates.front() /= 100;  // which needs a second lattice
    const Options options{.refinement = 0.25, .greeks = seed == 0};
    const Result shared = solved(device, problem, options);
    const Result alone = price_locally(device, problem, options);
    EXPECT_EQ(shared.price, alone.price);
    EXPECT_EQ(shared.error_estimate, alone.error_estimate);
    EXPECT_EQ(shared.greeks.vega, alone.greeks.vega);
    EXPECT_NEAR(shared.price, price_locally(Device::cpu(1), problem, options).price,
                1e-3 * shared.error_estimate);
  }
}

TEST_P(Prices, DatesThatAreCloserThanTheStepsStillGiveAGoodPrice) {
  Problem problem{std::vector<Asset>(3, {100, 0.2}),
                  {0.5},
                  0.05,
                  Payoff::geometric_put,
                  100,
                  1,
                  Exercise::bermudan};
  for (int day = 1; day < 252; ++day) problem.dates.push_back(day / 252.0);
  const Result result = price(device, problem, 0.25);
  const double reference = reference_price(on_the_geometric_mean(problem));
  expect_honest(result, reference, 100, 2e-2);
  EXPECT_NEAR(result.price, reference, 0.005 * reference);
}

TEST_P(Prices, ATinyVolatilityLeavesTheForwardPrice) {
  for (const Exercise exercise : {Exercise::european, Exercise::american}) {
    const Problem call{{{100, 1e-20, 0.01}}, {}, 0.05, Payoff::call, 90, 2, exercise};
    EXPECT_NEAR(price(device, call, 0.25).price, 100 * std::exp(-0.02) - 90 * std::exp(-0.1), 1e-9);
  }
}

TEST_P(Prices, AnOptionFarOutOfTheMoneyIsWorthless) {
  const auto put_at = [](double strike) {
    return Problem{{{100, 0.2}}, {}, 0.05, Payoff::put, strike, 0.25};
  };
  EXPECT_FALSE(price(device, put_at(85)).is_worthless);
  for (const double strike : {60.0, 50.0, 1.0}) {
    Problem put = put_at(strike);
    put.exercise = Exercise::european;
    const Result result = price(device, put);
    EXPECT_TRUE(result.is_worthless);
    expect_honest(result, reference_price(put), 100, 1e-7, 0);
  }
}

}  // namespace
}  // namespace halostep::test
