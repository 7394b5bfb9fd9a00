#include <halostep/apps/commands/obstacle/faces.hpp>

#include <halostep/apps/options/value_types.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep::obstacle {
namespace {

constexpr std::array<std::string_view, 3> axis_names{"x", "y", "z"};

/// Sets a flag for each item of a comma list.
template <class Flags>
Flags parse_names(const Setting& setting, std::span<const std::string_view> names,
                  std::string_view expected) {
  Flags flags{};
  for (const std::string_view name : setting.items()) {
    const auto found = std::ranges::find(names, lower_case(trim(name)));
    if (found == names.end()) setting.fail_as(expected);
    flags[found - names.begin()] = true;
  }
  return flags;
}

template <class Flags>
std::string names_text(const Flags& flags, std::span<const std::string_view> names) {
  std::vector<std::string_view> chosen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (flags[i]) chosen.push_back(names[i]);
  }
  return comma_list(chosen);
}

}  // namespace

Faces parse_faces(const Setting& setting) {
  return parse_names<Faces>(setting, face_names, "a list of faces such as x0,y1 or wall");
}

std::string faces_text(const Faces& faces) { return names_text(faces, face_names); }

Axes parse_axes(const Setting& setting) {
  return parse_names<Axes>(setting, axis_names, "a list of axes such as x,y");
}

std::string axes_text(const Axes& axes) { return names_text(axes, axis_names); }

FaceData parse_face_data(const Setting& setting) {
  const std::string_view text = setting.text();
  const std::size_t sign = text.find('=');
  const std::string_view data = sign == std::string_view::npos ? "" : trim(text.substr(sign + 1));
  if (data.empty()) setting.fail_as("a face with its data, such as x1=750 or wall=2*x");
  return {parse_faces(setting.part(trim(text.substr(0, sign)))), setting.part(data)};
}

}  // namespace halostep::obstacle
