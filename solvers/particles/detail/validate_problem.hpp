#pragma once

#include <halostep/core/device.hpp>
#include <halostep/solvers/particles/problem.hpp>

namespace halostep::particles {

/// Throws an input error if something in the problem is out of its range.
void validate(const Device& device, const Problem& problem);

}  // namespace halostep::particles
