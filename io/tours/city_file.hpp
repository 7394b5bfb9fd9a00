#pragma once

#include <filesystem>
#include <string>

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/cities.hpp>
#include <halostep/io/csv/csv_dialect.hpp>
#include <halostep/io/file/table_path.hpp>

namespace halostep {

class ArrayReader;

/// A file's cities, and what it takes to give them back to the user in another order.
struct CityFile {
  Cities cities;                        ///< a matrix has points if the file gives some to draw
  std::string unit{};                   ///< of a length, if the file says
  std::vector<std::int64_t> ids{};      ///< of a TSPLIB file; empty means from 1 up
  std::vector<std::string> names{};     ///< if there are any
  std::vector<std::string> warnings{};  ///< about what may be a mistake in the file

  // A table of the cities, as CSV:
  char separator = ',';
  bool decimal_commas = false;
  std::string name_column{};  ///< if the user has chosen one
  std::string heading{};
  std::vector<std::string> rows{};  ///< empty where they follow from the names and the points

  [[nodiscard]] std::int64_t id(int city) const { return ids.empty() ? city + 1 : ids[city]; }
  [[nodiscard]] std::string name(int city) const {
    return names.empty() ? std::to_string(id(city)) : names[city];
  }
  /// The city with this name, in any letter case if that is enough, or else with this id.
  [[nodiscard]] int city_called(std::string_view name) const;
};

/// A TSPLIB file, a CSV file of points, or with `matrix` one of distances. Unless `name_column` is
/// empty, the input must be a table of points, and its names come from that column.
CityFile read_cities(const std::filesystem::path& path, bool matrix, const CsvDialect& dialect = {},
                     const std::string& name_column = "");
/// The same, or arrays in FILE.h5, FILE.h5:/group or FILE.npy. Only the first rank gets the cities.
/// Collective.
CityFile read_cities(const Communicator& comm, const TablePath& path, bool matrix,
                     const CsvDialect& dialect, const std::string& name_column);

// The readers of each. `file_name` is for messages.
CityFile parse_tsplib(std::string_view text, const std::string& file_name);
CityFile parse_csv_cities(std::string_view text, const std::string& file_name,
                          const CsvDialect& dialect = {}, const std::string& name_column = "");
CityFile parse_csv_matrix(std::string_view text, const std::string& file_name,
                          const CsvDialect& dialect = {});
CityFile read_array_cities(const Communicator& comm, const TablePath& path,
                           const std::string& name_column);
CityFile read_array_matrix(const Communicator& comm, const TablePath& path);
CityFile matrix_in(const ArrayReader& array, std::vector<std::string> names = {});
/// Like parse_csv_cities for the rows of a tour, in whose order any row may look like totals.
CityFile parse_csv_stops(std::string_view text, const std::string& file_name,
                         const CsvDialect& dialect, const std::string& name_column);

/// The columns that a tour adds to a CSV file.
inline constexpr std::array<std::string_view, 2> distance_headings{"leg_distance",
                                                                   "running_distance"};

}  // namespace halostep
