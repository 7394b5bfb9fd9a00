#pragma once

#include <halostep/apps/commands/field/input.hpp>
#include <halostep/core/detail/math/bounds.hpp>

namespace halostep::field {

/// Sets the request's Poisson-Boltzmann problem and its options, from all the atoms, the bounds of
/// their centres, and this rank's share of the table that they came from. Unless the request has
/// points, the grid also becomes its targets. Collective.
void read_solvation(const Communicator& comm, FieldSettings& settings, const PointTable& table,
                    std::vector<solvation::Atom> atoms, const Bounds& centres, Request& request);

}  // namespace halostep::field
