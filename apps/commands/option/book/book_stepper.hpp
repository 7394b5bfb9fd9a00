#pragma once

#include <halostep/apps/commands/option/book/book_results.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep::option {

/// What a first reading of the rows shows.
struct BookPlan {
  /// This rank's rows with one, two and three assets. A row that cannot be read counts as one
  /// asset.
  std::array<std::vector<std::size_t>, 3> rows;
  JobSize size;           ///< of those rows
  BookContents contents;  ///< of all rows
};

/// Deals the rows out in turn, since costly ones often stand together. Collective.
BookPlan plan_book(const Communicator& comm, const Book& book);

/// Each rank prices its own rows. Its threads take one contract each, and a GPU takes those with
/// several assets one after another.
class BookStepper final : public Stepper {
 public:
  /// `csv_file` is empty unless the results are to be written as one.
  BookStepper(const Context& context, Book book, BookPlan plan, std::filesystem::path csv_file);

  void advance() override;
  [[nodiscard]] bool finished() const override { return is_finished_; }
  [[nodiscard]] bool advances_in_step() const override { return false; }
  [[nodiscard]] Progress progress() const override;

  [[nodiscard]] Snapshot fields() const override { return {}; }
  void add_records(Snapshot& snapshot) const override { snapshot.tables = {results_.table(book_)}; }
  [[nodiscard]] Summary summary() const override { return results_.summary(book_, seconds_); }
  [[nodiscard]] std::vector<std::filesystem::path> own_files() const override;
  void write_own_files() const override;

 private:
  void price_row(std::size_t row, const Device& device);

  Stopwatch clock_;
  Communicator comm_;
  Device device_;
  Book book_;
  std::array<std::vector<std::size_t>, 3> waiting_;  ///< as BookPlan::rows
  std::filesystem::path csv_file_;
  BookResults results_;
  std::size_t rows_done_ = 0;
  double seconds_ = 0;
  bool is_finished_ = false;
};

}  // namespace halostep::option
