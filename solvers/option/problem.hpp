#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <halostep/comm/halo_route.hpp>
#include <halostep/core/formula.hpp>

/// Prices of American, Bermudan and European options on up to three assets.
namespace halostep::option {

/// An asset in the Black-Scholes model. Rates are yearly and continuously compounded: 0.2 is 20%.
struct Asset {
  double spot = 0;  ///< Today's price, from 1e-30 to 1e30, in the currency of the strike.
  /// Positive and below 3. Its product with the square root of the maturity must be at most 3.
  double volatility = 0;
  double dividend = 0;  ///< The dividend yield, between -1 and 1.
};

/// What exercise pays, if that is positive, for the strike K and the assets' prices S.
enum class Payoff : std::uint8_t {
  put,            ///< K - S, on one asset.
  call,           ///< S - K, on one asset.
  geometric_put,  ///< K minus the geometric mean of the prices.
  basket_put,     ///< K minus their arithmetic mean.
  max_call,       ///< The highest price minus K.
};

/// When the option can be exercised.
enum class Exercise : std::uint8_t {
  american,  ///< At any time up to maturity.
  european,  ///< At maturity only.
  bermudan,  ///< At Problem::dates, and at maturity.
};

/// A payment that lowers the price of an asset by its amount, though not below zero.
struct CashDividend {
  double time = 0;    ///< The ex-dividend date, in years from today. It must be positive.
  double amount = 0;  ///< In the currency of the spot. It must not be negative.
};

/// A contract and its market. All ranks must give the same problem.
struct Problem {
  std::vector<Asset> assets;  ///< From one to three assets.
  /// The correlations of assets 1 and 2, 1 and 3, and 2 and 3; or one value for all pairs; or none
  /// if the assets are independent. Their matrix must be positive definite.
  std::vector<double> correlations{};
  /// The risk-free interest rate, between -1 and 1. Its product with the maturity must be at least
  /// -2.
  double rate = 0;
  Payoff payoff = Payoff::put;             ///< What exercise pays.
  double strike = 0;                       ///< From 1e-30 to 1e30.
  double maturity = 0;                     ///< In years from today, from 1e-8 to 100.
  Exercise exercise = Exercise::american;  ///< When the option can be exercised.
  /// For a Bermudan option only: up to 1,000 exercise dates, in years from today. They must
  /// be positive, increasing and not after maturity.
  std::vector<double> dates{};

  /// If it is not empty, this replaces `payoff`: a Formula in the prices s1, s2 and s3 and the
  /// strike k, such as "max(s1, s2) - k". The strike may then be zero or negative.
  std::string payoff_formula{};
  /// For one asset only: up to 1,000 dividends, in any order. Those after maturity have no effect.
  std::vector<CashDividend> cash_dividends{};
  /// If it is set, this replaces `rate`: the instantaneous rate as a formula of t, the time in
  /// years from today.
  std::optional<Formula> rate_curve{};
  /// None, or one for each asset: formulas of t that replace Asset::volatility.
  std::vector<Formula> volatility_curves{};
  /// None, or one for each asset: formulas of t that replace Asset::dividend.
  std::vector<Formula> dividend_curves{};
};

/// How an option is priced.
struct Options {
  /// From 0.25 to 32. It multiplies the cells on each axis, and its square multiplies the time
  /// steps. The error estimate usually falls with its square, or faster.
  double refinement = 1;
  HaloRoute halo_route = HaloRoute::automatic;  ///< How halos travel between GPUs.
  /// Whether to compute Result::greeks. With n assets that takes n + 2 times as long.
  bool greeks = false;
};

}  // namespace halostep::option
