#include <halostep/io/csv_file.hpp>

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include <halostep/core/detail/require.hpp>
#include <halostep/io/csv_numbers.hpp>
#include <halostep/io/text_file.hpp>

namespace halostep {
namespace {

using Kind = WantedColumn::Kind;

/// Whether a text starts with a #, and not with a spreadsheet's error such as #N/A.
bool is_comment(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.starts_with('#') &&
         std::ranges::none_of(
             std::array{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV"},
             [&](const char* error) { return text.starts_with(error); });
}

/// Cuts a text into rows of cells without copying it. A space as separator stands for any run of
/// blanks.
class Rows {
 public:
  Rows(std::string_view text, char separator, std::int64_t first_line)
      : text_(text), separator_(separator), next_line_(first_line) {}

  /// False at the end of the text.
  bool next() {
    cells.clear();
    unescaped_.clear();
    line = next_line_++;
    if (text_.empty()) return false;
    hashed = is_comment(text_);
    if (hashed && (skips_comments || text_.starts_with("# "))) {
      take_line(text_);
      return true;
    }
    for (skip_blanks(); !text_.empty() && !is_line_end(text_.front()); skip_blanks()) {
      cells.push_back(text_.front() == '"' ? quoted_cell() : bare_cell());
      if (text_.starts_with(separator_)) text_.remove_prefix(1);
    }
    take_line(text_);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return true;
  }

  std::vector<std::string_view> cells;  ///< up to the last that is not empty
  std::int64_t line = 0;
  bool unclosed = false;
  bool hashed = false;  ///< whether the row starts like a comment
  bool skips_comments = true;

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

/// "Mass (kg)" has the name "mass" and the unit "kg".
struct Heading {
  std::string name;
  std::string unit;

  explicit Heading(std::string_view cell) {
    const std::size_t open = cell.ends_with(')') || cell.ends_with(']') ? cell.find_first_of("([")
                                                                        : std::string_view::npos;
    name = lower_case(trim(cell.substr(0, open)));
    if (open != std::string_view::npos) unit = trim(cell.substr(open + 1, cell.size() - open - 2));
  }
};

struct Header {
  std::vector<Heading> headings;
  char separator = ',';
  std::int64_t line = 0;
  bool commented = false;
  std::string_view rest;

  [[nodiscard]] std::ptrdiff_t count(const WantedColumn& column) const {
    return std::ranges::count(headings, column.name, &Heading::name);
  }
  [[nodiscard]] std::ptrdiff_t matches(std::span<const WantedColumn> wanted) const {
    return std::ranges::count_if(wanted,
                                 [&](const WantedColumn& column) { return count(column) > 0; });
  }
  [[nodiscard]] bool has_required(std::span<const WantedColumn> wanted) const {
    return std::ranges::all_of(wanted, [&](const WantedColumn& column) {
      return column.kind != Kind::required || count(column) > 0;
    });
  }
  /// Whether a later line is no better a header than this one.
  [[nodiscard]] bool outranks(const Header& later, std::span<const WantedColumn> wanted) const {
    if (later.commented && !commented && has_required(wanted)) return true;
    return !later.has_required(wanted) && later.matches(wanted) <= matches(wanted);
  }
};

Header header_in(std::string_view line, char separator) {
  // NumPy and gnuplot write the header as a comment.
  Rows row(line.substr(std::min(line.find_first_not_of("#% "), line.size())), separator, 1);
  row.next();
  Header header{.headings = {}, .separator = separator, .commented = is_comment(line), .rest = {}};
  for (const std::string_view cell : row.cells) {
    const Heading heading(cell);
    if (separator == ' ' && heading.name.empty() && !header.headings.empty()) {
      header.headings.back().unit = heading.unit;
    } else {
      header.headings.push_back(heading);
    }
  }
  return header;
}

Header best_reading(std::string_view line, std::span<const WantedColumn> wanted) {
  Header best = header_in(line, ',');
  for (const char separator : {';', '\t', '|', ' '}) {
    if (Header other = header_in(line, separator); other.matches(wanted) > best.matches(wanted))
      best = std::move(other);
  }
  return best;
}

/// The last line above the numbers with all the required names, since a title may name them too.
/// If there is none, the first with the most.
Header find_header(std::string_view text, std::span<const WantedColumn> wanted) {
  constexpr int most_title_lines = 1000;
  constexpr std::size_t longest_header = 1 << 20;
  Header best;
  for (int number = 1; number <= most_title_lines && !text.empty(); ++number) {
    const std::string_view line = take_line(text).substr(0, longest_header);
    if (trim(line).empty()) continue;
    Header header = best_reading(line, wanted);
    const bool has_digit = line.find_first_of("0123456789") != std::string_view::npos;
    if (header.matches(wanted) == 0 && has_digit && best.has_required(wanted)) break;
    if (best.line > 0 && best.outranks(header, wanted)) continue;
    best = std::move(header);
    best.line = number;
    best.rest = text;
  }
  return best;
}

class TableParser {
 public:
  TableParser(std::string file_name, const Header& header)
      : file_(std::move(file_name)), header_(&header) {
    for (const Heading& heading : header.headings) table_.headings.push_back(heading.name);
  }

  void want(const WantedColumn& column) {
    const std::ptrdiff_t count = header_->count(column);
    require(count > 0 || column.kind != Kind::required,
            "{}:{}: there is no column \"{}\"; the header has: {}", file_, header_->line,
            column.name, table_.heading_list());
    require(count < 2, "{}:{}: there are {} columns called \"{}\"", file_, header_->line, count,
            column.name);
    if (count == 0) return;
    const auto heading = std::ranges::find(header_->headings, column.name, &Heading::name);
    const std::string mismatch = column.unit_mismatch(heading->unit);
    require(mismatch.empty(), "{}:{}: column \"{}\" {}", file_, header_->line, column.name,
            mismatch);
    slots_.push_back({&column, static_cast<std::size_t>(heading - header_->headings.begin()),
                      &table_.columns[column.name]});
  }

  InputTable parse() && {
    const auto lines = static_cast<std::size_t>(std::ranges::count(header_->rest, '\n')) + 1;
    for (const Slot& slot : slots_) slot.values->reserve(lines);
    table_.lines.reserve(lines);
    Rows rows(header_->rest, header_->separator, header_->line + 1);
    // A first column of names may hold one such as "#1".
    rows.skips_comments = std::ranges::any_of(slots_, [](const Slot& slot) {
      return slot.position == 0 && slot.column->kind != Kind::optional_text;
    });
    std::vector<std::int64_t> hashed_lines;
    while (rows.next()) {
      require(!rows.unclosed, "{}:{}: a quote is opened and never closed", file_, rows.line);
      const auto is_missing = [&](const Slot& slot) { return slot.position >= rows.cells.size(); };
      if (rows.cells.empty() || (rows.hashed && std::ranges::any_of(slots_, is_missing))) continue;
      add_row(rows.cells, rows.line);
      if (rows.hashed) hashed_lines.push_back(rows.line);
    }
    if (!hashed_lines.empty() && hashed_lines.size() < table_.lines.size()) {
      throw input_error(
          fmt::format("{}:{}: this could be a comment or a row; put a blank after the #, or quotes "
                      "round the first cell",
                      file_, hashed_lines.front()));
    }
    numbers_.check(file_, header_->separator);
    return std::move(table_);
  }

 private:
  struct Slot {
    const WantedColumn* column;
    std::size_t position;
    std::vector<double>* values;
  };

  void add_row(std::span<const std::string_view> cells, std::int64_t line) {
    // Between blanks, an empty cell would shift the later ones.
    require(header_->separator == ' ' ? cells.size() == header_->headings.size()
                                      : cells.size() <= header_->headings.size(),
            "{}:{}: this row has {} values, but the header has {} columns{}", file_, line,
            cells.size(), header_->headings.size(),
            header_->separator == ',' ? "; decimal commas need quotes or another separator" : "");
    for (const Slot& slot : slots_) {
      const std::string_view cell = slot.position < cells.size() ? cells[slot.position] : "";
      require(!cell.empty(), "{}:{}: column \"{}\" is empty", file_, line, slot.column->name);
      const std::optional<double> value = slot.column->kind == Kind::optional_text
                                              ? table_.labels.index_of(cell)
                                              : numbers_.read(cell, line);
      if (!value) {
        throw input_error(
            fmt::format("{}:{}: column \"{}\" holds \"{}\", which is not a finite number", file_,
                        line, slot.column->name, excerpt(cell)));
      }
      slot.values->push_back(*value);
    }
    table_.lines.push_back(line);
  }

  std::string file_;
  const Header* header_;
  std::vector<Slot> slots_;
  CsvNumbers numbers_;
  InputTable table_;
};

}  // namespace

InputTable parse_csv(std::string_view text, const std::string& file_name,
                     std::span<const WantedColumn> wanted) {
  const Header header = find_header(text, wanted);
  require(header.line > 0, "{} is empty", file_name);
  TableParser parser(file_name, header);
  for (const WantedColumn& column : wanted) parser.want(column);
  return std::move(parser).parse();
}

}  // namespace halostep
