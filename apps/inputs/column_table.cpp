#include <halostep/apps/inputs/column_table.hpp>

#include <fmt/format.h>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/arrays/array_reader.hpp>
#include <halostep/io/csv/csv_header.hpp>
#include <halostep/io/csv/csv_rows.hpp>
#include <halostep/io/csv/short_names.hpp>
#include <halostep/io/csv/totals.hpp>

namespace halostep {
namespace {

using TextCells = std::vector<std::string>;

std::size_t length_of(const ColumnTable::Values& values) {
  return std::visit([](const auto& list) { return list.size(); }, values);
}

/// Also checks that there are rows, and that every column has them all.
std::size_t row_count(const ColumnTable& table) {
  const std::size_t rows = table.columns.empty() ? 0 : length_of(table.columns.front().second);
  for (const auto& [name, values] : table.columns) {
    require(length_of(values) == rows, "the column \"{}\" has {} rows, but the first has {}",
            excerpt(name), length_of(values), rows);
  }
  require(rows > 0, "the table has no rows of data");
  return rows;
}

std::vector<double> numbers_on_host(const ColumnTable::Values& values, std::string_view name) {
  if (const auto* numbers = std::get_if<std::vector<double>>(&values)) return *numbers;
  const auto* column = std::get_if<DeviceColumn>(&values);
  if (column == nullptr)
    throw input_error(fmt::format("the column \"{}\" does not hold numbers", excerpt(name)));
  return to_host(column->device, column->values);
}

/// As a file would give them. Numbers are written with the digits that give back their bits.
TextCells cells_of(const ColumnTable::Values& values) {
  if (const auto* texts = std::get_if<TextCells>(&values)) return *texts;
  TextCells cells;
  cells.reserve(length_of(values));
  for (const double number : numbers_on_host(values, "")) cells.push_back(fmt::to_string(number));
  return cells;
}

CsvHeader header_of(const ColumnTable& table) {
  row_count(table);
  constexpr std::array axes{"x", "y", "z"};
  CsvHeader header;
  std::size_t unnamed = 0;
  for (const auto& column : table.columns) {
    require(!column.first.empty() || unnamed < axes.size(),
            "an array of points has a row for each, and so the shape (n, 2) or (n, 3); name the "
            "columns of a wider table, or set --matrix if it holds the distances of a tour");
    header.headings.emplace_back(column.first.empty() ? axes[unnamed++] : trim(column.first));
  }
  require(unnamed != 1,
          "an array of points has a row for each, and so the shape (n, 2) or (n, 3); give one "
          "point as [[x, y, z]]");
  return header;
}

/// The place of each wanted column that the table has.
std::vector<std::pair<WantedColumn, std::size_t>> find_columns(const ColumnTable& from,
                                                               std::span<const WantedColumn> wanted,
                                                               InputTable& table) {
  const CsvHeader header = header_of(from);
  for (const Heading& heading : header.headings) table.headings.push_back(heading.name);
  std::vector<std::pair<WantedColumn, std::size_t>> found;
  for (const WantedColumn& column : with_short_names(wanted, header)) {
    const std::vector<std::size_t> places = header.positions(column);
    require(places.size() <= 1, "the table has {} columns \"{}\"", places.size(), column.name);
    require(!places.empty() || column.kind != WantedColumn::Kind::required,
            "the table has no column \"{}\"; it has: {}", column.name, table.heading_list());
    if (places.empty()) continue;
    const std::string mismatch = column.unit_mismatch(header.headings[places.front()].unit);
    require(mismatch.empty(), "the column \"{}\" {}", column.name, mismatch);
    found.emplace_back(column, places.front());
  }
  return found;
}

std::vector<double> numbers_in(const ColumnTable::Values& values, const WantedColumn& wanted,
                               Labels& labels) {
  std::vector<double> numbers;
  if (wanted.kind == WantedColumn::Kind::optional_text) {
    for (const std::string& cell : cells_of(values)) numbers.push_back(labels.index_of(trim(cell)));
    return numbers;
  }
  numbers = numbers_on_host(values, wanted.name);
  require_finite<double>(numbers, fmt::format("in the column \"{}\", row", wanted.name));
  return numbers;
}

void note_texts(const ColumnTable& from, InputTable& table) {
  std::vector<std::string_view> cells;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    cells.clear();
    for (const auto& column : from.columns) {
      if (const auto* texts = std::get_if<TextCells>(&column.second))
        cells.push_back(trim((*texts)[row]));
    }
    table.note_texts(row, cells);
  }
}

KeptColumns kept_columns(const ColumnTable& from) {
  const CsvHeader header = header_of(from);
  const std::optional<ParticleIds>& ids = from.origin.ids;
  KeptColumns kept;
  for (std::size_t place = 0; place < from.columns.size(); ++place) {
    const Heading& heading = header.headings[place];
    if (is_coordinate(heading.name)) continue;
    kept.headings.push_back(heading.text);
    const ColumnTable::Values& values = from.columns[place].second;
    const bool has_numbers = !std::holds_alternative<TextCells>(values);
    TextCells cells = cells_of(values);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (ids && heading.name == "id") cells[row] = integer_text(ids->bits[row], ids->is_signed);
      kept.add_cell(row, has_numbers && cells[row].ends_with("nan") ? "" : cells[row]);
    }
  }
  return kept;
}

std::string csv_text(const ColumnTable& table) {
  TextCells lines(1 + row_count(table));
  const CsvHeader header = header_of(table);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const char end = column + 1 < table.columns.size() ? ',' : '\n';
    lines.front() += csv_cell(header.headings[column].text, ',') + end;
    for (std::size_t line = 0; const std::string& cell : cells_of(table.columns[column].second))
      lines[++line] += csv_cell(cell, ',') + end;
  }
  return fmt::to_string(fmt::join(lines, ""));
}

CityFile distances_of(const ColumnTable& table) {
  const std::size_t rows = row_count(table);
  const auto* row_names = std::get_if<TextCells>(&table.columns.front().second);
  TextCells names;
  std::vector<double> by_columns;
  for (const auto& [name, values] :
       std::span(table.columns).subspan(row_names != nullptr ? 1 : 0)) {
    std::ranges::copy(numbers_on_host(values, name), std::back_inserter(by_columns));
    if (!name.empty()) names.push_back(name);
  }
  if (row_names != nullptr) {
    require(
        names.size() != rows || names == *row_names,
        "the rows and the columns of the distances must name the same cities in the same order");
    names = *row_names;
  }
  if (names.size() != rows) names.clear();
  const MemoryArray distances{
      .data = std::as_bytes(std::span(by_columns)).data(),
      .shape = {rows, by_columns.size() / rows},
      .strides = {sizeof(double), static_cast<std::ptrdiff_t>(rows * sizeof(double))}};
  return matrix_in(ArrayReader(distances, "the array"), std::move(names));
}

}  // namespace

PointTable select_columns(const ColumnTable& from, std::span<const WantedColumn> wanted,
                          OtherColumns others) {
  PointTable table;
  for (const auto& [column, place] : find_columns(from, wanted, table))
    table.columns[column.name] = numbers_in(from.columns[place].second, column, table.labels);
  note_texts(from, table);
  check_totals(table, wanted, "the table");
  table.has_own_units = from.origin.has_own_units;
  table.ids = from.origin.ids;
  if (others == OtherColumns::keep) table.kept = kept_columns(from);
  return table;
}

std::optional<std::map<std::string, DeviceColumn>> select_device_columns(
    const ColumnTable& from, std::span<const WantedColumn> wanted, InputTable& names) {
  std::map<std::string, DeviceColumn> columns;
  for (const auto& [column, place] : find_columns(from, wanted, names)) {
    const auto* values = std::get_if<DeviceColumn>(&from.columns[place].second);
    if (values == nullptr) return std::nullopt;
    columns.emplace(column.name, *values);
    names.columns[column.name] = {};
  }
  return columns;
}

CityFile cities_of(const ColumnTable& table, bool is_matrix, const std::string& name_column,
                   const std::string& label) {
  // A CityFile keeps its rows as CSV text, to give them back in the tour's order.
  return is_matrix ? distances_of(table)
                   : parse_csv_cities(csv_text(table), label, {',', '.'}, name_column);
}

std::vector<int> tour_of(const ColumnTable& table) {
  const auto named =
      std::ranges::find(table.columns, "tour", [](const auto& column) { return column.first; });
  require(named != table.columns.end() || table.columns.size() == 1,
          "give one list of the cities' rows, or a result that has a tour");
  std::vector<int> tour;
  for (const double row : numbers_on_host(
           (named != table.columns.end() ? *named : table.columns.front()).second, "tour")) {
    require(row >= 0 && row < Cities::most && row == std::floor(row),
            "{} is not the row of a city, counted from 0", row);
    tour.push_back(static_cast<int>(row));
  }
  require(!tour.empty(), "the tour is empty");
  return tour;
}

}  // namespace halostep
