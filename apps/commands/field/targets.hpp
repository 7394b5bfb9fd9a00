#pragma once

#include <halostep/apps/commands/field/options.hpp>
#include <halostep/core/detail/math/bounds.hpp>

namespace halostep::field {

/// The default of --padding in a uniform medium.
double usual_padding(const Bounds& sources, bool molecule);

/// The grid that the options describe, by default around the sources. Its shape and its domain are
/// resolved for the result's `config`.
Grid read_target_grid(FieldSettings& settings, const Bounds& sources, double default_padding);

}  // namespace halostep::field
