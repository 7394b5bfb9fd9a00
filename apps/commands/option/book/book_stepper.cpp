#include <halostep/apps/commands/option/book/book_stepper.hpp>

#include <halostep/apps/commands/option/book/row.hpp>
#include <halostep/apps/commands/option/job_size.hpp>
#include <halostep/apps/commands/option/report.hpp>

namespace halostep::option {
namespace {

/// The rows that a thread takes in one advance, for one, two and three assets.
constexpr std::array<std::size_t, 3> rows_per_thread{256, 4, 1};

}  // namespace

BookPlan plan_book(const Communicator& comm, const Book& book) {
  BookPlan plan{{}, {0, 1}, {}};
  for (std::size_t row = comm.rank(); row < book.cells.rows(); row += comm.size()) {
    std::size_t assets = 1;
    try {
      const Request request = request_of(book, row);
      assets = request.problem.assets.size();
      plan.size = {plan.size.work + size_of(request).work, size_of(request).break_even};
      plan.contents = plan.contents + BookContents{static_cast<int>(assets), request.options.greeks,
                                                   request.implied_from.has_value()};
    } catch (const Error&) {
      assets = 1;  // pricing it reports the error
    }
    plan.rows[assets - 1].push_back(row);
  }
  plan.contents = comm.sum(plan.contents);
  return plan;
}

BookStepper::BookStepper(const Context& context, Book book, BookPlan plan,
                         std::filesystem::path csv_file)
    : comm_(context.comm),
      device_(context.device),
      book_(std::move(book)),
      waiting_(std::move(plan.rows)),
      csv_file_(std::move(csv_file)),
      results_(comm_, plan.contents, book_.cells.rows()) {}

void BookStepper::price_row(std::size_t row, const Device& device) {
  try {
    Request request = request_of(book_, row);
    request.find_volatility();
    const Result result = price_locally(device, request.problem, request.options);
    const std::string totals = totals_warning(book_, row);
    results_.set(row, request, result,
                 totals.empty() ? warning_of(request.problem, result) : totals);
  } catch (const std::exception& error) {
    results_.set_error(row, error.what());
  }
}

void BookStepper::advance() {
  auto* const kind = std::ranges::find_if_not(waiting_, &std::vector<std::size_t>::empty);
  if (kind == waiting_.end()) {
    results_.gather(comm_);
    seconds_ = comm_.max(clock_.seconds());
    is_finished_ = true;
    return;
  }
  const auto threads = static_cast<std::size_t>(device_.threads());
  // Several assets can use a GPU, or the threads that would otherwise have no row.
  const bool is_shared = kind != waiting_.begin() && (device_.is_gpu() || kind->size() < threads);
  const std::size_t count =
      is_shared ? 1 : std::min(kind->size(), threads * rows_per_thread[kind - waiting_.begin()]);
  const std::span<const std::size_t> rows = std::span(*kind).last(count);
  if (is_shared) {
    price_row(rows.front(), device_);
  } else {
#pragma omp parallel for schedule(dynamic) num_threads(device_.threads())
    for (const std::size_t row : rows) price_row(row, Device::cpu(1));
  }
  kind->resize(kind->size() - count);
  rows_done_ += count;
}

Progress BookStepper::progress() const {
  const std::size_t left = waiting_[0].size() + waiting_[1].size() + waiting_[2].size();
  return {static_cast<double>(rows_done_) / static_cast<double>(rows_done_ + left + 1),
          "of " + counted(static_cast<std::int64_t>(book_.cells.rows()), "contract")};
}

std::vector<std::filesystem::path> BookStepper::own_files() const {
  return csv_file_.empty() ? std::vector<std::filesystem::path>() : std::vector{csv_file_};
}

void BookStepper::write_own_files() const {
  if (!csv_file_.empty()) comm_.on_root([&] { results_.write_csv(csv_file_, book_); });
}

}  // namespace halostep::option
