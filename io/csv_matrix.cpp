// A table of distances may have names above it, beside it, both or neither, so its shape is
// surveyed before its numbers are read.

#include <functional>

#include <halostep/core/detail/require.hpp>
#include <halostep/io/city_file.hpp>
#include <halostep/io/csv_numbers.hpp>
#include <halostep/io/csv_rows.hpp>

namespace halostep {
namespace {

bool is_number(std::string_view cell) { return CsvNumbers().read(cell, 1).has_value(); }

/// That of the last row, which is no title. A comma may be a decimal one, so it comes late.
char separator_of(std::string_view text) {
  std::string_view last;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.find_first_of("0123456789") != std::string_view::npos && !is_comment(line))
      last = line;
  }
  for (const char separator : {'\t', ';', '|', ','}) {
    if (CsvRows row(last, separator, 1); row.next() && row.cells.size() > 1) return separator;
  }
  return ' ';
}

/// The rows from the first that has mostly numbers, and the one above that.
struct Survey {
  std::vector<std::string> above;
  std::vector<std::string> first_row;
  std::vector<std::string> first_column;
  std::string second_diagonal;
  std::vector<std::int64_t> lines;
  std::size_t width = 0;

  Survey(std::string_view text, char separator, const std::string& file_name) {
    for (CsvRows rows(text, separator, 1); rows.next();) {
      require(!rows.unclosed, "{}:{}: a quote is opened and never closed", file_name, rows.line);
      if (rows.cells.empty()) continue;
      if (lines.empty()) {
        first_row.assign(rows.cells.begin(), rows.cells.end());
        const auto numbers = std::ranges::count_if(rows.cells, is_number);
        if (numbers == 0 ||
            2 * numbers + 2 < std::ranges::count_if(first_row, std::not_fn(&std::string::empty)) ||
            (separator == ' ' && numbers + 2 < std::ssize(first_row))) {
          above = first_row;
          continue;
        }
      }
      require(lines.size() <= Cities::most_in_a_matrix, "{}:{}: a matrix is limited to {} cities",
              file_name, rows.line, int{Cities::most_in_a_matrix});
      if (lines.size() == 1 && rows.cells.size() > 1) second_diagonal = rows.cells[1];
      first_column.emplace_back(rows.cells.front());
      lines.push_back(rows.line);
      width = std::max(width, rows.cells.size());
    }
    require(!lines.empty(), "{} has no rows of distances", file_name);
  }

  /// Numbered cities have a header that looks like data: it is a row too many, or after a corner
  /// that is no number, it lists what the first column does.
  void drop_numeric_header() {
    const bool has_corner = width == lines.size() && width > 1 && !is_number(first_row[0]) &&
                            is_number(second_diagonal) &&
                            std::is_permutation(first_row.begin() + 1, first_row.end(),
                                                first_column.begin() + 1, first_column.end());
    if (!has_corner && (lines.size() != width + 1 || !std::ranges::all_of(first_row, is_number)))
      return;
    above = first_row;
    first_column.erase(first_column.begin());
    lines.erase(lines.begin());
  }

  /// A column too many holds names, unless the diagonal starts in it: then a row is missing.
  [[nodiscard]] bool is_square() const {
    return width == lines.size() || (width == lines.size() + 1 && first_row[0] != second_diagonal);
  }

  /// From beside the rows or else from above the columns. Where there are both, they must agree.
  [[nodiscard]] std::vector<std::string> names(const std::string& file_name) const {
    const std::size_t size = lines.size();
    std::vector<std::string> on_top;
    if (above.size() == size || above.size() == size + 1)
      on_top.assign(above.end() - std::ssize(lines), above.end());
    if (width == size) return on_top;
    require(on_top == first_column || !std::ranges::is_permutation(on_top, first_column),
            "{}:{}: the rows name the cities in another order than the columns", file_name,
            lines.front());
    return first_column;
  }
};

/// An empty cell, which is NaN so far, takes the distance in the other direction.
void mirror(std::vector<double>& weights, std::span<const std::int64_t> lines,
            const std::string& file_name) {
  const std::size_t size = lines.size();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!std::isnan(weights[i])) continue;
    weights[i] = weights[i % size * size + i / size];
    require(!std::isnan(weights[i]), "{}:{}: distance {} of this row is missing", file_name,
            lines[i / size], i % size + 1);
  }
}

}  // namespace

CityFile parse_csv_matrix(std::string_view text, const std::string& file_name) {
  const char separator = separator_of(text);
  Survey survey(text, separator, file_name);
  survey.drop_numeric_header();
  const std::size_t size = survey.lines.size();
  require(survey.is_square(),
          "{}:{}: the matrix is not square: it has {} rows, and up to {} columns", file_name,
          survey.lines.back(), size, survey.width);

  CityFile file;
  file.names = survey.names(file_name);
  file.separator = separator == ' ' ? ',' : separator;
  file.cities = {.metric = Metric::matrix, .weights = std::vector<double>(size * size)};
  CsvNumbers numbers;
  CsvRows rows(text, separator, 1);
  for (std::size_t row = 0; row < size; ++row) {
    while (rows.line < survey.lines[row]) rows.next();
    rows.cells.resize(survey.width);
    for (std::size_t column = 0; column < size; ++column) {
      if (column == row) continue;
      const std::string_view cell = rows.cells[survey.width - size + column];
      const std::optional<double> weight = cell.empty() ? NAN : numbers.read(cell, rows.line);
      if (!weight || *weight < 0) {
        throw input_error(fmt::format(
            "{}:{}: distance {} is \"{}\", but it must be a finite number, and not negative",
            file_name, rows.line, column + 1, excerpt(cell)));
      }
      file.cities.weights[row * size + column] = *weight;
    }
  }
  numbers.check(file_name, separator);
  file.decimal_commas = numbers.has_decimal_commas(separator);
  mirror(file.cities.weights, survey.lines, file_name);
  file.heading = "name";
  for (const std::string& name : file.names) file.rows.push_back(csv_cell(name, file.separator));
  return file;
}

}  // namespace halostep
