#include <optional>

#include <fmt/ranges.h>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/csv_file.hpp>
#include <halostep/io/csv/csv_header.hpp>
#include <halostep/io/csv/spreadsheet_text.hpp>
#include <halostep/io/csv/totals.hpp>
#include <halostep/io/text/file_line.hpp>
#include <halostep/io/tours/city_table.hpp>

namespace halostep {
namespace {

/// The position of the column with the heading `chosen`, or if that is empty, with a usual one.
std::optional<std::size_t> names_in(const CsvHeader& header, const std::string& chosen,
                                    const std::string& file_name) {
  if (!chosen.empty()) {
    std::vector<std::size_t> found;
    std::vector<std::string> all;
    for (const Heading& heading : header.headings) {
      if (lower_case(heading.text) == lower_case(trim(chosen))) found.push_back(all.size());
      all.push_back(heading.text);
    }
    if (found.empty()) found = header.positions({lower_case(trim(chosen))});
    require_at(found.size() == 1, file_name, header.line,
               "there {} column \"{}\" for the names; the columns are: {}",
               found.empty() ? "is no" : "is more than one", excerpt(chosen),
               excerpt(fmt::to_string(fmt::join(all, ", "))));
    return found.front();
  }
  for (const char* name : name_headings) {
    if (const auto found = header.positions({name}); !found.empty()) return found.front();
  }
  return std::nullopt;
}

/// Keeps the user's rows, so that a tour can be written as those rows in another order. The columns
/// of distances that an earlier tour added are dropped.
void keep_rows(const CsvHeader& header, std::span<const std::int64_t> lines,
               std::optional<std::size_t> names, CityFile& file) {
  const auto joined = [&](const auto& cell_at) {
    std::string row;
    for (std::size_t i = 0; i < header.headings.size(); ++i) {
      if (std::ranges::count(distance_headings, header.headings[i].name) == 0)
        row += spreadsheet_cell(cell_at(i), file.separator) + file.separator;
    }
    row.pop_back();
    return row;
  };
  file.heading = joined([&](std::size_t i) { return header.headings[i].text; });
  CsvRows rows(header.rest, header.separator, header.line + 1);
  for (const std::int64_t line : lines) {
    while (rows.line < line) {
      rows.skips_comments = rows.next_line() < line;
      rows.next();
    }
    rows.cells.resize(header.headings.size());
    file.rows.push_back(joined([&](std::size_t i) { return rows.cells[i]; }));
    if (names) file.names.emplace_back(rows.cells[*names]);
  }
}

CityFile parse_points(std::string_view text, const std::string& file_name,
                      const CsvDialect& dialect, const std::string& name_column,
                      bool checks_totals) {
  const CsvHeader planar = CsvHeader::find(text, coordinate_columns(false), dialect);
  const CsvHeader geographic = CsvHeader::find(text, coordinate_columns(true), dialect);
  const bool has_planar = planar.matches(coordinate_columns(false)) > 0;
  if (!has_planar && geographic.matches(coordinate_columns(true)) == 0) {
    planar.check(file_name);
    fail_at(file_name, planar.line,
            fmt::format("there are no columns x and y, or lat and lon{}; for a table of distances, "
                        "add --matrix",
                        planar.advice(dialect, "x,y")));
  }
  const bool is_geographic = geographic.has_required(coordinate_columns(true)) || !has_planar;
  const std::vector<WantedColumn>& wanted = coordinate_columns(is_geographic);
  const CsvHeader& header = is_geographic ? geographic : planar;
  InputTable table = parse_csv(text, file_name, wanted, dialect);
  if (checks_totals) check_totals(table, wanted, file_name);
  CityFile file = cities_in(table, is_geographic, file_name, header.line);
  const char for_blanks = file.decimal_commas ? ';' : ',';
  file.separator =
      dialect.separator.value_or(header.separator == ' ' ? for_blanks : header.separator);
  file.name_column = name_column;
  keep_rows(header, table.lines, names_in(header, name_column, file_name), file);
  return file;
}

}  // namespace

CityFile parse_csv_cities(std::string_view text, const std::string& file_name,
                          const CsvDialect& dialect, const std::string& name_column) {
  return parse_points(text, file_name, dialect, name_column, true);
}

CityFile parse_csv_stops(std::string_view text, const std::string& file_name,
                         const CsvDialect& dialect, const std::string& name_column) {
  return parse_points(text, file_name, dialect, name_column, false);
}

}  // namespace halostep
