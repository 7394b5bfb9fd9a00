#pragma once

#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>

namespace halostep::obstacle {

/// Throws an input error if a number in the problem is out of its range.
void validate(const Problem& problem);

/// Chooses the method and the relaxation, if the options leave them open. Throws an input error if
/// they cannot converge.
IterationSettings resolve_options(const Options& options);
/// The relaxation alone has to wait for the operator.
double resolve_relaxation(const Problem& problem, const Options& options, Method method,
                          const LinearOperator& a, bool is_singular);

}  // namespace halostep::obstacle
