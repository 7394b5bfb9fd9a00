#include <halostep/io/tours/city_file.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/spreadsheet_text.hpp>
#include <halostep/io/file/table_text.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/points/array_table.hpp>

namespace halostep {

int CityFile::city_called(std::string_view name) const {
  const auto cities_where = [&](const auto& fits) {
    std::vector<int> found;
    for (int city = 0, count = cities.size(); city < count; ++city) {
      if (fits(city)) found.push_back(city);
    }
    return found;
  };
  name = trim(name);
  // The cities may be the rows of an earlier tour.
  const auto key_of = [](std::string_view text) { return lower_case(spreadsheet_text(text)); };
  const std::string key = key_of(name);
  std::vector<int> found =
      cities_where([&](int city) { return !names.empty() && names[city] == name; });
  if (found.empty())
    found = cities_where([&](int city) { return !names.empty() && key_of(names[city]) == key; });
  if (found.empty())
    found = cities_where([&](int city) { return std::to_string(id(city)) == name; });
  require(!found.empty(), "no city has the name or the number \"{}\"", excerpt(name));
  require(found.size() == 1, "{} cities are called \"{}\"; give the number of its row, such as {}",
          found.size(), excerpt(name), id(found.front()));
  return found.front();
}

CityFile read_cities(const std::filesystem::path& path, bool matrix, const CsvDialect& dialect,
                     const std::string& name_column) {
  const std::string name = path.string();
  const std::string text = read_table_text(path);
  require(!trim(text).empty(), "{} is empty", name);
  const std::string start = lower_case(std::string_view(text).substr(0, 1 << 16));
  const bool has_keywords =
      start.find("dimension") != std::string::npos && start.find("_section") != std::string::npos;
  if (has_extension(path, {".tsp", ".atsp", ".vrp", ".sop", ".hcp", ".tour"}) || has_keywords) {
    require(name_column.empty(), "{} is a TSPLIB file, which has no column of names", name);
    return parse_tsplib(text, name);
  }
  return matrix ? parse_csv_matrix(text, name, dialect)
                : parse_csv_cities(text, name, dialect, name_column);
}

CityFile read_cities(const Communicator& comm, const TablePath& path, bool matrix,
                     const CsvDialect& dialect, const std::string& name_column) {
  const ProfileRange range("io: read cities");
  CityFile file;
  if (is_array_table(comm, path)) {
    file = matrix ? read_array_matrix(comm, path) : read_array_cities(comm, path, name_column);
  } else {
    comm.on_root([&] { file = read_cities(path.file, matrix, dialect, name_column); });
  }
  // A tour must read back with the same options.
  file.separator = dialect.separator.value_or(file.separator);
  file.decimal_commas = file.decimal_commas || dialect.decimal == ',';
  return file;
}

}  // namespace halostep
