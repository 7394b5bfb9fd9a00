// A table of distances may have names above it, beside it, both or neither. It is therefore read
// twice: first to find its shape, and then for its numbers.

#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/csv_numbers.hpp>
#include <halostep/io/csv/spreadsheet_text.hpp>
#include <halostep/io/text/file_line.hpp>
#include <halostep/io/tours/matrix_shape.hpp>
#include <halostep/io/tours/matrix_totals.hpp>
#include <halostep/io/tours/missing_roads.hpp>

namespace halostep {
namespace {

/// The first separator that splits at least half of the lines that have a digit. The comma is tried
/// last, because it may be a decimal mark.
char separator_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.find_first_of("0123456789") != std::string_view::npos && !is_comment(line))
      lines.push_back(line);
  }
  for (const char separator : {'\t', ';', '|', ','}) {
    const auto is_split = [&](std::string_view line) {
      CsvRows row(line, separator, 1);
      return line.find(separator) != std::string_view::npos && row.next() && row.cells.size() > 1;
    };
    if (2 * std::ranges::count_if(lines, is_split) >= std::ssize(lines)) return separator;
  }
  return ' ';
}

/// NaN for an empty cell.
double distance_in(std::string_view cell, CsvNumbers& numbers, const std::string& file_name,
                   std::int64_t line, std::size_t column) {
  if (cell.empty()) return NAN;
  if (marks_no_road(cell)) return INFINITY;
  const std::optional<double> weight = numbers.read(cell, line);
  if (weight && *weight >= 0) return *weight;
  fail_at(file_name, line,
          fmt::format("distance {} is \"{}\", but it must be a finite number{}, and not negative; "
                      "for no road, write inf",
                      column + 1, excerpt(cell), weight ? "" : numbers.mismatch(cell)));
}

/// A row that has lost cells must not pass for one with missing roads, so it may stop early only in
/// a triangle that is wholly empty. `written` has the number of distances in each row.
void require_whole_rows(std::span<const double> weights, std::span<const std::size_t> written,
                        std::span<const std::int64_t> lines, const std::string& file_name) {
  const std::array<bool, 2> is_empty = empty_triangles(weights);
  for (std::size_t row = 0; row < lines.size(); ++row) {
    for (std::size_t column = written[row]; column < lines.size(); ++column) {
      const int triangle = column > row ? 1 : 0;
      require_at(column == row || (is_empty[triangle] && !is_empty[1 - triangle]), file_name,
                 lines[row], "distance {} of this row is missing; for no road, write inf",
                 column + 1);
    }
  }
}

}  // namespace

CityFile parse_csv_matrix(std::string_view text, const std::string& file_name,
                          const CsvDialect& dialect) {
  const char separator = dialect.separator ? *dialect.separator : separator_of(text);
  MatrixShape shape(text, separator, file_name);
  shape.drop_numeric_header();
  const std::size_t size = shape.lines.size();
  if (!shape.is_square()) shape.refuse_as_not_square(file_name, separator);

  CityFile file;
  file.names = shape.names(file_name);
  file.separator = dialect.separator.value_or(separator == ' ' ? ',' : separator);
  file.cities = {.metric = Metric::matrix, .weights = std::vector<double>(size * size)};
  CsvNumbers numbers(dialect);
  CsvRows rows(text, separator, 1);
  std::vector<std::size_t> written(size);
  for (std::size_t row = 0; row < size; ++row) {
    while (rows.line < shape.lines[row]) rows.next();
    written[row] = rows.written - (shape.width - size);
    rows.cells.resize(shape.width);
    for (std::size_t column = 0; column < size; ++column) {
      if (column == row) continue;
      file.cities.weights[row * size + column] = distance_in(
          rows.cells[shape.width - size + column], numbers, file_name, rows.line, column);
    }
  }
  numbers.check(file_name, separator);
  file.decimal_commas = numbers.has_decimal_commas(separator);
  check_matrix_totals(file, file_name, shape.lines);
  require_whole_rows(file.cities.weights, written, shape.lines, file_name);
  fill_empty_cells(file.cities.weights);
  require_at(!shape.is_cut_short(), file_name, shape.lines.back(), "this row is cut short");
  if (shape.may_have_corner)
    file.warnings.push_back(fmt::format(
        "{}: the first row and column are read as distances; if they number the cities, write a "
        "word into their first cell",
        file_line(file_name, shape.lines.front())));
  file.heading = "name";
  for (const std::string& name : file.names)
    file.rows.push_back(spreadsheet_cell(name, file.separator));
  return file;
}

}  // namespace halostep
