#pragma once

#include <halostep/apps/commands/field/input.hpp>
#include <halostep/solvers/solvation/solver.hpp>

namespace halostep::field {

Summary solvation_summary(const Request& request, const solvation::Problem& problem,
                          const solvation::Result& result);
/// The reasons to doubt a finished run.
std::vector<std::string> solvation_warnings(const solvation::Problem& problem,
                                            const solvation::Result& result);

}  // namespace halostep::field
