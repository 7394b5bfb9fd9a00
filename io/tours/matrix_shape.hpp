#pragma once

#include <functional>
#include <set>
#include <span>

#include <halostep/core/cities.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/csv_numbers.hpp>
#include <halostep/io/csv/csv_rows.hpp>
#include <halostep/io/csv/total_labels.hpp>
#include <halostep/io/text/file_line.hpp>
#include <halostep/io/tours/missing_roads.hpp>

namespace halostep {

/// The outline of a CSV table of distances. Its data rows start at the first row that has mostly
/// numbers.
struct MatrixShape {
  std::vector<std::string> above;  ///< the row before the data, which may name the columns
  std::vector<std::string> first_row;
  std::vector<std::string> first_column;
  std::vector<std::string> second_column;
  bool ends_short = false;          ///< whether the last row lacks its diagonal
  bool has_corner = false;          ///< whether numbers name the cities both above and beside
  bool may_have_corner = false;     ///< whether they may do, but are read as distances
  std::vector<std::int64_t> lines;  ///< of each data row
  std::size_t width = 0;            ///< cells in the longest data row

  MatrixShape(std::string_view text, char separator, const std::string& file_name) {
    std::size_t least_written = SIZE_MAX;
    for (CsvRows rows(text, separator, 1); rows.next();) {
      require_at(!rows.unclosed, file_name, rows.line, "a quote is opened and never closed");
      if (rows.cells.empty()) continue;
      if (lines.empty()) {
        first_row.assign(rows.cells.begin(), rows.cells.end());
        if (!starts_data(separator)) {
          above = first_row;
          continue;
        }
      }
      require_at(lines.size() <= Cities::most_in_a_matrix, file_name, rows.line,
                 "a matrix is limited to {} cities", int{Cities::most_in_a_matrix});
      second_column.emplace_back(rows.cells.size() > 1 ? rows.cells[1] : "");
      first_column.emplace_back(rows.cells.front());
      lines.push_back(rows.line);
      width = std::max(width, rows.cells.size());
      ends_short = rows.cells.size() < width;
      least_written = std::min(least_written, rows.written);
    }
    require(!lines.empty(), "{} has no rows of distances", file_name);
    // The last column is wholly empty if no road leads to its city, and the diagonal is blank.
    if (above.size() == lines.size() + 1 && width < above.size() && least_written >= above.size() &&
        std::equal(first_column.begin(), first_column.end(), above.begin() + 1))
      width = above.size();
  }

  /// Whether `first_row` has mostly numbers and missing roads, or is a named row without any road.
  [[nodiscard]] bool starts_data(char separator) const {
    if (first_row.size() == 1 && above.size() > 1 && first_row[0] == above[1]) return true;
    const auto numbers = std::ranges::count_if(first_row, is_csv_number);
    const auto distances = numbers + std::ranges::count_if(first_row, marks_no_road);
    const auto filled = std::ranges::count_if(first_row, std::not_fn(&std::string::empty));
    // A header may have a city called NA.
    if (numbers == 0) return distances > 1 && distances + 2 >= filled;
    return 2 * distances + 2 >= filled &&
           (separator != ' ' || distances + 2 >= std::ssize(first_row));
  }

  /// If the cities have numbers for names, the header looks like data. It is recognised in two
  /// forms:
  ///   - It starts with a corner cell that is not a number, and then lists the names that the first
  ///     column has.
  ///   - There is one row more than there are columns, and the diagonal below it starts with two
  ///     equal cells.
  void drop_numeric_header() {
    if (lines.size() < 3) return;
    const bool repeats_names = width == lines.size() && !is_csv_number(first_row[0]) &&
                               std::is_permutation(first_row.begin() + 1, first_row.end(),
                                                   first_column.begin() + 1, first_column.end());
    // A symmetric matrix without names does that too, if its diagonal holds no numbers.
    const std::optional<double> first_name = first_of_rising_names();
    has_corner = repeats_names && (is_csv_number(second_column[1]) || first_name == 0 ||
                                   (is_name(first_row[0]) && first_row[0] != second_column[1]));
    may_have_corner = repeats_names && !has_corner && first_name;
    const bool is_extra = lines.size() == width + 1 &&
                          std::ranges::all_of(first_row, is_csv_number) &&
                          first_column[1] == second_column[2];
    if (!has_corner && !is_extra) return;
    above = first_row;
    first_column.erase(first_column.begin());
    second_column.erase(second_column.begin());
    lines.erase(lines.begin());
  }

  /// The second cell of the first row, if the cells from there on are three or more whole numbers
  /// that rise.
  [[nodiscard]] std::optional<double> first_of_rising_names() const {
    if (first_row.size() < 4) return std::nullopt;
    std::vector<double> numbers;
    for (const std::string& cell : std::span(first_row).subspan(1)) {
      if (cell.empty() || !std::ranges::all_of(cell, is_digit)) return std::nullopt;
      numbers.push_back(CsvNumbers().read(cell, 1).value_or(0));
    }
    if (std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end())
      return std::nullopt;
    return numbers.front();
  }

  static bool is_name(const std::string& cell) {
    return !cell.empty() && !is_csv_number(cell) && !marks_no_road(cell);
  }

  /// One extra column holds names, unless the diagonal starts in it, which means that a row is
  /// missing.
  [[nodiscard]] bool is_square() const {
    if (has_corner) return true;
    if (width != lines.size())
      return width == lines.size() + 1 && (width == 2 || first_column[0] != second_column[1]);
    return width == 1 || (!std::ranges::all_of(first_column, is_name) &&
                          total_label(first_column.back()) == TotalLabel::none);
  }

  /// A row or a column of totals is the usual reason for a matrix that is not square.
  [[noreturn]] void refuse_as_not_square(const std::string& file_name, char separator) const {
    const auto is_total = [](const std::string& cell) {
      return total_label(cell) != TotalLabel::none;
    };
    const std::string hint = "the matrix is not square";
    if (is_total(first_column.back())) {
      fail_at(file_name, lines.back(),
              fmt::format("{}: \"{}\" seems to be a row of totals; remove it", hint,
                          excerpt(first_column.back())));
    }
    if (!above.empty() && is_total(above.back())) {
      fail_at(file_name, lines.front(),
              fmt::format("{}: \"{}\" seems to be a column of totals; remove it", hint,
                          excerpt(above.back())));
    }
    const bool has_names = std::ranges::all_of(first_column, is_name);
    fail_at(file_name, lines.back(),
            fmt::format("{}: it has {} rows, of up to {} distances each; give --separator and "
                        "--decimal if {:?} does not separate them",
                        hint, lines.size(), width - (has_names ? 1 : 0), separator));
  }

  /// Whether the last row lacks its diagonal cell although the first row has one.
  [[nodiscard]] bool is_cut_short() const {
    return ends_short && !(width == lines.size() ? first_column : second_column).front().empty();
  }

  /// From beside the rows or else from above the columns. Where there are both, they must agree.
  [[nodiscard]] std::vector<std::string> names(const std::string& file_name) const {
    const std::size_t size = lines.size();
    std::vector<std::string> on_top;
    if (above.size() == size || above.size() == size + 1)
      on_top.assign(above.end() - std::ssize(lines), above.end());
    if (width == size) return on_top;
    const std::set<std::string> beside(first_column.begin(), first_column.end());
    for (std::size_t i = 0; i < on_top.size(); ++i) {
      require_at(on_top[i] == first_column[i] || !beside.contains(on_top[i]), file_name, lines[i],
                 "the rows name the cities in another order than the columns");
    }
    return first_column;
  }
};

}  // namespace halostep
