#pragma once

#include <halostep/solvers/automaton/solver.hpp>

namespace halostep::automaton {

/// The most cells that HashLife reads one by one.
inline constexpr double most_dense_cells = 0x1p33;

// Each throws an input error that names the first fault.
void validate(const Rule& rule);
void validate(const Problem& problem, const Options& options);
/// Returns the region's shape.
Index3 validate_window(const Region& region, Index3 shape, Edges edges);

}  // namespace halostep::automaton
