#pragma once

#include <halostep/solvers/particles/detail/state/particle_state.hpp>

namespace halostep::particles {

/// Over the particles of all ranks.
struct StrengthTotals {
  double particles;
  double sources;  ///< those that are not tracers
  double mass;
  double charge;
  double absolute_charge;
  double least_specific_charge;  ///< in magnitude, and 0 if any particle is neutral
  double least_charge;           ///< likewise
};

/// Collective.
StrengthTotals totals_of(const Communicator& comm, const ParticleState& state);

}  // namespace halostep::particles
