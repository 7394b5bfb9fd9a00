#include "solvers/option/closed_forms.hpp"
#include "solvers/option/contracts.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(Payoffs);

/// On seeded random contracts, for which `reference` may change the problem. The scale of a digital
/// is 1, and that of the others is the largest of the amounts.
template <class Reference>
void check_payoff(const Device& device, int assets, const std::string& formula, int count,
                  double loosest, const Reference& reference) {
  const int ranks = Communicator(MPI_COMM_WORLD).size();
  for (int seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(formula + ", seed " + std::to_string(seed));
    Random random(seed + 100 * ranks + 1000 * static_cast<int>(formula.size()));
    Problem problem = random_contract(random, assets, formula);
    const double expected = reference(problem);
    const bool is_digital =
        formula.find_first_of("<>") != std::string::npos && formula.back() != '1';
    const double amount =
        std::max(std::ranges::max(problem.assets, {}, &Asset::spot).spot, problem.strike);
    expect_honest(price(device, problem, assets == 1 ? 1 : 0.5), expected, is_digital ? 1 : amount,
                  loosest);
  }
}

TEST_P(Payoffs, AnExchangeHasMargrabesPrice) {
  check_payoff(device, 2, "s1 - s2", 6, 1e-4, exchange_price);
}

TEST_P(Payoffs, AnAmericanExchangeIsACallOnTheRatio) {
  check_payoff(device, 2, "max(s1 - s2, 0)", 3, 2e-4, [](Problem& problem) {
    problem.exercise = Exercise::american;
    const Asset first{problem.assets[0].spot,
                      against_second(problem).spread / std::sqrt(problem.maturity),
                      problem.assets[0].dividend};
    return reference_price({{first},
                            {},
                            problem.assets[1].dividend,
                            Payoff::call,
                            problem.assets[1].spot,
                            problem.maturity});
  });
}

TEST_P(Payoffs, MinimaAndMaximaHaveStulzsPrices) {
  check_payoff(device, 2, "min(s1, s2) - k", 6, 1e-4, min_call_price);
  check_payoff(device, 2, "max(s1, s2) - k", 6, 1e-4, [](const Problem& problem) {
    const double calls =
        Forward(problem, 0).call(problem.strike) + Forward(problem, 1).call(problem.strike);
    return discount_of(problem) * calls - min_call_price(problem);
  });
}

TEST_P(Payoffs, SpreadsAndWeightedBasketsMatchQuadrature) {
  check_payoff(device, 2, "s1 - s2 - k", 6, 1e-4, [](Problem& problem) {
    problem.strike = (problem.assets[0].spot - problem.strike) / 5;  // of either sign
    return spread_price(problem, -1);
  });
  check_payoff(device, 2, "s1 + 0.4*s2 - 1.4*k", 6, 1e-4, [](Problem problem) {
    problem.strike *= 1.4;
    return spread_price(problem, 0.4);
  });
}

TEST_P(Payoffs, DigitalsHaveTheChanceOfEndingInTheMoney) {
  check_payoff(device, 1, "s1 > k", 30, 1e-4, [](const Problem& problem) {
    return discount_of(problem) * normal_below(Forward(problem, 0).d2(problem.strike));
  });
  check_payoff(device, 1, "(s1 >= k)*s1", 30, 2e-4, [](const Problem& problem) {
    const Forward asset(problem, 0);
    return discount_of(problem) * asset.price * normal_below(asset.d1(problem.strike));
  });
  check_payoff(device, 2, "s1 < k && s2 < k", 6, 1e-3, [](const Problem& problem) {
    return discount_of(problem) * both_below(-Forward(problem, 0).d2(problem.strike),
                                             -Forward(problem, 1).d2(problem.strike),
                                             problem.correlations[0]);
  });
  // This jump is parallel to the grid.
  check_payoff(device, 3, "s3 > k ? 1 : 0", 2, 5e-3, [](const Problem& problem) {
    return discount_of(problem) * normal_below(Forward(problem, 2).d2(problem.strike));
  });
}

TEST_P(Payoffs, AnAmericanDigitalPaysAtTheFirstTouch) {
  const auto touch = [](Problem& problem) {
    problem.exercise = Exercise::american;
    problem.rate = std::abs(problem.rate);
    double& spot = problem.assets[0].spot;
    spot = std::min(spot, problem.strike * problem.strike / spot);
    return one_touch_price(problem);
  };
  check_payoff(device, 1, "s1 >= k", 40, 3e-3, touch);
  check_payoff(device, 2, "s1 > k", 2, 5e-2, touch);
}

TEST_P(Payoffs, ARangeThatIsNarrowerThanACellIsFound) {
  Problem problem{{{100, 0.2}}, {}, 0.03, Payoff::put, 0, 1, Exercise::european};
  problem.payoff_formula = "s1 > 104.1 && s1 < 104.2";
  const Forward asset(problem, 0);
  const double chance = normal_below(asset.d2(104.1)) - normal_below(asset.d2(104.2));
  EXPECT_NEAR(price(device, problem).price / (discount_of(problem) * chance), 1, 3e-3);
}

TEST_P(Payoffs, ANamedPayoffIsItsFormula) {
  const std::array<std::pair<Payoff, std::string>, 3> cases{
      {{Payoff::basket_put, "k - s1/3 - s2/3 - s3/3"},
       {Payoff::max_call, "max(s3, s2, s1, k) - k"},
       {Payoff::geometric_put, "max(k - exp(log(s1*s2*s3)/3), 0)"}}};
  for (int seed = 0; const auto& [payoff, formula] : cases) {
    Random random(seed);
    Problem problem = random_contract(random, 3, payoff, style_of(seed++));
    const Result named = price(device, problem, 0.25);
    problem.payoff_formula = formula;
    EXPECT_NEAR(price(device, problem, 0.25).price, named.price, 1e-3 * named.error_estimate);
  }
}

}  // namespace
}  // namespace halostep::test
