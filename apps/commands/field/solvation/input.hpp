#pragma once

#include <halostep/apps/commands/field/input.hpp>
#include <halostep/core/detail/math/bounds.hpp>

namespace halostep::field {

/// Sets the request's Poisson-Boltzmann problem and its options, from the ranks' shares of the
/// atoms and the bounds of all. Unless the request has points, the grid also becomes its targets.
/// Collective.
void read_solvation(const Communicator& comm, FieldSettings& settings, const PointTable& table,
                    const std::vector<Vector3>& positions, const Bounds& centres, Request& request);

}  // namespace halostep::field
