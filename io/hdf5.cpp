#include <halostep/io/hdf5.hpp>

#include <halostep/core/error.hpp>

namespace halostep::hdf5 {
namespace {

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* text) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
  return 0;
}

/// A failed system call is described with a page of detail around the system's own words.
std::string system_message(const std::string& description) {
  const std::string marker = "error message = '";
  const std::size_t found = description.find(marker);
  if (found == std::string::npos) return description;
  const std::size_t start = found + marker.size();
  return description.substr(start, description.find('\'', start) - start);
}

}  // namespace

void silence() { check(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr)); }

void fail() {
  std::string cause = "HDF5 failed";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  throw machine_error(system_message(cause));
}

Handle scalar_space() { return Handle(H5Screate(H5S_SCALAR)); }

Handle list_space(std::size_t length) {
  const hsize_t extent = length;
  return Handle(H5Screate_simple(1, &extent, nullptr));
}

Handle grid_space(Index3 shape) {
  return Handle(H5Screate_simple(3, extents(shape).data(), nullptr));
}

Handle selection(Index3 shape, const Box& box) {
  Handle space = grid_space(shape);
  check(box.empty() ? H5Sselect_none(space)
                    : H5Sselect_hyperslab(space, H5S_SELECT_SET, extents(box.lower).data(), nullptr,
                                          extents(box.shape()).data(), nullptr));
  return space;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, hid_t space,
                     const void* data) {
  const Handle attribute(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, data));
}

void write_attribute(hid_t object, const std::string& name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  const char* characters = text.c_str();
  write_attribute(object, name, type, scalar_space(), static_cast<const void*>(&characters));
}

}  // namespace halostep::hdf5
