#include <halostep/io/vtk_links.hpp>

namespace halostep {
namespace {

using hdf5::check;
using hdf5::Handle;

template <class T>
void set(hid_t vtk, const std::string& name, const std::vector<T>& values) {
  hdf5::write_list_attribute(vtk, name, std::span(values));
}

template <class T>
void store(hid_t vtk, const std::string& name, const std::vector<T>& values) {
  hdf5::write_dataset(vtk, name, hdf5::list_space(values.size()), values.data());
}

void link(hid_t group, const std::string& name, const std::string& dataset) {
  check(H5Lcreate_soft(("/" + dataset).c_str(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void describe_image(hid_t vtk, const Snapshot& result) {
  const Grid& grid = result.grid;
  hdf5::write_fixed_text(vtk, "Type", "ImageData");
  set<std::int64_t>(vtk, "WholeExtent",
                    {0, grid.shape.x - 1, 0, grid.shape.y - 1, 0, grid.shape.z - 1});
  set<double>(vtk, "Origin", {grid.first[0], grid.first[1], grid.first[2]});
  set<double>(vtk, "Spacing",
              {result.viewer_spacing(0), result.viewer_spacing(1), result.viewer_spacing(2)});
  set<double>(vtk, "Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});
}

/// One cell holds all the points.
void describe_cloud(hid_t vtk, std::int64_t points) {
  constexpr std::uint8_t poly_vertex = 2;
  hdf5::write_fixed_text(vtk, "Type", "UnstructuredGrid");
  store<std::int64_t>(vtk, "NumberOfPoints", {points});
  store<std::int64_t>(vtk, "NumberOfCells", {1});
  store<std::int64_t>(vtk, "NumberOfConnectivityIds", {points});
  store<std::int64_t>(vtk, "Offsets", {0, points});
  store<std::uint8_t>(vtk, "Types", {poly_vertex});
  link(vtk, "Points", "position");
  link(vtk, "Connectivity", "index");
}

}  // namespace

void write_vtk_links(hid_t file, const Snapshot& result) {
  const Handle vtk = hdf5::create_group(file, "VTKHDF");
  set<std::int64_t>(vtk, "Version", {1, 0});
  if (result.is_list) {
    describe_cloud(vtk, result.grid.shape.x);
  } else {
    describe_image(vtk, result);
  }
  const Handle point_data = hdf5::create_group(vtk, "PointData");
  for (const DistributedField& field : std::span(result.fields).subspan(result.is_list ? 1 : 0))
    link(point_data, field.name, field.name);
}

}  // namespace halostep
