#include <halostep/apps/commands/option/book/book_results.hpp>

#include <halostep/apps/commands/option/book/row.hpp>
#include <halostep/io/csv/spreadsheet_text.hpp>

namespace halostep::option {
namespace {

/// The summary names this many bad rows, and shows as many prices.
constexpr std::size_t max_listed_rows = 20;

/// Puts the ranks' lists, which have `width` items for each of their rows, in the order of the
/// rows.
template <class T>
std::vector<T> interleaved(std::vector<T> lists, std::size_t rows, std::size_t ranks) {
  std::vector<T> all(lists.size());
  const std::size_t width = lists.size() / rows;
  auto from = lists.begin();
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    for (std::size_t row = rank; row < rows; row += ranks, from += width)
      std::move(from, from + width, all.begin() + row * width);
  }
  return all;
}

std::vector<std::string> gather_texts(const Communicator& comm,
                                      const std::vector<std::string>& mine) {
  const std::vector<std::size_t> lengths = comm.gather_to_root(column(mine, &std::string::size));
  const std::string text = comm.gather_to_root(fmt::to_string(fmt::join(mine, "")));
  std::vector<std::string> all;
  all.reserve(lengths.size());
  for (std::size_t start = 0; const std::size_t length : lengths)
    all.push_back(text.substr(std::exchange(start, start + length), length));
  return all;
}

std::string csv_line(const std::vector<std::string>& cells) {
  const auto safe = [](const std::string& cell) { return spreadsheet_cell(cell, ','); };
  return fmt::format("{}\n", fmt::join(column(cells, safe), ","));
}

}  // namespace

BookResults::BookResults(const Communicator& comm, const BookContents& contents, std::size_t rows)
    : ranks_(comm.size()), rows_(rows), columns_(result_columns(contents)) {
  const std::size_t own = (rows + ranks_ - 1 - comm.rank()) / ranks_;
  values_.assign(own * columns_.size(), no_value);
  warnings_.resize(own);
  errors_.resize(own);
}

void BookResults::set(std::size_t row, const Request& request, const Result& result,
                      std::string warning) {
  for (std::size_t i = 0; i < columns_.size(); ++i)
    values_[slot(row) * columns_.size() + i] = columns_[i].value(request, result);
  warnings_[slot(row)] = std::move(warning);
}

void BookResults::set_error(std::size_t row, std::string cause) {
  // A formula's error goes on to show the place, on lines that do not belong in a cell.
  cause.resize(std::min(cause.find('\n'), cause.size()));
  errors_[slot(row)] = std::move(cause);
}

void BookResults::gather(const Communicator& comm) {
  failures_ = comm.sum(std::ssize(errors_) - std::ranges::count(errors_, ""));
  values_ = interleaved(comm.gather_to_root(std::move(values_)), rows_, ranks_);
  warnings_ = interleaved(gather_texts(comm, warnings_), rows_, ranks_);
  errors_ = interleaved(gather_texts(comm, errors_), rows_, ranks_);
}

Summary BookResults::summary(const Book& book, double seconds) const {
  const auto contracts = static_cast<std::int64_t>(rows_);
  Summary summary{
      .headline = fmt::format("priced {}{}", counted(contracts - failures_, "contract"),
                              failures_ > 0 ? fmt::format("; {} more failed", failures_) : ""),
      .rows = {},
      .values = {{"seconds", seconds}, {"contracts", contracts}, {"failed", failures_}},
      .has_bad_input = failures_ > 0};
  for (std::size_t row = 0; row < errors_.size(); ++row) {
    const double* price = &values_[row * columns_.size()];
    if (!errors_[row].empty() && summary.input_errors.size() < max_listed_rows)
      summary.input_errors.push_back(book.location(row) + ": " + errors_[row]);
    if (errors_[row].empty() && rows_ <= max_listed_rows)
      summary.rows.emplace_back(
          summary.rows.empty() ? "prices" : "",
          fmt::format("{}: {:.7g} +- {:.2g}", book.location(row), price[0], price[1]));
  }
  if (const auto more = failures_ - std::ssize(summary.input_errors); more > 0)
    summary.input_errors.push_back(
        fmt::format("the result's column \"error\" also marks {}", counted(more, "later row")));
  const auto first = std::ranges::find_if_not(warnings_, &std::string::empty);
  if (first != warnings_.end()) {
    summary.warning = fmt::format(
        "{}: {}; the column \"warning\" marks {}", book.location(first - warnings_.begin()), *first,
        counted(std::ssize(warnings_) - std::ranges::count(warnings_, ""), "row"));
  }
  std::vector<std::string> unread;
  for (std::size_t i = 0; i < book.headings.size(); ++i) {
    if (!book.reads(i)) unread.push_back(excerpt(book.headings[i].text));
  }
  if (!unread.empty())
    summary.rows.emplace_back(
        "unread", fmt::format("columns that are not options: {}", fmt::join(unread, ", ")));
  summary.rows.emplace_back("solve", fmt::format("{:.3g} s", seconds));
  return summary;
}

Table BookResults::table(const Book& book) const {
  const std::size_t rows = errors_.size();
  Table table{"/", {numbering("contract", rows)}};
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::vector<double> values(rows);
    for (std::size_t row = 0; row < rows; ++row) values[row] = values_[row * columns_.size() + i];
    table.columns.push_back({columns_[i].name, std::move(values)});
  }
  table.columns.push_back({"warning", warnings_});
  table.columns.push_back({"error", errors_});
  std::vector<std::int64_t> lines(rows);
  for (std::size_t row = 0; row < rows; ++row) lines[row] = book.cells.line(row);
  if (book.cells.line(0) > 0) table.columns.push_back({"line", std::move(lines)});
  return table;
}

/// A row that was priced has its numbers with decimal points, as the results beside them have.
std::string BookResults::csv_row(const Book& book, std::size_t row) const {
  std::vector<std::string> cells(book.headings.size());
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = book.cells.cell(row, i);
  const Overrides typed = errors_[row].empty() ? typed_cells(book, row) : Overrides();
  for (const Book::Term& term : book.terms) {
    const auto cell = typed.find(term.option);
    if (cell != typed.end() && book.decimal == ',' && !term.is_in_percent)
      cells[term.column] = cell->second.text();
  }
  for (const double value : std::span(values_).subspan(row * columns_.size(), columns_.size()))
    cells.push_back(std::isnan(value) ? "" : fmt::to_string(value));
  cells.insert(cells.end(), {warnings_[row], errors_[row]});
  return csv_line(cells);
}

void BookResults::write_csv(const std::filesystem::path& path, const Book& book) const {
  std::vector<std::string> results = column(columns_, &ResultColumn::name);
  results.insert(results.end(), {"warning", "error"});
  std::vector<std::string> headings;
  const std::vector<std::string> names = column(book.headings, &Heading::name);
  for (const Heading& heading : book.headings) {
    std::string prefix = std::ranges::count(results, heading.name) > 0 ? "input_" : "";
    while (!prefix.empty() && std::ranges::count(names, prefix + heading.name) > 0)
      prefix += "input_";
    headings.push_back(prefix + heading.text);
  }
  headings.insert(headings.end(), results.begin(), results.end());
  TextWriter file(path);
  file.append(csv_line(headings));
  for (std::size_t row = 0; row < rows_; ++row) file.append(csv_row(book, row));
  file.close();
  file.commit();
}

}  // namespace halostep::option
