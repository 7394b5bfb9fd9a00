#pragma once
// From a row of a book to a contract. A cell holds what would be typed on the command line, except
// that its numbers may be written as a spreadsheet writes them: with a decimal comma, with grouped
// thousands or as a percentage.

#include <halostep/apps/commands/option/book/book.hpp>

namespace halostep::option {

/// Whether an option's values may be written as percentages.
bool takes_fraction(std::string_view option);

/// A warning if a cell of the row says "Total" or the like, which may also be a company's name.
std::string totals_warning(const Book& book, std::size_t row);

/// The decimal mark that most of the numbers in a book show. A comma between digits counts only
/// where it cannot separate the values of several assets.
char usual_decimal_mark(const Book& book);

/// The cells of a row's options, as they would be typed. Throws an input error if one is ambiguous.
Overrides typed_cells(const Book& book, std::size_t row);

/// Throws an input error, which does not name the row. Threads may call it side by side.
inline Request request_of(const Book& book, std::size_t row) {
  return read_request(*book.defaults, typed_cells(book, row));
}

}  // namespace halostep::option
