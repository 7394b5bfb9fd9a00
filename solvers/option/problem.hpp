#pragma once

#include <cstdint>
#include <vector>

namespace halostep::option {

/// An asset in the Black-Scholes model. Rates are continuous and yearly: 0.2 is 20%.
struct Asset {
  double spot = 0;
  double volatility = 0;
  double dividend = 0;
};

enum class Payoff : std::uint8_t {
  put,
  call,
  geometric_put,  ///< on the geometric mean of the assets
  basket_put,     ///< on their arithmetic mean
  max_call,       ///< on the dearest
};

enum class Exercise : std::uint8_t { american, european, bermudan };

struct Problem {
  std::vector<Asset> assets;  ///< one to three
  /// Of assets 1 and 2, 1 and 3, and 2 and 3; or one for all pairs; or none if they are
  /// independent.
  std::vector<double> correlations{};
  double rate = 0;
  Payoff payoff = Payoff::put;
  double strike = 0;
  double maturity = 0;  ///< in years
  Exercise exercise = Exercise::american;
  /// For a Bermudan option, in years from now and in order. It can also be exercised at maturity.
  std::vector<double> dates{};
};

struct Options {
  /// Multiplies the nodes on an axis and the time steps. The error estimate falls with its square.
  double refinement = 1;
};

}  // namespace halostep::option
