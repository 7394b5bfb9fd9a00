#pragma once
// The options that give the diffusion, the convection and the reaction.

#include <halostep/apps/commands/obstacle/options.hpp>

namespace halostep::obstacle {

/// Sets the coefficients of a problem that has its grid. Whatever is constant goes into the
/// constant members, with which the solver is fastest.
void read_coefficients(ObstacleSettings& settings, Problem& problem);

}  // namespace halostep::obstacle
