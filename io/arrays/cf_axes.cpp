#include <halostep/io/arrays/cf_axes.hpp>

#include <sstream>

#include <hdf5_hl.h>

#include <halostep/core/detail/text/text.hpp>
#include <halostep/io/hdf5/hdf5_input.hpp>

namespace halostep {
namespace {

/// The names, standard names and units that mark each role, between spaces.
constexpr std::array<std::string_view, 4> role_words{
    " x nx lon long longitude rlon easting west_east grid_longitude projection_x_coordinate "
    "degrees_east degree_east degrees_e degree_e degreese degreee ",
    " y ny lat latitude rlat northing south_north grid_latitude projection_y_coordinate "
    "degrees_north degree_north degrees_n degree_n degreesn degreen ",
    " z nz depth lev level plev altitude bottom_top ", " t time times "};

AxisRole role_of_word(std::string_view word) {
  const std::string spaced = " " + lower_case(trim(word)) + " ";
  std::size_t role = 0;
  while (role < role_words.size() && role_words[role].find(spaced) == std::string_view::npos)
    ++role;
  return static_cast<AxisRole>(role);
}

std::string base_name_of(hid_t dataset) {
  const std::string path = hdf5::path_of(dataset);
  return path.substr(path.rfind('/') + 1);
}

/// `text` gives an attribute of the coordinates, or "".
AxisRole role_of_coordinates(const std::string& name,
                             const std::function<std::string(const char*)>& text) {
  // The unit "t" is the tonne.
  const std::string units = text("units").starts_with("degree") ? text("units") : "";
  for (const std::string& word : {text("axis"), name, text("NAME"), text("standard_name"), units}) {
    if (role_of_word(word) != AxisRole::unknown) return role_of_word(word);
  }
  if (text("units").find(" since ") != std::string::npos) return AxisRole::time;
  const bool is_vertical = !text("positive").empty() || text("standard_name") == "height";
  return is_vertical ? AxisRole::z : AxisRole::unknown;
}

AxisRole role_of_scale(hid_t scale) {
  return role_of_coordinates(base_name_of(scale),
                             [&](const char* name) { return hdf5::text_attribute(scale, name); });
}

bool has_one_axis_of(hid_t dataset, std::size_t length) {
  return H5Iget_type(dataset) == H5I_DATASET && hdf5::shape_of(dataset) == std::vector{length};
}

/// HDF5 trusts these attributes to have a reference or a text for each axis. They do not if a
/// script has copied them to a slice of the dataset, or has written them itself.
bool has_sound_axis_attributes(hid_t dataset) {
  const auto is_sound = [&](const char* name, H5T_class_t kind) {
    if (H5Aexists(dataset, name) <= 0) return true;
    const hdf5::Handle list(H5Aopen(dataset, name, H5P_DEFAULT));
    const hdf5::Handle type(H5Aget_type(list));
    return H5Sget_simple_extent_npoints(hdf5::Handle(H5Aget_space(list))) ==
               std::ssize(hdf5::shape_of(dataset)) &&
           H5Tget_class(type) == kind &&
           (kind == H5T_STRING ? H5Tis_variable_str(type)
                               : H5Tequal(hdf5::Handle(H5Tget_super(type)), H5T_STD_REF_OBJ)) > 0;
  };
  return is_sound("DIMENSION_LIST", H5T_VLEN) && is_sound("DIMENSION_LABELS", H5T_STRING);
}

/// The first scale of an axis. A dataset that was copied from another file keeps references that
/// lead nowhere, so the target is checked.
hdf5::Handle scale_of(hid_t dataset, unsigned axis, std::size_t length) {
  hdf5::Handle found;
  const auto keep = [](hid_t, unsigned, hid_t scale, void* to) -> herr_t {
    *static_cast<hid_t*>(to) = H5Oopen(scale, ".", H5P_DEFAULT);
    return 1;
  };
  hid_t scale = H5I_INVALID_HID;
  if (H5Aexists(dataset, "DIMENSION_LIST") > 0)
    H5DSiterate_scales(dataset, axis, nullptr, keep, &scale);
  else if (hdf5::text_attribute(dataset, "CLASS") == "DIMENSION_SCALE" && axis == 0)
    keep(dataset, axis, dataset, &scale);
  if (scale >= 0) found = hdf5::Handle(scale);
  if (scale < 0 || hdf5::text_attribute(found, "CLASS") != "DIMENSION_SCALE") return {};
  // netCDF does not extend the scale of an unlimited dimension that has no variable.
  return has_one_axis_of(found, length) || is_bare_dimension(found) ? std::move(found)
                                                                    : hdf5::Handle();
}

bool holds_coordinates(hid_t scale) {
  const H5T_class_t kind = H5Tget_class(hdf5::Handle(H5Dget_type(scale)));
  return !is_bare_dimension(scale) && (kind == H5T_INTEGER || kind == H5T_FLOAT);
}

/// A dimension without a variable may have an auxiliary one, which the attribute `coordinates`
/// lists.
void adopt_auxiliary_coordinates(hid_t dataset, std::size_t length, CfAxis& axis) {
  const std::string path = hdf5::path_of(dataset);
  std::istringstream names(hdf5::text_attribute(dataset, "coordinates"));
  for (std::string name; names >> name;) {
    if (!name.starts_with('/')) name.insert(0, path.substr(0, path.rfind('/') + 1));
    const hid_t found = H5Dopen2(dataset, name.c_str(), H5P_DEFAULT);
    if (found < 0) continue;
    hdf5::Handle variable(found);
    if (!has_one_axis_of(variable, length) || !holds_coordinates(variable) ||
        !has_sound_axis_attributes(variable))
      continue;
    const hdf5::Handle dimension = scale_of(variable, 0, length);
    const AxisRole role = role_of_scale(variable);
    if (dimension < 0 || base_name_of(dimension) != axis.name || role == AxisRole::unknown ||
        (axis.role != AxisRole::unknown && axis.role != role))
      continue;
    axis.role = role;
    axis.coordinates = std::move(variable);
    return;
  }
}

CfAxis cf_axis_of(hid_t dataset, unsigned index, std::size_t length) {
  std::array<char, 64> label{};
  if (H5Aexists(dataset, "DIMENSION_LABELS") > 0)
    H5DSget_label(dataset, index, label.data(), label.size());
  CfAxis axis{label.data(), role_of_word(label.data())};
  hdf5::Handle scale = scale_of(dataset, index, length);
  if (scale < 0) return axis;
  if (axis.name.empty()) axis.name = base_name_of(scale);
  if (axis.role == AxisRole::unknown) axis.role = role_of_scale(scale);
  if (holds_coordinates(scale))
    axis.coordinates = std::move(scale);
  else
    adopt_auxiliary_coordinates(dataset, length, axis);
  return axis;
}

}  // namespace

std::vector<CfAxis> cf_axes_of(hid_t dataset) {
  const std::vector<std::size_t> shape = hdf5::shape_of(dataset);
  std::vector<CfAxis> axes(shape.size());
  if (!has_sound_axis_attributes(dataset)) return axes;
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    axes[axis] = cf_axis_of(dataset, axis, shape[axis]);
  return axes;
}

std::vector<CfAxis> cf_axes_of(const MemoryArray& array) {
  std::vector<CfAxis> axes;
  for (const MemoryArray::Axis& axis : array.axes) {
    const AxisRole role = role_of_coordinates(axis.name, [&](const char* name) {
      return axis.attributes.contains(name) ? axis.attributes.at(name) : "";
    });
    axes.push_back({.name = axis.name, .role = role, .in_memory = axis});
  }
  return axes;
}

bool is_bare_dimension(hid_t dataset) {
  return hdf5::text_attribute(dataset, "NAME")
      .starts_with("This is a netCDF dimension but not a netCDF variable");
}

}  // namespace halostep
