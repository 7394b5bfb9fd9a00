#pragma once

#include <halostep/solvers/option/detail/results/sensitivities.hpp>

namespace halostep::option {

/// How many cells around the spot the estimate reads on a level, given the coarsest lattice.
int neighbourhood_radius(const Lattice& coarsest, int level);

/// The quantities at the spot. They are the finest level's, except that a vega is extrapolated.
Quantities best_values(std::span<const LevelValues> levels);

/// Estimates of the errors of the finest level's quantities at the spot.
Quantities estimate_errors(const Setup& setup, std::span<const LevelValues> levels);

}  // namespace halostep::option
