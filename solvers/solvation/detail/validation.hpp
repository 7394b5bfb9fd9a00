#pragma once
// Each of these throws an input error.

#include <string_view>

#include <halostep/solvers/solvation/problem.hpp>

namespace halostep::solvation {

void validate(const Problem& problem);
/// The options of the sums over the charges.
field::Options checked_sum_options(const Options& options);

/// The cause is a sentence without its subject.
[[noreturn]] void refuse_atom(const Problem& problem, std::int64_t index, std::string_view cause);

}  // namespace halostep::solvation
