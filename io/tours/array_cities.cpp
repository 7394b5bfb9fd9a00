// Cities in an HDF5, netCDF-4, MATLAB 7.3 or NumPy file.

#include <fmt/ranges.h>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/arrays/array_format.hpp>
#include <halostep/io/csv/totals.hpp>
#include <halostep/io/points/array_table.hpp>
#include <halostep/io/tours/city_table.hpp>
#include <halostep/io/tours/matrix_totals.hpp>
#include <halostep/io/tours/missing_roads.hpp>

namespace halostep {
namespace {

/// A dataset of such a name may be something else, such as a title, and the cities do without it.
void select_names(ArrayTable& table, std::vector<std::string>& warnings) {
  try {
    table.select({"name",
                  WantedColumn::Kind::optional_text,
                  "",
                  {name_headings.begin(), name_headings.end()}});
  } catch (const Error& error) {
    warnings.push_back(fmt::format("{}; the cities get numbers for names", error.what()));
  }
}

ArrayTable open_cities(const TablePath& path, const std::string& name_column,
                       std::vector<std::string>& warnings) {
  ArrayTable table(path, "position", 2);
  // Its positions would lose their metric.
  require(!table.has({"tour"}) || !table.has({"position"}),
          "{} is a result, which can be an --initial-tour but not the cities", path.text());
  const auto is_there = [&](const WantedColumn& column) { return table.has(column); };
  const bool is_geographic = std::ranges::all_of(coordinate_columns(true), is_there);
  for (const WantedColumn& column : coordinate_columns(is_geographic)) table.select(column);
  require(table.rows() <= Cities::most, "{} has more than {} cities", path.text(),
          int{Cities::most});
  if (name_column.empty()) {
    select_names(table, warnings);
    return table;
  }
  const WantedColumn names{lower_case(name_column), WantedColumn::Kind::optional_text};
  require(table.has(names), "{} has no dataset \"{}\" for the names", path.text(),
          excerpt(name_column));
  require(
      std::ranges::count(coordinate_columns(is_geographic), names.name, &WantedColumn::name) == 0,
      "{}: \"{}\" holds a coordinate, and cannot also give the names", path.text(), names.name);
  table.select(names);
  return table;
}

void require_square(const ArrayReader& array) {
  const Extents shape = array.shape();
  require(shape.size() == 2 && shape[0] == shape[1] && shape[0] > 0,
          "{}: its shape is ({}), but a matrix of distances is square", array.label(),
          fmt::join(shape, ", "));
  require(shape[0] <= Cities::most_in_a_matrix, "{}: a matrix is limited to {} cities",
          array.label(), int{Cities::most_in_a_matrix});
}

ArrayReader open_matrix(const TablePath& path) {
  require(!path.group.empty() || array_format_of(path.file) != ArrayFormat::hdf5,
          "name the dataset of distances, as in {}:/distance", path.text());
  ArrayReader array(path.file, path.group);
  require_square(array);
  return array;
}

}  // namespace

CityFile matrix_in(const ArrayReader& array, std::vector<std::string> names) {
  require_square(array);
  const Hyperslab whole = Hyperslab::whole(array.shape());
  CityFile file{.cities = {.metric = Metric::matrix, .weights = array.read(whole)},
                .unit = array.text_attribute("units"),
                .names = std::move(names)};
  std::vector<double>& weights = file.cities.weights;
  for (std::size_t i = 0; i < weights.size(); i += whole.count[0] + 1) weights[i] = 0;
  const auto bad = std::ranges::find_if(weights, [](double w) { return w < 0; });
  if (bad != weights.end()) {
    throw input_error(fmt::format("{}[{}] is {}, but a distance must not be negative",
                                  array.label(),
                                  fmt::join(whole.index_of(bad - weights.begin()), ", "), *bad));
  }
  check_matrix_totals(file, array.label(), {});
  fill_empty_cells(weights);
  return file;
}

CityFile read_array_cities(const Communicator& comm, const TablePath& path,
                           const std::string& name_column) {
  std::vector<std::string> warnings;
  InputTable table =
      read_array_table(comm, [&] { return open_cities(path, name_column, warnings); });
  CityFile file;
  comm.on_root([&] {
    table.warnings = warnings;
    check_totals(table, coordinate_columns(table.has("lat")), path.text());
    file = cities_in(table, table.has("lat"), path.text());
    const std::string names = name_column.empty() ? "name" : lower_case(name_column);
    if (table.has(names)) file.names = table.texts(names);
  });
  return file;
}

CityFile read_array_matrix(const Communicator& comm, const TablePath& path) {
  std::optional<ArrayReader> array;
  comm.on_root([&] { array = open_matrix(path); });
  const std::size_t size = comm.max(array ? array->shape()[0] : 0);
  require_memory_on_each_rank(comm, static_cast<double>(sizeof(double) * size * size),
                              fmt::format("a matrix of {} cities", size));
  return comm.collective_try([&] { return array ? matrix_in(*array) : CityFile(); });
}

}  // namespace halostep
