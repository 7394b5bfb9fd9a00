#pragma once
// What the tests of options share: random contracts, and the check of an error estimate.

#include <halostep/solvers/option/solver.hpp>

#include "support/on_each_device.hpp"
#include "support/random.hpp"

namespace halostep::test {

using namespace option;  // NOLINT(google-build-using-namespace)

inline Result solved(const Device& device, const Problem& problem, const Options& options) {
  Solver solver(MPI_COMM_WORLD, device, problem, options);
  while (!solver.finished()) solver.advance();
  return solver.result();
}

inline Result price(const Device& device, const Problem& problem, double refinement = 1) {
  return solved(device, problem, {refinement});
}

/// In and out of the money, from two weeks to five years, and with rates of either sign.
inline Problem random_contract(Random& random, int assets, Payoff payoff, Exercise exercise) {
  Problem problem{.assets = std::vector<Asset>(assets),
                  .rate = random.real(-0.02, 0.12),
                  .payoff = payoff,
                  .strike = std::pow(10, random.real(-2, 4)),
                  .maturity = std::pow(10, random.real(-1.4, 0.7)),
                  .exercise = exercise};
  for (Asset& asset : problem.assets) {
    asset.volatility = random.real(0.05, 0.7);
    asset.spot = problem.strike *
                 std::exp(random.real(-1.5, 1.5) * asset.volatility * std::sqrt(problem.maturity));
    asset.dividend = random.real(0, 0.1);
  }
  for (int pair = 0; pair < assets * (assets - 1) / 2; ++pair)
    problem.correlations.push_back(random.real(-0.4, 0.6));
  for (int twelfth = 1; twelfth < 12 && problem.exercise == Exercise::bermudan; ++twelfth) {
    if (random.integer(0, 2) == 0) problem.dates.push_back(problem.maturity * twelfth / 12);
  }
  return problem;
}

inline Problem random_contract(Random& random, int assets, const std::string& formula,
                               Exercise exercise = Exercise::european) {
  Problem problem = random_contract(random, assets, Payoff::put, exercise);
  problem.payoff_formula = formula;
  return problem;
}

inline Exercise style_of(int seed) {
  return std::array{Exercise::american, Exercise::european, Exercise::bermudan}[seed % 3];
}

/// The estimate must cover the error, and be below `loosest` times the scale.
inline void expect_honest(const Result& result, double reference, double scale, double loosest,
                          double reference_error = 2e-7) {
  EXPECT_NEAR(result.price, reference, result.error_estimate + reference_error * scale);
  EXPECT_LT(result.error_estimate, loosest * scale);
}

}  // namespace halostep::test
