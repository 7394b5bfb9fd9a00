#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include <halostep/core/detail/text/text.hpp>
#include <halostep/io/file/text_file.hpp>

namespace halostep {

/// Whether a text starts with a #, and not with a spreadsheet's error such as #N/A.
inline bool is_comment(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.starts_with('#') &&
         std::ranges::none_of(
             std::array{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV"},
             [&](const char* error) { return text.starts_with(error); });
}

/// A text as a cell: in quotes, if it has a separator, a quote or a line ending, or starts with #.
inline std::string csv_cell(std::string_view text, char separator) {
  const bool is_lost_in_blanks =
      separator == ' ' && (text.empty() || text.find('\t') != std::string_view::npos);
  const bool is_plain =
      text.find_first_of(std::string{separator} + "\"\r\n") == std::string_view::npos &&
      !text.starts_with('#') && !is_lost_in_blanks;
  return is_plain ? std::string(text) : in_quotes(text);
}

/// Splits a text into rows of cells, and copies only quoted cells. A space as separator stands for
/// any run of blanks.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator, std::int64_t first_line)
      : text_(text), separator_(separator), next_line_(first_line) {}

  /// Reads the next row, and returns false at the end of the text. A comment gives no cells.
  bool next() {
    cells.clear();
    written = 0;
    unescaped_.clear();
    line = next_line_++;
    if (text_.empty()) return false;
    starts_with_hash = is_comment(text_);
    if (starts_with_hash && (skips_comments || text_.starts_with("# "))) {
      take_line(text_);
      return true;
    }
    for (skip_blanks(); !text_.empty() && !is_line_end(text_.front()); skip_blanks()) {
      cells.push_back(text_.front() == '"' ? quoted_cell() : bare_cell());
      written = cells.size();
      if (!text_.starts_with(separator_)) continue;
      text_.remove_prefix(1);
      written += separator_ == ' ' ? 0 : 1;
    }
    take_line(text_);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return true;
  }

  [[nodiscard]] std::int64_t next_line() const { return next_line_; }

  std::vector<std::string_view> cells;  ///< up to the last that is not empty
  std::size_t written = 0;              ///< the number of cells, with the empty ones at the end
  std::int64_t line = 0;                ///< on which the row starts
  bool unclosed = false;                ///< whether the text ends inside quotes
  bool starts_with_hash = false;        ///< whether the row starts like a comment
  bool skips_comments = true;           ///< if false, only "# " starts a comment

 private:
  void skip_blanks() {
    while (text_.starts_with(' ') || (separator_ != '\t' && text_.starts_with('\t')))
      text_.remove_prefix(1);
  }

  std::string_view bare_cell() {
    const char other = separator_ == ' ' ? '\t' : separator_;
    std::size_t length = 0;
    while (length < text_.size() && text_[length] != separator_ && text_[length] != other &&
           !is_line_end(text_[length]))
      ++length;
    const std::string_view cell = text_.substr(0, length);
    text_.remove_prefix(length);
    const auto is_plain = [](char c) { return c > ' ' && c < '\x7f'; };
    return cell.empty() || (is_plain(cell.front()) && is_plain(cell.back())) ? cell : trim(cell);
  }

  /// A doubled quote stands for one, and a cell may span lines.
  std::string_view quoted_cell() {
    std::string& cell = unescaped_.emplace_back();
    while (text_.starts_with('"')) {
      const std::size_t close = text_.find('"', 1);
      unclosed = close == std::string_view::npos;
      cell += text_.substr(1, close - 1);
      text_.remove_prefix(unclosed ? text_.size() : close + 1);
      if (text_.starts_with('"')) cell += '"';
    }
    next_line_ += std::ranges::count(cell, '\n');
    if (separator_ != ' ') cell += bare_cell();
    return trim(cell);
  }

  std::string_view text_;
  char separator_;
  std::int64_t next_line_;
  std::deque<std::string> unescaped_;
};

}  // namespace halostep
