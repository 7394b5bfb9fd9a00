#include <halostep/io/points/point_file.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/csv_file.hpp>
#include <halostep/io/csv/totals.hpp>
#include <halostep/io/file/table_text.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/points/array_table.hpp>
#include <halostep/io/points/pqr_file.hpp>

namespace halostep {
namespace {

bool looks_like_a_structure(std::string_view text) {
  return std::ranges::any_of(std::array{"HEADER ", "ATOM  ", "CRYST1", "REMARK ", "data_"},
                             [&](const char* start) { return text.starts_with(start); });
}

InputTable read_text_points(const std::filesystem::path& path, std::span<const WantedColumn> wanted,
                            const CsvDialect& dialect) {
  const std::string name = path.string();
  if (has_extension(path, {".pdb", ".ent", ".cif"})) refuse_pdb(name);
  const std::string text = read_table_text(path);
  if (is_molecule(path)) return parse_pqr(text, name);
  try {
    return parse_csv(text, name, wanted, dialect);
  } catch (const Error&) {
    require(
        !looks_like_a_structure(text),
        "{} looks like a molecule; name a PQR file *.pqr, or make one from a PDB file with pdb2pqr",
        name);
    throw;
  }
}

void broadcast(const Communicator& comm, InputTable& table, std::span<const WantedColumn> wanted) {
  std::map<std::string, std::vector<double>> columns;
  for (const WantedColumn& column : wanted) {
    std::vector<double> values = comm.broadcast(std::move(table.columns[column.name]), 0);
    if (!values.empty()) columns[column.name] = std::move(values);
  }
  table.columns = std::move(columns);
  table.headings.resize(comm.max(table.headings.size()));
  for (std::string& heading : table.headings) heading = comm.broadcast(heading, 0);
  table.lines = comm.broadcast(std::move(table.lines), 0);
  for (std::size_t i = 0, count = comm.max(table.labels.texts().size()); i < count; ++i) {
    table.labels.index_of(comm.broadcast(comm.is_root() ? table.labels.texts()[i] : "", 0));
  }
}

}  // namespace

bool is_molecule(const std::filesystem::path& path) { return has_extension(path, {".pqr"}); }

std::vector<WantedColumn> point_columns(const std::string& length_unit,
                                        std::span<const WantedColumn> others) {
  std::vector<WantedColumn> wanted;
  for (const char* axis : {"x", "y", "z"})
    wanted.push_back({axis, WantedColumn::Kind::required, length_unit});
  wanted.insert(wanted.end(), others.begin(), others.end());
  return wanted;
}

InputTable read_points(const Communicator& comm, const std::filesystem::path& path,
                       const std::string& length_unit, std::span<const WantedColumn> others,
                       const CsvDialect& dialect) {
  const ProfileRange range("io: read points");
  const std::vector<WantedColumn> wanted = point_columns(length_unit, others);
  const TablePath place = split_table_path(path);
  const auto open = [&] {
    ArrayTable source(place, "position");
    for (const WantedColumn& column : wanted) source.select(column);
    return source;
  };
  const bool has_arrays = is_array_table(comm, place);
  InputTable table = has_arrays ? read_array_table(comm, open) : InputTable();
  comm.on_root([&] {
    if (!has_arrays) table = read_text_points(path, wanted, dialect);
    require(table.rows() > 0, "{} has no rows of data", path.string());
    if (!is_molecule(path)) check_totals(table, wanted, path.string());
  });
  broadcast(comm, table, wanted);
  return table;
}

std::vector<Vector3> vectors_in(const InputTable& table, const std::string& prefix) {
  std::vector<Vector3> vectors(table.rows());
  for (int axis = 0; axis < 3; ++axis) {
    const auto column = table.columns.find(prefix + "xyz"[axis]);
    for (std::size_t row = 0; column != table.columns.end() && row < vectors.size(); ++row)
      vectors[row][axis] = column->second[row];
  }
  return vectors;
}

}  // namespace halostep
