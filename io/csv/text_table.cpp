#include <halostep/io/csv/text_table.hpp>

#include <halostep/io/csv/csv_rows.hpp>
#include <halostep/io/text/file_line.hpp>

namespace halostep {

TextTable TextTable::of_csv(const CsvHeader& header, const std::string& file_name,
                            std::size_t max_rows) {
  TextTable table;
  CsvRows rows(header.rest, header.separator, header.line + 1);
  rows.skips_comments = false;  // a first column of names may hold one such as "#1"
  while (rows.next()) {
    require_at(!rows.unclosed, file_name, rows.line, "a quote is opened and never closed");
    if (rows.cells.empty() || (rows.starts_with_hash && rows.cells.size() == 1)) continue;
    require_at(table.rows() < max_rows, file_name, rows.line,
               "there are more rows than the limit of {}; split the file", max_rows);
    table.add_row(rows.cells, rows.line);
  }
  return table;
}

void TextTable::add_row(std::span<const std::string_view> cells, std::int64_t line) {
  for (const std::string_view cell : cells) cell_starts_.push_back(text_.append(cell).size());
  row_starts_.push_back(cell_starts_.size() - 1);
  lines_.push_back(line);
}

std::string_view TextTable::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) return {};
  const std::size_t index = row_starts_[row] + column;
  return std::string_view(text_).substr(cell_starts_[index],
                                        cell_starts_[index + 1] - cell_starts_[index]);
}

}  // namespace halostep
