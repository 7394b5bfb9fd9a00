#pragma once
// The faces of the domain, as options name them.

#include <bitset>

#include <halostep/apps/options/setting.hpp>

namespace halostep::obstacle {

/// A face of the box has the number 2 * axis + side, where side is 0 at the first node.
inline constexpr std::array<std::string_view, 7> face_names{"x0", "x1", "y0",  "y1",
                                                            "z0", "z1", "wall"};
inline constexpr int face_count = face_names.size();
inline constexpr int wall_face = 6;  ///< the surface of the level set

using Faces = std::bitset<face_count>;
Faces parse_faces(const Setting& setting);
std::string faces_text(const Faces& faces);

using Axes = std::array<bool, 3>;
Axes parse_axes(const Setting& setting);
std::string axes_text(const Axes& axes);

/// FACE=DATA, where FACE may be a list.
struct FaceData {
  Faces faces;
  Setting data;
};
FaceData parse_face_data(const Setting& setting);

}  // namespace halostep::obstacle
