#pragma once

#include <halostep/solvers/option/problem.hpp>

namespace halostep::option {

inline constexpr int most_dates = 1000;

/// Throws an input error. The correlations are checked where they are factored.
void validate(const Problem& problem, const Options& options);

}  // namespace halostep::option
