#pragma once

#include <halostep/apps/run/output_options.hpp>
#include <halostep/solvers/option/solver.hpp>

namespace halostep::option {

inline constexpr auto payoff_names = choice_list<Payoff>({{"put", Payoff::put},
                                                          {"call", Payoff::call},
                                                          {"geometric-put", Payoff::geometric_put},
                                                          {"basket-put", Payoff::basket_put},
                                                          {"max-call", Payoff::max_call}});
inline constexpr auto exercise_names = choice_list<Exercise>({{"american", Exercise::american},
                                                              {"european", Exercise::european},
                                                              {"bermudan", Exercise::bermudan}});

/// A single 0 stands for none, for any number of assets.
inline std::vector<double> parse_correlations(const Setting& setting) {
  return setting.is("0") ? std::vector<double>() : setting.numbers({1, 3}, "R or R12,R13,R23");
}

/// The options of `halostep option`; see apps/options/option.hpp.
struct OptionSettings : Settings {
  OptionGroup contract = group("Contract");
  Option<std::string> payoff =
      contract.add("payoff", as::text("FORMULA"), "put",
                   "put, call, geometric-put, basket-put (of the mean), max-call, or a formula in "
                   "the prices s1, "
                   "s2, s3 and the strike k; exercise pays it if it is positive");
  Option<std::string> exercise = contract.add(
      "exercise", as::text("STYLE"), "american",
      "american, european, bermudan:N for N evenly spaced dates, or bermudan:T1,T2,... in years");
  Option<double> strike =
      contract.add("strike", as::number("K"), "",
                   "in the currency of the spots; a formula needs it only if it uses k");
  Option<double> maturity = contract.add("maturity", as::number("YEARS"), "", "from now");
  Option<std::vector<double>> spot = contract.add(
      "spot", as::numbers("S1[,S2,S3]", {1, 2, 3}, "S1[,S2,S3], for up to three assets"), "",
      "today's price of each asset");
  Option<std::string> volatility =
      contract.add("volatility", as::text("LIST"), "",
                   "of each asset, or one for all; each may be a formula of t");
  Option<std::string> dividend =
      contract.add("dividend", as::text("LIST"), "0",
                   "the yield of each asset, or one for all; each may be a formula of t");
  Option<std::string> cash_dividend = contract.add(
      "cash-dividend", as::text("TIME=AMOUNT"), "",
      "of a single asset, with its ex-dividend date in years; it may be repeated", repeatable);
  Option<std::vector<double>> correlation =
      contract.add("correlation", as::custom("LIST", parse_correlations), "",
                   "one for all pairs, or those of 1 and 2, 1 and 3, 2 and 3 (default: 0)");
  Option<std::string> rate =
      contract.add("rate", as::text("R"), "0", "the risk-free rate, which may be a formula of t");
  Option<double> refinement = contract.add("refinement", as::number("F"), "1",
                                           "multiplies the nodes on an axis; from 0.25 to 32");
  Option<bool> greeks = contract.flag("greeks", "also give gamma, vega, theta and rho");
  Option<double> implied_from =
      contract.add("implied-from", as::number("PRICE"), "",
                   "find the volatility of a single asset at which the option has this price");

  OptionGroup many = group("Many contracts");
  Option<std::filesystem::path> book =
      many.add("book", as::table("FILE.csv"), "",
               "one contract per row, with the options above as columns; those given here apply "
               "where a row has no value");

  OutputOptions output{*this, {.other_formats = "FILE.csv is the --book with its results"}};

  /// The options that a row of a book can set.
  [[nodiscard]] std::vector<AnyOption> terms() const {
    return {spot,     strike,        maturity,    volatility, payoff, exercise,    rate,
            dividend, cash_dividend, correlation, refinement, greeks, implied_from};
  }
};

}  // namespace halostep::option
