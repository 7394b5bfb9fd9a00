#pragma once
// The options that put another condition in place of a face's given values.

#include <halostep/apps/commands/obstacle/options.hpp>

namespace halostep::obstacle {

/// The DATA of each --flux and --transfer.
std::vector<Setting> data_on_faces(const ObstacleSettings& settings);

/// Sets what --periodic, --zero-flux, --flux and --transfer ask for, and refuses two conditions on
/// one face. The problem must have its grid and its level set.
void read_face_conditions(ObstacleSettings& settings, Problem& problem);

}  // namespace halostep::obstacle
