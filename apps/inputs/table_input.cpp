#include <halostep/apps/inputs/table_input.hpp>

#include <halostep/apps/inputs/column_table.hpp>
#include <halostep/apps/inputs/dialect_options.hpp>

namespace halostep {

std::filesystem::path table_file(TableOption& option) {
  std::filesystem::path path = option.input_file();
  if (!option.setting().is_in_memory()) option.note_input(split_table_path(path).file);
  return path;
}

PointTable read_point_table(const Communicator& comm, Settings& settings, TableOption& option,
                            const std::string& length_unit, std::span<const WantedColumn> others,
                            OtherColumns unused) {
  const CsvDialect dialect = comm.collective_try([&] { return read_dialect(settings); });
  const std::filesystem::path path = comm.collective_try([&] { return table_file(option); });
  PointTable table;
  if (const auto* columns = option.setting().in_memory<ColumnTable>()) {
    const std::vector<WantedColumn> wanted = point_columns(length_unit, others);
    table = comm.collective_try([&] {
      return option.setting().with_location(
          [&] { return select_columns(*columns, wanted, unused); });
    });
    comm.collective_try([&] { keep_own_share(comm, table); });
  } else {
    table = read_points(comm, path, length_unit, others, dialect, unused);
    for (const std::filesystem::path& piece : table.pieces) option.note_input(piece);
  }
  for (const std::string& warning : table.warnings) settings.warn(warning);
  return table;
}

CityFile read_city_table(const Communicator& comm, Settings& settings, TableOption& option,
                         bool is_matrix, const std::string& name_column) {
  const CsvDialect dialect = comm.collective_try([&] { return read_dialect(settings); });
  const std::filesystem::path path = comm.collective_try([&] { return table_file(option); });
  CityFile file;
  if (const auto* columns = option.setting().in_memory<ColumnTable>()) {
    comm.on_root([&] {
      file = option.setting().with_location(
          [&] { return cities_of(*columns, is_matrix, name_column, path.string()); });
    });
  } else {
    file = read_cities(comm, split_table_path(path), is_matrix, dialect, name_column);
  }
  for (const std::string& warning : file.warnings) settings.warn(warning);
  return file;
}

}  // namespace halostep
