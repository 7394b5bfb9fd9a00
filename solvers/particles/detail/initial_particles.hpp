#pragma once
// What the solver needs to know of a problem's particles, whether they lie on the host or on its
// device.

#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/core/device.hpp>
#include <halostep/solvers/particles/problem.hpp>

namespace halostep::particles {

/// The sizes that set the units of the pair sums.
struct ParticleScales {
  Bounds bounds;
  double farthest;  ///< the largest distance from the origin
  double mass;      ///< the largest
  double charge;    ///< the largest in magnitude
};

/// The problem must be valid.
ParticleScales scales_of(const Device& device, const Problem& problem);

/// Whether all values are finite, all masses are valid, and, if they must, all positions differ.
bool are_valid(const Device& device, const DeviceParticles& particles, bool must_differ);

}  // namespace halostep::particles
