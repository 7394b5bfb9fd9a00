// All ranks write the fields. The first then reopens the file alone for the small items, because
// parallel HDF5 cannot write strings of variable length and wants all ranks to agree on each value.

#include <halostep/io/result_file.hpp>

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <halostep/core/detail/host.hpp>
#include <halostep/core/detail/text.hpp>
#include <halostep/io/grid_fields.hpp>
#include <halostep/io/hdf5.hpp>
#include <halostep/io/pending_file.hpp>

namespace halostep {
namespace {

using hdf5::check;
using hdf5::Handle;

Handle create_group(hid_t parent, const std::string& name) {
  return Handle(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

template <class T>
Handle write_dataset(hid_t parent, const std::string& name, hid_t space, const T* values) {
  Handle dataset(H5Dcreate2(parent, name.c_str(), hdf5::type_of<T>(), space, H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT));
  check(H5Dwrite(dataset, hdf5::type_of<T>(), H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  return dataset;
}

Handle write_column(hid_t parent, const Column& column) {
  Handle dataset = std::visit(
      [&](const auto& values) {
        return write_dataset(parent, column.name, hdf5::list_space(values.size()), values.data());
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

void write_table(hid_t file, const Table& table) {
  const Handle group = create_group(file, table.name);
  const Handle scale = write_scale(group, table.columns.front());
  for (const Column& column : std::span(table.columns).subspan(1)) {
    check(H5DSattach_scale(write_column(group, column), scale, 0));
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

void write_coordinates(hid_t file, const GridResult& result) {
  std::vector<Handle> fields;
  fields.reserve(result.fields.size());
  for (const GridField& field : result.fields)
    fields.emplace_back(H5Dopen2(file, field.name.c_str(), H5P_DEFAULT));
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> positions(result.grid.shape[axis]);
    for (int i = 0; i < result.grid.shape[axis]; ++i)
      positions[i] = result.grid.coordinate(axis, i);
    const Handle scale = write_scale(file, {std::string(1, "xyz"[axis]), positions});
    for (const Handle& field : fields) check(H5DSattach_scale(field, scale, 2 - axis));
  }
  if (!result.time) return;
  write_dataset(file, "time", hdf5::scalar_space(), &*result.time);
  write_attribute(file, {"time", *result.time});
  // The CF convention, by which xarray takes the time as a coordinate.
  for (const Handle& field : fields) hdf5::write_attribute(field, "coordinates", "time");
}

void write_vtk_links(hid_t file, const GridResult& result) {
  using Integers = std::vector<std::int64_t>;
  using Reals = std::vector<double>;
  const Grid& grid = result.grid;
  const Handle vtk = create_group(file, "VTKHDF");
  write_attribute(vtk, {"Version", Integers{1, 0}});
  write_attribute(vtk, {"WholeExtent",
                        Integers{0, grid.shape.x - 1, 0, grid.shape.y - 1, 0, grid.shape.z - 1}});
  write_attribute(vtk, {"Origin", Reals(grid.first.begin(), grid.first.end())});
  write_attribute(vtk, {"Spacing", Reals{grid.spacing(0), grid.spacing(1), grid.spacing(2)}});
  write_attribute(vtk, {"Direction", Reals{1, 0, 0, 0, 1, 0, 0, 0, 1}});

  // VTK reads only a string of fixed length here.
  constexpr std::string_view kind = "ImageData";
  const Handle fixed_text(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(fixed_text, kind.size()));
  check(H5Tset_strpad(fixed_text, H5T_STR_NULLPAD));
  hdf5::write_attribute(vtk, "Type", fixed_text, hdf5::scalar_space(), kind.data());

  const Handle point_data = create_group(vtk, "PointData");
  for (const GridField& field : result.fields) {
    check(H5Lcreate_soft(("/" + field.name).c_str(), point_data, field.name.c_str(), H5P_DEFAULT,
                         H5P_DEFAULT));
  }
}

void describe(const std::filesystem::path& path, const GridResult& result) {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  check(H5Pset_file_locking(access, false, true));
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, access));
  write_attribute(file, {"format_version", result_format_version});
  write_attribute(file, {"halostep_version", version()});
  for (const Attribute& attribute : result.attributes) write_attribute(file, attribute);
  write_coordinates(file, result);
  for (const Table& table : result.tables) write_table(file, table);
  write_vtk_links(file, result);
  file.close();
}

}  // namespace

void write_result(const Communicator& ranks, const std::filesystem::path& path,
                  const GridResult& result, const Encoding& encoding) {
  hdf5::silence();
  std::unique_ptr<PendingFile> pending;
  ranks.on_root([&] {
    require_disk_space(path, result, encoding);
    pending = std::make_unique<PendingFile>(path);
  });
  const std::string temporary = ranks.broadcast(pending ? pending->temporary().string() : "", 0);
  try {
    write_grid_fields(ranks, temporary, result, encoding);
    ranks.on_root([&] { describe(temporary, result); });
  } catch (const CollectiveError& error) {
    throw CollectiveError(error.cause(),
                          fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
  ranks.on_root([&] { pending->commit(); });
}

void require_disk_space(const std::filesystem::path& path, const GridResult& result,
                        const Encoding& encoding) {
  if (encoding.compress) return;
  double bytes = 0;
  for (const GridField& field : result.fields) {
    bytes += static_cast<double>(result.grid.shape.product()) * encoding.bytes_of(field);
  }
  std::error_code unknown;
  const auto disk = space(weakly_canonical(absolute(path), unknown).parent_path(), unknown);
  // Some file systems report no size at all.
  if (unknown || disk.capacity == 0 || bytes <= static_cast<double>(disk.available)) return;
  throw machine_error(fmt::format("cannot write {}: it needs {}, and the disk has {} free",
                                  path.string(), bytes_text(bytes),
                                  bytes_text(static_cast<double>(disk.available))));
}

}  // namespace halostep
