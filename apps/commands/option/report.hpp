#pragma once

#include <halostep/apps/commands/option/input.hpp>
#include <halostep/apps/run/summary.hpp>

namespace halostep::option {

Summary summary_of(const Request& request, const Result& result);

/// What the user should know about this contract or the accuracy of its result, or "".
std::string warning_of(const Problem& problem, const Result& result);

/// Adds what the result file holds besides the fields and the summary.
void add_boundary_and_gamma(const Result& result, Snapshot& snapshot);

}  // namespace halostep::option
