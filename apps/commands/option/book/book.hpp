#pragma once

#include <halostep/apps/commands/option/input.hpp>
#include <halostep/io/csv/text_table.hpp>

namespace halostep::option {

/// A table of contracts. Every rank holds all of it.
struct Book {
  /// A column that is named after an option.
  struct Term {
    std::string option;
    std::size_t column;
    bool is_in_percent;  ///< by its heading
  };

  std::string name;  ///< for messages
  std::vector<Heading> headings;
  std::vector<Term> terms;
  TextTable cells;
  char separator = ',';
  char decimal = '.';
  /// Whether that mark is from --decimal, rather than from the numbers.
  bool is_decimal_given = false;
  /// The options that apply where a row has no value. They live until the run loop ends.
  const OptionSettings* defaults = nullptr;

  [[nodiscard]] bool reads(std::size_t column) const {
    return std::ranges::count(terms, column, &Term::column) > 0;
  }
  /// "book.csv:12", or "book, row 11" for a table in memory.
  [[nodiscard]] std::string location(std::size_t row) const;
};

/// Reads --book, from a file or from memory. Its rows are not judged yet. Collective.
Book read_book(const Communicator& comm, OptionSettings& settings);

}  // namespace halostep::option
