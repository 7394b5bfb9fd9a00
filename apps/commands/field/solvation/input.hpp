#pragma once

#include <halostep/apps/commands/field/input.hpp>

namespace halostep::field {

/// Sets the request's Poisson-Boltzmann problem and its options, from the ranks' shares of the
/// atoms. Unless the request has points, the grid also becomes its targets. Collective.
void read_solvation(const Communicator& comm, FieldSettings& settings, const PointTable& table,
                    const std::vector<Vector3>& positions, Request& request);

}  // namespace halostep::field
