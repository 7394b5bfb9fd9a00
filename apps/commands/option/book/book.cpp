#include <halostep/apps/commands/option/book/book.hpp>

#include <halostep/apps/commands/option/book/result_columns.hpp>
#include <halostep/apps/commands/option/book/row.hpp>
#include <halostep/apps/inputs/dialect_options.hpp>
#include <halostep/apps/options/suggestion.hpp>
#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/text/file_line.hpp>

namespace halostep::option {
namespace {

constexpr std::size_t max_book_bytes = std::size_t{256} << 20;
constexpr std::size_t max_contracts = 1'000'000;
constexpr std::size_t max_book_columns = 1000;

/// A heading may have an underscore or a space for an option's hyphen.
std::vector<WantedColumn> wanted_columns(const OptionSettings& settings) {
  std::vector<WantedColumn> wanted;
  for (const AnyOption& option : settings.terms()) {
    WantedColumn& column =
        wanted.emplace_back(WantedColumn{option.name(), WantedColumn::Kind::optional});
    if (option.name() == settings.maturity.name()) column.unit = "years|year|y|yr|yrs|a";
    if (takes_fraction(option.name()))
      column.unit = "%|percent|% p.a.|p.a.|1/year|per year|fraction";
    for (const char joint : {'_', ' '})
      std::ranges::replace(column.other_names.emplace_back(option.name()), '-', joint);
  }
  return wanted;
}

/// No column is needed, since any can be an option instead. So the header is the line that
/// CsvHeader finds for the first column that the file has.
CsvHeader find_header(std::string_view text, std::vector<WantedColumn> wanted,
                      const CsvDialect& dialect) {
  CsvHeader header;
  for (WantedColumn& column : wanted) {
    column.kind = WantedColumn::Kind::required;
    const CsvHeader other = CsvHeader::find(text, wanted, dialect);
    column.kind = WantedColumn::Kind::optional;
    if (header.line == 0 || other.matches(wanted) > header.matches(wanted)) header = other;
  }
  return header;
}

std::vector<std::string> texts_of(const ColumnTable::Values& values) {
  if (const auto* texts = std::get_if<std::vector<std::string>>(&values)) return *texts;
  const auto* on_device = std::get_if<DeviceColumn>(&values);
  return column(on_device != nullptr ? to_host(on_device->device, on_device->values)
                                     : std::get<std::vector<double>>(values),
                [](double value) { return std::isnan(value) ? "" : fmt::to_string(value); });
}

CsvHeader take_columns(const ColumnTable& table, TextTable& cells) {
  CsvHeader header;
  std::vector<std::vector<std::string>> columns;
  for (const auto& [name, values] : table.columns) {
    header.headings.emplace_back(name);
    columns.push_back(texts_of(values));
    require(columns.back().size() == columns.front().size(),
            "the columns of the book have different lengths");
  }
  const std::size_t rows = columns.empty() ? 0 : columns.front().size();
  require(rows <= max_contracts, "the book has {} rows, and the limit is {}", rows, max_contracts);
  for (std::size_t row = 0; row < rows; ++row)
    cells.add_row(column(columns, [&](const auto& texts) { return trim(texts[row]); }), 0);
  return header;
}

/// Finds the columns of the options, and refuses a book that can describe no contract.
void select_terms(const CsvHeader& header, const CsvDialect& dialect, Book& book) {
  const OptionSettings& settings = *book.defaults;
  require(header.headings.size() <= max_book_columns, "there are {} columns, and the limit is {}",
          header.headings.size(), max_book_columns);
  for (const WantedColumn& wanted : wanted_columns(settings)) {
    const std::vector<std::size_t> positions = header.positions(wanted);
    require(positions.size() < 2, "there are {} columns called \"{}\"", positions.size(),
            wanted.name);
    if (positions.empty()) continue;
    const std::string& unit = header.headings[positions[0]].unit;
    const std::string mismatch = wanted.unit_mismatch(unit);
    require(mismatch.empty(), "column \"{}\" {}", wanted.name, mismatch);
    const bool is_in_percent = unit.starts_with('%') || lower_case(unit) == "percent";
    require(!is_in_percent || takes_fraction(wanted.name), "column \"{}\" cannot be in percent",
            wanted.name);
    book.terms.push_back({wanted.name, positions[0], is_in_percent});
  }
  const auto has = [&](const AnyOption& option) {
    return option.given() || std::ranges::count(book.terms, option.name(), &Book::Term::option) > 0;
  };
  const AnyOption volatility = has(settings.implied_from) ? AnyOption(settings.implied_from)
                                                          : AnyOption(settings.volatility);
  const std::string names =
      fmt::to_string(fmt::join(column(header.headings, &Heading::name), ", "));
  const std::string advice = header.advice(dialect, "spot,strike,maturity,volatility");
  for (const AnyOption& needed :
       std::array<AnyOption, 3>{settings.spot, settings.maturity, volatility})
    require(has(needed), "there is no column \"{0}\", and no --{0}; the header has: {1:.200}{2}",
            needed.name(), names, advice);
  require(!book.terms.empty(), "no column is named after an option; the header has: {:.200}{}",
          names, advice);
}

/// The option that a column which is not read was probably meant as: by its name, by the usual
/// symbols, or by its first cell. It is given as "; did you mean NAME?", or is "".
std::string likely_meaning(const Book& book, std::size_t column,
                           std::span<const std::string> options) {
  constexpr auto symbols = choice_list<const char*>({{"r", "rate"},
                                                     {"q", "dividend"},
                                                     {"yield", "dividend"},
                                                     {"k", "strike"},
                                                     {"sigma", "volatility"},
                                                     {"rho", "correlation"},
                                                     {"put", "payoff"},
                                                     {"call", "payoff"},
                                                     {"c", "payoff"},
                                                     {"p", "payoff"},
                                                     {"american", "exercise"},
                                                     {"european", "exercise"}});
  const std::string& name = book.headings[column].name;
  const std::string first = lower_case(book.cells.cell(0, column));
  for (const std::string& option : options) {
    const bool is_symbol = std::ranges::any_of(symbols, [&](const auto& symbol) {
      return symbol.second == option && (symbol.first == name || symbol.first == first);
    });
    if (is_symbol || name.find(option) != std::string::npos)
      return "; did you mean " + option + "?";
  }
  return suggestion(name, options);
}

/// A column that is not read changes the prices silently, if it was meant as an option.
void warn_of_near_names(const Book& book, OptionSettings& settings) {
  std::vector<std::string> unused;
  for (const AnyOption& option : settings.terms()) {
    if (std::ranges::count(book.terms, option.name(), &Book::Term::option) == 0)
      unused.push_back(option.name());
  }
  // The results of an earlier run are no mistake.
  const std::vector<std::string> results =
      column(result_columns({3, true, true}), &ResultColumn::name);
  for (std::size_t i = 0; i < book.headings.size(); ++i) {
    const std::string& name = book.headings[i].name;
    const bool is_result =
        std::ranges::count(results, name) > 0 &&
        std::ranges::count(book.headings, "price_error_estimate", &Heading::name) > 0;
    const std::string hint = book.reads(i) || is_result ? "" : likely_meaning(book, i, unused);
    if (!hint.empty())
      settings.warn(fmt::format("the column \"{}\" of {} is not an option, so it has no effect{}",
                                excerpt(name), book.name, hint));
  }
}

Book parse_book(std::string_view text, const std::string& name, const OptionSettings& settings) {
  const CsvDialect dialect = read_dialect(settings);
  Book book{.name = name, .headings = {}, .terms = {}, .cells = {}, .defaults = &settings};
  CsvHeader header;
  if (const auto* table = settings.book.setting().in_memory<ColumnTable>()) {
    book.name = "book";
    header = take_columns(*table, book.cells);
  } else {
    header = find_header(text, wanted_columns(settings), dialect);
    header.check(name);
  }
  const Setting place("", header.line > 0 ? file_line(name, header.line) : book.name);
  place.with_location([&] { select_terms(header, dialect, book); });
  if (header.line > 0) book.cells = TextTable::of_csv(header, name, max_contracts);
  if (book.cells.rows() == 0) place.fail("there are no contracts below the header");
  book.headings = header.headings;
  book.separator = header.separator;
  book.is_decimal_given = dialect.decimal.has_value();
  book.decimal = header.line > 0 ? dialect.decimal.value_or(usual_decimal_mark(book)) : '.';
  return book;
}

}  // namespace

std::string Book::location(std::size_t row) const {
  return cells.line(row) > 0 ? file_line(name, cells.line(row))
                             : fmt::format("{}, row {}", name, row);
}

Book read_book(const Communicator& comm, OptionSettings& settings) {
  const ProfileRange range("option: read book");
  const std::filesystem::path path =
      comm.collective_try([&] { return settings.book.input_file(); });
  std::string text;
  if (!settings.book.setting().is_in_memory())
    comm.on_root([&] { text = read_text(path, max_book_bytes); });
  text = comm.broadcast(std::move(text), 0);
  Book book = comm.collective_try([&] { return parse_book(text, path.string(), settings); });
  warn_of_near_names(book, settings);
  return book;
}

}  // namespace halostep::option
