#pragma once

#include <halostep/apps/commands/field/input.hpp>
#include <halostep/apps/run/summary.hpp>

namespace halostep::field {

/// The worst of each figure, or its sum, over the species that have been started.
Result combined_result(std::span<const Solver> solvers);
/// `targets` is the shape of the grid, or (n, 1, 1) for n points.
Summary summary_of(const Request& request, const Result& result, Index3 targets);

// These add to a summary what the models have in common.
void describe_units(const Request& request, Summary& summary);
/// It does nothing unless the sources are a molecule.
void describe_molecule(const Request& request, const std::string& model, Summary& summary);

}  // namespace halostep::field
