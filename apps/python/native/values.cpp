// The caller's arrays as the values of options. The package has given them their types and layouts.

#include <halostep/apps/python/native/values.hpp>

#include <halostep/apps/inputs/grid_block.hpp>
#include <halostep/apps/python/native/process.hpp>
#include <halostep/io/points/point_table.hpp>

namespace halostep::python {
namespace {

/// NumPy lists the slowest axis first, and leaves out the slow axes of a plane or a line.
template <class List>
Index3 grid_index(const List& slowest_first, int fill) {
  Index3 index{fill, fill, fill};
  for (int axis = 0; axis < std::ssize(slowest_first); ++axis)
    index[axis] = static_cast<int>(slowest_first[slowest_first.size() - 1 - axis]);
  return index;
}

Value array_value(const py::object& values, const py::list& axes, const py::str& units) {
  MemoryArray array = memory_of(values);
  array.units = from_text(units);
  for (const py::handle each : axes) {
    const auto axis = each.cast<py::tuple>();
    MemoryArray::Axis& described = array.axes.emplace_back(MemoryArray::Axis{from_text(axis[0])});
    for (const auto& [name, text] : axis[1].cast<py::dict>())
      described.attributes[from_text(name)] = from_text(text);
    if (!axis[2].is_none()) described.coordinates = copy_of<double>(axis[2]);
  }
  return {std::move(array), values};
}

/// The block `values` of an array of `shape`, which is all of it unless `is_block`.
Value grid_value(const py::object& values, std::optional<int> gpu, const Extents& start,
                 const Extents& shape, bool is_block) {
  const Device device = gpu ? idle_gpu(*gpu) : Device::cpu(1);
  const Index3 lower = grid_index(start, 0);
  const DeviceView<const double> own{values_of<const double>(values).data(),
                                     {lower, lower + grid_index(memory_of(values).shape, 1)}};
  if (is_block) return {GridBlock::array_of(device, grid_index(shape, 1), own), values};
  return {GridArray{grid_index(shape, 1), reader_on(device, own)}, values};
}

Value table_value(const py::list& columns, const py::dict& attributes) {
  ColumnTable table;
  if (attributes.contains("time")) {
    table.origin = {from_text(attributes["command"]), from_text(attributes["config"]),
                    attributes["time"].cast<double>()};
  }
  table.origin.has_own_units =
      attributes.contains("units") && from_text(attributes["units"]) == units_as_given;
  if (attributes.contains("id_bits")) {
    table.origin.ids = {copy_of<std::uint64_t>(attributes["id_bits"]),
                        attributes["id_is_signed"].cast<bool>()};
  }
  for (const py::handle each : columns) {
    const auto column = each.cast<py::tuple>();
    const py::object values = column[1];
    ColumnTable::Values& to =
        table.columns.emplace_back(column[0].cast<std::string>(), ColumnTable::Values()).second;
    if (py::isinstance<py::list>(values))
      to = values.cast<std::vector<std::string>>();
    else if (column[2].is_none())
      to = copy_of<double>(values);
    else
      to = DeviceColumn{idle_gpu(column[2].cast<int>()), values_of<const double>(values)};
  }
  return {std::move(table), columns};
}

Value matrix_value(int columns, const py::object& indptr, const py::object& indices,
                   const py::object& data) {
  return {SparseRows{columns, copy_of<std::int64_t>(indptr), copy_of<int>(indices),
                     copy_of<double>(data)}};
}

template <class T>
std::vector<std::array<T, 3>> triples_of(py::handle array) {
  const std::span<const T> values = values_of<const T>(array);
  const auto* first = reinterpret_cast<const std::array<T, 3>*>(values.data());
  return {first, first + values.size() / 3};
}

Value mesh_value(const py::object& points, const py::object& triangles) {
  return {Mesh{triples_of<double>(points), triples_of<int>(triangles)}};
}

}  // namespace

void set_option(Settings& settings, const std::string& name, py::handle value,
                const std::string& key) {
  if (settings.find(name) == nullptr) throw py::key_error(name);
  if (py::isinstance<py::bytes>(value))
    settings.set(name, value.cast<std::string>());
  else
    settings.set(name, std::move(value.cast<Value&>().data), key);
}

void define_values(py::module_& module) {
  py::class_<Value>(module, "Value", py::module_local())
      .def_static("config", [](const std::string& text) { return Value{ConfigText{text}}; })
      .def_static("array", array_value)
      .def_static("grid", grid_value)
      .def_static("table", table_value)
      .def_static("matrix", matrix_value)
      .def_static("mesh", mesh_value);
}

}  // namespace halostep::python
