#include <halostep/apps/python/native/datasets.hpp>

#include <halostep/apps/python/native/process.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/host.hpp>
#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/io/results/result_file.hpp>

namespace halostep::python {
namespace {

using Names = std::vector<std::string>;

template <class T>
std::string type_name() {
  const char* integer = std::is_signed_v<T> ? "int" : "uint";
  return (std::is_floating_point_v<T> ? "float" : integer) + std::to_string(8 * sizeof(T));
}

template <class List>
py::tuple as_tuple(const List& list) {
  return py::tuple(py::cast(list));
}

py::object empty_array(const Extents& shape, const std::string& type) {
  return py::module_::import("numpy").attr("empty")(as_tuple(shape), type);
}

/// `whole` and `start` are those of a block.
py::tuple dataset(const py::object& values, const Names& dims, const std::string& units,
                  const Extents& whole = {}, const Extents& start = {}) {
  const py::dict attributes;
  if (!units.empty()) attributes["units"] = to_text(units);
  if (whole.empty()) return py::make_tuple(values, as_tuple(dims), attributes);
  return py::make_tuple(values, as_tuple(dims), attributes, as_tuple(whole), as_tuple(start));
}

/// Without a shape, the array has a row for each row of the column.
py::object array_of(const Column& column, std::optional<Extents> shape = {}) {
  return std::visit(
      [&]<class T>(const std::vector<T>& values) {
        Extents extents = shape.value_or(Extents{values.size() / column.components});
        if (column.components > 1) extents.push_back(column.components);
        if constexpr (std::is_same_v<T, std::string>) {
          py::object array = empty_array(extents, "object");
          for (std::size_t i = 0; i < values.size(); ++i) array[py::int_(i)] = to_text(values[i]);
          return array;
        } else {
          py::object array = empty_array(extents, type_name<T>());
          std::ranges::copy(values, values_of<T>(array).begin());
          return array;
        }
      },
      column.values);
}

void add_scale(const py::dict& whole, const std::string& group, const Column& scale) {
  whole[to_text(group + scale.name)] = dataset(array_of(scale), {scale.name}, scale.units);
}

/// Gives the names of its columns.
Names add_table(const py::dict& whole, const Table& table) {
  const std::string group = table.name == "/" ? "" : table.name + "/";
  Names names;
  for (const Column& column : table.columns) {
    Names dims{table.columns.front().name};
    if (column.components > 1) {
      dims.emplace_back("component");
      add_scale(whole, group, numbering("component", column.components));
    }
    whole[to_text(group + column.name)] = dataset(array_of(column), dims, column.units);
    names.push_back(column.name);
  }
  return names;
}

void add_array(const py::dict& whole, const Array& array) {
  Names dims;
  Extents shape;
  for (const Column& scale : array.scales) {
    add_scale(whole, array.name + "/", scale);
    dims.push_back(scale.name);
    shape.push_back(std::visit([](const auto& values) { return values.size(); }, scale.values));
  }
  whole[to_text(array.name + "/" + array.data.name)] =
      dataset(array_of(array.data, shape), dims, array.data.units);
}

/// Adds this rank's part of the coordinates of each axis of the fields, and gives their names, the
/// slowest first.
Names add_node_scales(const py::dict& spread, const Geometry& geometry, const FieldLayout& layout) {
  const auto* nodes = std::get_if<GridGeometry>(&geometry);
  const auto* image = std::get_if<ImageGeometry>(&geometry);
  Names dims;
  for (int axis = layout.slowest_axis(); axis >= 0; --axis) {
    const int first = layout.owned.lower[axis];
    const auto count =
        static_cast<std::size_t>(layout.owned.empty() ? 0 : layout.owned.shape()[axis]);
    Column scale{layout.dimensions == 1 ? "index" : std::string{"xyz"[axis]}, {}};
    if (layout.dimensions == 1) {
      auto& indices = scale.values.emplace<std::vector<std::int64_t>>(count);
      std::iota(indices.begin(), indices.end(), first);
    } else {
      const Grid grid = nodes != nullptr ? nodes->grid : image->grid();
      auto& positions = scale.values.emplace<std::vector<double>>(count);
      for (int i = 0; i < std::ssize(positions); ++i)
        positions[i] = grid.coordinate(axis, first + i);
    }
    spread[to_text(scale.name)] =
        dataset(array_of(scale), {scale.name}, nodes != nullptr ? nodes->length_units : "",
                {static_cast<std::size_t>(layout.shape[axis])}, {static_cast<std::size_t>(first)});
    dims.push_back(scale.name);
  }
  return dims;
}

py::dict attributes_of(const Snapshot& snapshot) {
  py::dict attributes;
  attributes["format_version"] = result_format_version;
  attributes["halostep_version"] = version();
  for (const Attribute& attribute : snapshot.attributes) {
    attributes[to_text(attribute.name)] =
        std::visit(Overloaded{[](const std::string& text) -> py::object { return to_text(text); },
                              [](const auto& value) { return py::cast(value); }},
                   attribute.value);
  }
  if (snapshot.time) attributes["time"] = *snapshot.time;
  return attributes;
}

/// Fills one frame of a list's array, or all of it if it is no series.
void read_list(const DistributedList& list, py::handle array) {
  std::visit(
      [&]<class T>(const ListReader<T>& read) {
        const auto size = static_cast<std::size_t>(list.rows.count * list.components);
        const std::span<T> to =
            values_of<T>(array).subspan(list.frame ? list.frame->index * size : 0, size);
        const py::gil_scoped_release unlocked;
        if (size > 0) read(0, to);
      },
      list.read);
}

py::object empty_list(const DistributedList& list) {
  return empty_array(
      list.extents(list.frame ? list.frame->count : 0, list.rows.count, list.components),
      std::visit([]<class T>(const ListReader<T>&) { return type_name<T>(); }, list.read));
}

}  // namespace

DatasetCopier::DatasetCopier(Device device, py::object allocate_on_gpu)
    : device_(std::move(device)), allocate_on_gpu_(std::move(allocate_on_gpu)) {}

void DatasetCopier::keep_frame(const Snapshot& snapshot) {
  for (const DistributedList& list : snapshot.lists) {
    if (!list.frame) continue;
    const py::str name = to_text(list.name);
    if (!series_.contains(name)) series_[name] = empty_list(list);
    read_list(list, series_[name]);
  }
}

template <class T>
py::object DatasetCopier::read_field(const BoxReader<T>& read, const Box& box, int components,
                                     const Extents& shape) const {
  const bool stays_on_gpu = device_.is_gpu() && !allocate_on_gpu_.is_none();
  py::object array = stays_on_gpu
                         ? allocate_on_gpu_(as_tuple(shape), type_name<T>(), gpu::selected())
                         : empty_array(shape, type_name<T>());
  const DeviceView<T> to{values_of<T>(array).data(), box, components};
  const py::gil_scoped_release unlocked;
  // A pool may hand out memory that the caller's queued work still uses.
  if (stays_on_gpu) gpu::synchronize_all();
  const Device target = stays_on_gpu ? device_ : Device::cpu(device_.threads());
  if constexpr (std::is_same_v<T, double>)
    read_into(target, read, to);
  else
    fill_view(target, read, to);
  return array;
}

void DatasetCopier::add_fields(const Snapshot& snapshot, const DistributedData& data,
                               const py::dict& result) const {
  const py::dict spread = result["spread"];
  const py::dict whole = result["whole"];
  const FieldLayout& layout = data.layout;
  const Index3 own_shape = layout.owned.empty() ? Index3{} : layout.owned.shape();
  const Names axes = add_node_scales(spread, snapshot.geometry, layout);
  for (const DistributedField& field : data.fields) {
    Names dims = axes;
    if (field.components > 1) {
      dims.emplace_back("component");
      add_scale(whole, "", numbering("component", field.components));
    }
    const Extents shape = layout.extents(own_shape, field, field.components);
    const py::object values = std::visit(
        [&](const auto& read) { return read_field(read, layout.owned, field.components, shape); },
        field.read);
    spread[to_text(field.name)] = dataset(values, dims, field.units, layout.shape_of(field),
                                          layout.extents(layout.owned.lower, field, 0));
  }
  if (snapshot.time)
    whole["time"] = dataset(array_of({"time", std::vector{*snapshot.time}}, Extents()), {}, "");
}

void DatasetCopier::add_lists(const DistributedData& data, const py::dict& result) const {
  const py::dict spread = result["spread"];
  for (const DistributedList& list : data.lists) {
    const py::str name = to_text(list.name);
    const py::object values = list.frame ? series_[name] : empty_list(list);
    Names dims = list.axes;
    if (list.frame)
      dims.insert(dims.begin(), "time");
    else
      read_list(list, values);
    spread[name] =
        dataset(values, dims, list.units, list.shape(), list.extents(0, list.rows.first, 0));
  }
}

py::dict DatasetCopier::copy(const Snapshot& snapshot) const {
  const py::dict whole;
  const py::dict layout;
  py::dict result;
  result["spread"] = py::dict();
  result["whole"] = whole;
  result["attrs"] = attributes_of(snapshot);
  result["layout"] = layout;
  const DistributedData data = snapshot.data();
  if (!data.fields.empty()) add_fields(snapshot, data, result);
  add_lists(data, result);
  if (snapshot.frame_times) add_scale(whole, "", *snapshot.frame_times);

  layout["geometry"] = snapshot.geometry.index();
  if (const auto* nodes = std::get_if<GridGeometry>(&snapshot.geometry))
    layout["ends"] = py::make_tuple(nodes->grid.first, nodes->grid.last);
  py::list fields;
  py::list lists;
  py::dict tables;
  py::list arrays;
  for (const DistributedField& field : snapshot.fields) fields.append(to_text(field.name));
  for (const DistributedList& list : snapshot.lists) lists.append(to_text(list.name));
  for (const Table& table : snapshot.tables) tables[to_text(table.name)] = add_table(whole, table);
  for (const Array& array : snapshot.arrays) {
    add_array(whole, array);
    arrays.append(py::make_tuple(array.name, array.data.name));
  }
  layout["fields"] = fields;
  layout["lists"] = lists;
  layout["tables"] = tables;
  layout["arrays"] = arrays;
  return result;
}

}  // namespace halostep::python
