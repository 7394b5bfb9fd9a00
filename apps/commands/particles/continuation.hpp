#pragma once

#include <halostep/apps/commands/particles/options.hpp>

namespace halostep::particles {

/// If the input is a result of `particles`, warns of its time and of each of its physical
/// settings that this run replaces by a default. An option that is given is taken as meant.
void warn_of_dropped_settings(ParticlesSettings& settings);

}  // namespace halostep::particles
