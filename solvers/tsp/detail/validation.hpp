#pragma once

#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::tsp {

/// These throw an input error.
void validate(const Options& options);
void validate(const Problem& problem);

}  // namespace halostep::tsp
