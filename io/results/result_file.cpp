// A result file is written in two passes. First all ranks write the distributed data. Then the root
// rank reopens the file alone and adds attributes, dimension scales and tables.

#include <halostep/io/results/result_file.hpp>

#include <numeric>

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <halostep/core/detail/device/host.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/io/hdf5/hdf5.hpp>
#include <halostep/io/results/vtk_links.hpp>

namespace halostep {
namespace {

using hdf5::check;
using hdf5::create_group;
using hdf5::Handle;
using hdf5::write_dataset;

/// The dataset 0, 1, 2, ... that numbers the items of a list, and is their dimension scale.
constexpr const char* index_name = "index";

/// With an empty shape, the dataset has one row for each row of the column.
Handle write_column(hid_t parent, const Column& column, Extents shape = {}) {
  Handle dataset = std::visit(
      [&]<class T>(const std::vector<T>& values) {
        if constexpr (std::is_same_v<T, std::string>) {
          return hdf5::write_texts(parent, column.name, values);
        } else {
          if (shape.empty()) shape = {values.size() / column.components};
          if (column.components > 1) shape.push_back(column.components);
          return write_dataset(parent, column.name, hdf5::array_space(shape), values.data());
        }
      },
      column.values);
  if (!column.units.empty()) hdf5::write_attribute(dataset, "units", column.units);
  return dataset;
}

Handle write_scale(hid_t parent, const Column& column) {
  Handle scale = write_column(parent, column);
  check(H5DSset_scale(scale, column.name.c_str()));
  return scale;
}

Handle write_component_scale(hid_t parent, int components) {
  return write_scale(parent, numbering("component", components));
}

void write_table(hid_t file, const Table& table) {
  HALOSTEP_ASSERT(!table.columns.empty());
  const Handle group =
      table.name == "/" ? Handle(H5Gopen2(file, "/", H5P_DEFAULT)) : create_group(file, table.name);
  const Handle scale = write_scale(group, table.columns.front());
  for (const Column& column : std::span(table.columns).subspan(1)) {
    const Handle dataset = write_column(group, column);
    check(H5DSattach_scale(dataset, scale, 0));
    if (column.components > 1)
      check(H5DSattach_scale(dataset, write_component_scale(group, column.components), 1));
  }
}

void write_attribute(hid_t object, const Attribute& attribute) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) {
          hdf5::write_attribute(object, attribute.name, hdf5::type_of<T>(), hdf5::scalar_space(),
                                &value);
        } else if constexpr (std::is_same_v<T, std::string>) {
          hdf5::write_attribute(object, attribute.name, value);
        } else {
          hdf5::write_list_attribute(object, attribute.name, std::span(value));
        }
      },
      attribute.value);
}

void write_array(hid_t file, const Array& array) {
  const Handle group = create_group(file, array.name);
  std::vector<Handle> scales;
  Extents shape;
  shape.reserve(array.scales.size());
  for (const Column& scale : array.scales)
    shape.push_back(hdf5::shape_of(scales.emplace_back(write_scale(group, scale))).front());
  const Handle data = write_column(group, array.data, shape);
  for (unsigned axis = 0; axis < scales.size(); ++axis)
    check(H5DSattach_scale(data, scales[axis], axis));
}

using Scales = std::vector<Handle>;

/// Writes the coordinates of the first `dimensions` axes of a grid, the slowest first.
Scales write_coordinate_scales(hid_t file, const Grid& grid, int dimensions,
                               const std::string& units) {
  Scales scales;
  for (int axis = dimensions - 1; axis >= 0; --axis) {
    std::vector<double> positions(grid.shape[axis]);
    for (int i = 0; i < grid.shape[axis]; ++i) positions[i] = grid.coordinate(axis, i);
    scales.push_back(write_scale(file, {std::string(1, "xyz"[axis]), positions, units}));
  }
  return scales;
}

/// Makes a scale of the index, which the first pass has written.
Scales mark_index_scale(hid_t file) {
  Scales scales;
  check(H5DSset_scale(scales.emplace_back(H5Dopen2(file, index_name, H5P_DEFAULT)), index_name));
  return scales;
}

/// The dimension scale of each axis of a scalar field, the slowest first.
Scales write_node_scales(hid_t file, const Geometry& geometry) {
  return std::visit(Overloaded{[&](const GridGeometry& nodes) {
                                 return write_coordinate_scales(file, nodes.grid, 3,
                                                                nodes.length_units);
                               },
                               [&](const ImageGeometry& image) {
                                 return write_coordinate_scales(file, image.grid(), 2, "");
                               },
                               [&](const ListGeometry&) { return mark_index_scale(file); },
                               [&](const PointGeometry&) { return mark_index_scale(file); },
                               [](const MeshGeometry&) { return Scales(); },
                               [](const NoGeometry&) { return Scales(); }},
                    geometry);
}

void describe_fields(hid_t file, const Snapshot& result, const DistributedData& data) {
  Scales scales = write_node_scales(file, result.geometry);
  if (std::ranges::count(data.fields, 3, &DistributedField::components) > 0)
    scales.push_back(write_component_scale(file, 3));
  for (const DistributedField& field : data.fields) {
    const Handle dataset(H5Dopen2(file, field.name.c_str(), H5P_DEFAULT));
    const std::size_t axes = data.layout.shape_of(field).size();
    HALOSTEP_ASSERT(axes <= scales.size());
    for (unsigned axis = 0; axis < axes; ++axis)
      check(H5DSattach_scale(dataset, scales[axis], axis));
    if (!field.units.empty()) hdf5::write_attribute(dataset, "units", field.units);
    // The CF convention, by which xarray takes the time as a coordinate.
    if (result.time) hdf5::write_attribute(dataset, "coordinates", "time");
  }
  if (!result.time) return;
  write_dataset(file, "time", hdf5::scalar_space(), &*result.time);
  write_attribute(file, {"time", *result.time});
}

/// An axis that has a name but no coordinates, marked as netCDF-4 does it. It takes no disk space.
Handle write_bare_scale(hid_t file, const std::string& name, std::size_t length) {
  Handle scale(H5Dcreate2(file, name.c_str(), H5T_NATIVE_FLOAT, hdf5::list_space(length),
                          H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  check(H5DSset_scale(
      scale,
      fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", length).c_str()));
  return scale;
}

void describe_lists(hid_t file, std::span<const DistributedList> lists) {
  for (const DistributedList& list : lists) {
    const Handle dataset(H5Dopen2(file, list.name.c_str(), H5P_DEFAULT));
    std::vector<std::string> axes = list.axes;
    if (list.frame) axes.insert(axes.begin(), "time");
    HALOSTEP_ASSERT(axes.size() == list.shape().size());
    for (unsigned axis = 0; axis < axes.size(); ++axis) {
      const Handle scale = H5Lexists(file, axes[axis].c_str(), H5P_DEFAULT) > 0
                               ? Handle(H5Dopen2(file, axes[axis].c_str(), H5P_DEFAULT))
                               : write_bare_scale(file, axes[axis], list.shape()[axis]);
      check(H5DSattach_scale(dataset, scale, axis));
    }
    if (!list.units.empty()) hdf5::write_attribute(dataset, "units", list.units);
  }
}

/// The second pass, on the root rank.
void write_metadata(const std::filesystem::path& path, const Snapshot& result) {
  const ProfileRange range("io: write metadata");
  const DistributedData data = result.data();
  Handle file = hdf5::open_to_add(path);
  write_attribute(file, {"format_version", result_format_version});
  write_attribute(file, {"halostep_version", version()});
  for (const Attribute& attribute : result.attributes) write_attribute(file, attribute);
  if (!data.fields.empty()) describe_fields(file, result, data);
  if (result.frame_times) write_scale(file, *result.frame_times);
  for (const Table& table : result.tables) write_table(file, table);
  for (const Array& array : result.arrays) write_array(file, array);
  describe_lists(file, data.lists);
  write_vtk_links(file, result);
  file.close();
}

/// Adds the datasets that only the HDF5 format needs, but that are too large for one rank to write.
void add_derived_data(const Geometry& geometry, DistributedData& data) {
  const BoxReader<std::int64_t> index = [](const Box& box, std::span<std::int64_t> to) {
    std::iota(to.begin(), to.end(), box.lower.x);
  };
  std::visit(
      Overloaded{[&](const ListGeometry&) { data.fields.push_back({index_name, index}); },
                 [&](const PointGeometry&) { data.fields.push_back({index_name, index}); },
                 [&](const MeshGeometry& mesh) {
                   std::ranges::move(vtk_cells(mesh), std::back_inserter(data.lists));
                 },
                 [](const GridGeometry&) {}, [](const ImageGeometry&) {}, [](const NoGeometry&) {}},
      geometry);
}

bool is_frame(const DistributedList& list) { return list.frame.has_value(); }

}  // namespace

void ResultWriter::add(const DistributedData& data) {
  write_distributed(file_, std::exchange(mode_, WriteMode::extend), {&data, 1}, encoding_);
}

void ResultWriter::add_frame(const Snapshot& result) {
  DistributedData frame;
  std::ranges::copy_if(result.lists, std::back_inserter(frame.lists), is_frame);
  add(frame);
}

void ResultWriter::finish(const Snapshot& result) {
  DistributedData data = result.data();
  std::erase_if(data.lists, is_frame);
  add_derived_data(result.geometry, data);
  add(data);
  file_.write([&](const std::filesystem::path& temporary) {
    file_.comm().on_root([&] { write_metadata(temporary, result); });
  });
}

void write_result(const Communicator& comm, const std::filesystem::path& path,
                  const Snapshot& result, const Encoding& encoding) {
  ResultWriter writer(comm, path, encoding);
  writer.finish(result);
  writer.commit();
}

}  // namespace halostep
