#pragma once

#include <halostep/apps/run/summary.hpp>
#include <halostep/solvers/particles/solver.hpp>

namespace halostep::particles {

Summary summary_of(const Problem& problem, const Options& options, const Result& result);
/// Of an unresolved encounter, and of a speed near that of light.
/// `is_charged` says whether any particle is, and is called only if that matters.
std::vector<std::string> motion_warnings(const Problem& problem, const Result& result,
                                         const std::function<bool()>& is_charged);
/// Adds the history of energy and momentum, and the trajectories.
void add_history(Snapshot& snapshot, const Result& result);

}  // namespace halostep::particles
