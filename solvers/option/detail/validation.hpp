#pragma once
// The limits of a problem. Each function throws an input error if a number is out of its range.
// BlackScholesTransform checks the correlations, since it factors their matrix, and PayoffProgram
// checks the payoff's formula.

#include <span>

#include <halostep/solvers/option/detail/market/term_structure.hpp>

namespace halostep::option {

/// Everything but the values of the rate, the dividend yields and the volatilities.
void validate(const Problem& problem, const Options& options);
/// Those values at one time.
void validate(const MarketTerms& terms);
/// The mean of the rate and the root mean squares of the volatilities, over the option's life.
void validate_means(const Problem& problem, double rate, std::span<const double> volatilities);

/// The limit of a constant volatility for this maturity.
double max_volatility(double maturity);

}  // namespace halostep::option
