#pragma once

#include <halostep/io/csv/csv_header.hpp>

namespace halostep {

/// A table whose cells are kept as text, for a reader that judges each row on its own.
class TextTable {
 public:
  /// Reads the rows below a header, apart from empty ones and comments. Throws an input error if a
  /// quote is never closed, or if there are more than `max_rows`.
  static TextTable of_csv(const CsvHeader& header, const std::string& file_name,
                          std::size_t max_rows);

  /// `line` is 0 if the table has no lines.
  void add_row(std::span<const std::string_view> cells, std::int64_t line);

  [[nodiscard]] std::size_t rows() const { return lines_.size(); }
  [[nodiscard]] std::int64_t line(std::size_t row) const { return lines_[row]; }
  /// The number of cells up to the last that is not empty.
  [[nodiscard]] std::size_t width(std::size_t row) const {
    return row_starts_[row + 1] - row_starts_[row];
  }
  /// It is empty beyond the row's width.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

 private:
  std::string text_;                         ///< all cells, end to end
  std::vector<std::size_t> cell_starts_{0};  ///< in `text_`
  std::vector<std::size_t> row_starts_{0};   ///< in `cell_starts_`
  std::vector<std::int64_t> lines_;
};

}  // namespace halostep
