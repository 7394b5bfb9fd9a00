#pragma once

#include <halostep/apps/commands/option/book/book.hpp>
#include <halostep/apps/commands/option/book/result_columns.hpp>
#include <halostep/apps/run/summary.hpp>

namespace halostep::option {

/// The results of a book. Row i is the share of the rank i modulo their number, until `gather`.
class BookResults {
 public:
  BookResults(const Communicator& comm, const BookContents& contents, std::size_t rows);

  /// Threads may set different rows side by side.
  void set(std::size_t row, const Request& request, const Result& result, std::string warning);
  void set_error(std::size_t row, std::string cause);
  /// Brings all rows to the first rank, for the functions below. Collective.
  void gather(const Communicator& comm);

  [[nodiscard]] Summary summary(const Book& book, double seconds) const;
  [[nodiscard]] Table table(const Book& book) const;
  /// The book's own columns, followed by the results.
  void write_csv(const std::filesystem::path& path, const Book& book) const;

 private:
  [[nodiscard]] std::size_t slot(std::size_t row) const { return row / ranks_; }
  [[nodiscard]] std::string csv_row(const Book& book, std::size_t row) const;

  std::size_t ranks_;
  std::size_t rows_;
  std::vector<ResultColumn> columns_;
  std::vector<double> values_;  ///< row by row
  std::vector<std::string> warnings_;
  std::vector<std::string> errors_;
  std::int64_t failures_ = 0;
};

}  // namespace halostep::option
