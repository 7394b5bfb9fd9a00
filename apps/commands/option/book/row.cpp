#include <halostep/apps/commands/option/book/row.hpp>

#include <halostep/core/detail/text/number.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/csv_numbers.hpp>
#include <halostep/io/csv/total_labels.hpp>

namespace halostep::option {
namespace {

/// Whether a comma in an option's cell may separate the items of a list.
bool takes_list(std::string_view option) {
  constexpr std::array single_numbers{"strike", "maturity", "rate", "refinement", "implied-from"};
  return std::ranges::count(single_numbers, option) == 0;
}

/// The number in a text with this decimal mark, which may be a percentage.
std::optional<double> spreadsheet_number(std::string_view text, char decimal, bool is_in_percent) {
  text = trim(text);
  const bool has_sign = text.ends_with('%');
  if (has_sign) text = trim(text.substr(0, text.size() - 1));
  const std::optional<double> value = CsvNumbers({.decimal = decimal}).read(text, 1);
  if (!value || !(has_sign || is_in_percent)) return value;
  // Moving the point gives the same double as the fraction would, which a division may miss.
  return parse_finite(fmt::format("{}e-2", *value)).value_or(*value / 100);
}

/// Reads the cells of one row.
class CellReader {
 public:
  CellReader(const Book& book, const Book::Term& term, bool has_one_asset)
      : book_(&book), term_(&term), has_one_asset_(has_one_asset) {}

  [[nodiscard]] std::string typed(const Setting& cell) const {
    const bool is_spot = term_->option == "spot";
    const bool is_open = is_spot && cell.items(",").size() == 2 && is_csv_number(cell.text()) &&
                         cell.text().find_first_of(". ") == std::string::npos;
    if (is_open && !has_one_asset_ && book_->decimal == ',')
      cell.fail(
          fmt::format("\"{}\" could be one number or two; separate the assets with semicolons",
                      excerpt(cell.text())));
    if (is_open && has_one_asset_ && !is_one_number(cell.text()))
      cell.fail(
          fmt::format("the payoff has one asset, but \"{}\" could be two; if it is one number, "
                      "name the decimal mark with --decimal",
                      excerpt(cell.text())));
    if (!takes_list(term_->option) || (is_spot && has_one_asset_ && is_one_number(cell.text())))
      return item(cell);
    std::vector<std::string> items;
    for (const std::string_view part : split(cell)) items.push_back(parts_of(cell.part(part)));
    return fmt::to_string(fmt::join(items, ","));
  }

 private:
  /// "100,100" is more likely a mistaken pair of spots than a hundred thousand.
  [[nodiscard]] bool is_one_number(std::string_view text) const {
    return book_->decimal == ',' || book_->is_decimal_given ||
           text.find(',') == std::string_view::npos ||
           (text.find('.') != std::string_view::npos && text.find('.') > text.rfind(','));
  }

  /// Blanks separate items too, unless they stand in a formula.
  [[nodiscard]] std::vector<std::string_view> split(const Setting& cell) const {
    std::string_view text = cell.text();
    if (term_->option == "exercise") text = trim(text.substr(text.find(':') + 1));
    const bool is_plain = text.find_first_not_of("0123456789.,;=%- ") == std::string_view::npos &&
                          std::ranges::none_of(std::array{"- ", " =", "= ", " %"}, [&](auto pair) {
                            return text.find(pair) != std::string_view::npos;
                          });
    const std::string separators =
        std::string(";") + (book_->decimal == '.' ? "," : "") + (is_plain ? " " : "");
    std::vector<std::string_view> items = cell.items(separators);
    if (is_plain && text.find(' ') != std::string_view::npos) std::erase(items, "");
    return items;
  }

  /// An item may be TIME=AMOUNT, or start with "bermudan:".
  [[nodiscard]] std::string parts_of(const Setting& part) const {
    const std::string& text = part.text();
    const std::size_t sign = term_->option == "exercise"        ? text.find(':')
                             : term_->option == "cash-dividend" ? text.find('=')
                                                                : std::string_view::npos;
    if (sign == std::string_view::npos) return item(part);
    return item(part.part(text.substr(0, sign))) + text[sign] +
           item(part.part(text.substr(sign + 1)));
  }

  /// Anything but a number stays as it is, for the option to judge.
  [[nodiscard]] std::string item(const Setting& part) const {
    const std::string_view text = part.text();
    refuse_date(part);
    if (!takes_fraction(term_->option) && trim(text).ends_with('%'))
      part.fail(
          fmt::format("\"{}\" is a percentage, but this option is not a rate", excerpt(text)));
    const std::optional<double> value =
        spreadsheet_number(text, book_->decimal, term_->is_in_percent);
    require(value || !term_->is_in_percent,
            "column \"{}\" is in percent, but \"{}\" is not a number", term_->option,
            excerpt(text));
    const std::optional<double> as_typed = parse_finite(trim(text));
    if (!value || value == as_typed) return std::string(trim(text));
    require(!as_typed || term_->is_in_percent || book_->is_decimal_given,
            "the point in \"{}\" could mark decimals or thousands; name the decimal mark with "
            "--decimal",
            trim(text));
    // A whole number after "bermudan:" would be a count of dates.
    return fmt::format(fmt::runtime(term_->option == "exercise" ? "{:#}" : "{}"), *value);
  }

  const Book* book_;
  const Book::Term* term_;
  bool has_one_asset_;
};

}  // namespace

bool takes_fraction(std::string_view option) {
  return std::ranges::count(std::array{"volatility", "rate", "dividend", "correlation"}, option) >
         0;
}

std::string totals_warning(const Book& book, std::size_t row) {
  for (std::size_t column = 0; column < book.cells.width(row); ++column) {
    if (const std::string_view text = book.cells.cell(row, column);
        total_label(text) == TotalLabel::plain)
      return fmt::format("\"{}\" may mark a row of totals, but it is priced as a contract", text);
  }
  return "";
}

char usual_decimal_mark(const Book& book) {
  std::int64_t lead_of_commas = 0;
  for (std::size_t row = 0; row < book.cells.rows(); ++row) {
    for (const Book::Term& term : book.terms) {
      std::string_view cell = book.cells.cell(row, term.column);
      cell = cell.substr(0, cell.find_first_of("; "));
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const bool with_point = spreadsheet_number(cell, '.', false).has_value();
      const bool with_comma = spreadsheet_number(cell, ',', false).has_value();
      // No volatility is 0, and spreadsheets use semicolons exactly where the comma marks decimals.
      const bool is_no_list = !takes_list(term.option) || book.separator == ';' ||
                              (term.option == "volatility" && cell.starts_with("0,"));
      lead_of_commas +=
          int{with_comma && !with_point && is_no_list} - int{with_point && !with_comma};
    }
  }
  return lead_of_commas > 0 ? ',' : '.';
}

Overrides typed_cells(const Book& book, std::size_t row) {
  const std::size_t width = book.cells.width(row);
  // Between blanks, an empty cell would shift the later ones.
  require(book.separator == ' ' ? width == book.headings.size() : width <= book.headings.size(),
          "this row has {} values, but the header has {} columns{}", width, book.headings.size(),
          book.separator == ',' ? "; a cell with a comma needs quotes" : "");
  Overrides cells;
  for (const Book::Term& term : book.terms) {
    std::string_view text = book.cells.cell(row, term.column);
    // An apostrophe keeps a spreadsheet from evaluating a formula such as -s1+k.
    if (text.starts_with('\'')) text.remove_prefix(1);
    // pandas writes a list in brackets.
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    if (!text.empty())
      cells.emplace(term.option, Setting(std::string(text), "column " + in_quotes(term.option)));
  }
  const auto payoff = cells.find("payoff");
  const bool is_single =
      has_one_asset(payoff != cells.end() ? payoff->second : book.defaults->payoff.setting());
  for (const Book::Term& term : book.terms) {
    const auto cell = cells.find(term.option);
    if (cell != cells.end() && cell != payoff)
      cell->second = cell->second.part(CellReader(book, term, is_single).typed(cell->second));
  }
  return cells;
}

}  // namespace halostep::option
