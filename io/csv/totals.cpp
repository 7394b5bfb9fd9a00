#include <halostep/io/csv/totals.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/row_sums.hpp>
#include <halostep/io/text/text_lists.hpp>

namespace halostep {
namespace {

using Verdict = SumEvidence::Verdict;

/// The labelled rows of a whole table.
struct LabelList {
  struct Kind {
    TotalLabel label;
    bool has_no_other_text;
  };

  std::vector<std::int64_t> rows;
  std::vector<Kind> kinds;
  std::vector<std::string> texts;
  std::vector<std::string> locations;

  LabelList(const InputTable& table, const std::string& file_name, const Communicator* comm) {
    for (const LabelledRow& own : table.labelled_rows) {
      rows.push_back(table.first_row + static_cast<std::int64_t>(own.row));
      kinds.push_back({own.label, own.has_no_other_text});
      texts.push_back(own.text);
      locations.push_back(table.location(file_name, own.row));
    }
    if (comm == nullptr) return;
    rows = comm->all_gather_list(std::move(rows));
    kinds = comm->all_gather_list(std::move(kinds));
    texts = all_gather_texts(*comm, texts);
    locations = all_gather_texts(*comm, locations);
  }
};

/// A total adds up all the other rows, and a subtotal those up to the next label on one side.
Verdict verdict_on_label(const LabelList& labels, const RowSums& sums, std::size_t index,
                         std::int64_t table_rows) {
  const LabelList::Kind kind = labels.kinds[index];
  const bool is_last = labels.rows[index] + 1 == table_rows;
  const bool closes_table = is_last && kind.has_no_other_text &&
                            std::ranges::count(labels.texts, labels.texts[index]) == 1;
  const auto on = [&](const SumEvidence& sum) { return sum.verdict(kind.label, closes_table); };
  return std::max(
      {on(sums.against_run(index, index)), on(sums.against_run(index, index + 1)),
       is_last || labels.rows[index] == 0 ? on(sums.against_all(index)) : Verdict::data});
}

/// Throws for a row of totals, and gives a warning for the first row that may be one.
std::string doubt_about_labels(const LabelList& labels, const RowSums& sums, std::int64_t rows) {
  std::string doubt;
  for (std::size_t index = 0; index < labels.rows.size(); ++index) {
    const Verdict verdict = verdict_on_label(labels, sums, index, rows);
    if (verdict == Verdict::data) continue;
    const std::string& where = labels.locations[index];
    require(verdict != Verdict::totals,
            "{}: this seems to be a row of totals; remove it, or rename it if it is data", where);
    if (doubt.empty())
      doubt = fmt::format("{}: the row \"{}\" is read as data; remove it if it is a row of totals",
                          where, excerpt(labels.texts[index]));
  }
  return doubt;
}

bool last_row_is_sum(const InputTable& table, std::span<const WantedColumn> wanted,
                     TotalLabel label, std::int64_t rows, const Communicator* comm) {
  if (rows <= 2) return false;
  const RowSums sums(table, wanted, std::array{rows - 1}, comm);
  const bool is_sum = sums.against_run(0, 0).verdict(label, true) != Verdict::data;
  return comm != nullptr ? comm->value_of(0, is_sum) : is_sum;
}

}  // namespace

void SumEvidence::compare(double cell, const ColumnSum& sum) {
  constexpr double shown_precision = 5e-3;  // a spreadsheet may save only three digits
  const double rounding = 1e-12 * sum.magnitude;
  if (std::abs(cell - sum.value) > shown_precision * std::abs(cell) + rounding) {
    ++mismatches_;
  } else if (std::abs(sum.value) > rounding) {
    ++matches_;
    terms_ += sum.terms > 1 ? sum.terms : 0;
  }
}

Verdict SumEvidence::verdict(TotalLabel label, bool closes_table) const {
  // With fewer terms, a sum is common in small examples, such as the corners of a parallelogram.
  constexpr int min_terms_without_label = 5;
  const bool all_match = matches_ > 0 && mismatches_ == 0;
  const bool has_a_sum = terms_ > 0;
  if (label >= TotalLabel::possible && all_match && has_a_sum) return Verdict::totals;
  if (label == TotalLabel::plain) return closes_table ? Verdict::totals : Verdict::doubtful;
  if (label == TotalLabel::possible)
    return all_match || has_a_sum ? Verdict::doubtful : Verdict::data;
  // In one column alone it is common too, as in distances that double.
  const bool is_unlikely = matches_ > 1 && terms_ >= min_terms_without_label;
  return all_match && (label == TotalLabel::missing || is_unlikely) ? Verdict::doubtful
                                                                    : Verdict::data;
}

void check_totals(InputTable& table, std::span<const WantedColumn> wanted,
                  const std::string& file_name, const Communicator* comm) {
  const auto own_rows = static_cast<std::int64_t>(table.rows());
  const std::int64_t rows = comm != nullptr ? comm->sum(own_rows) : own_rows;
  std::string doubt;
  if (const LabelList labels(table, file_name, comm); !labels.rows.empty()) {
    const RowSums sums(table, wanted, labels.rows, comm);
    const auto judge = [&] { return doubt_about_labels(labels, sums, rows); };
    doubt = comm != nullptr ? comm->broadcast(comm->collective_try(judge), 0) : judge();
  }
  const TotalLabel label = table.last_row_lacks_a_cell ? TotalLabel::missing : TotalLabel::none;
  if (doubt.empty() && last_row_is_sum(table, wanted, label, rows, comm)) {
    if (own_rows > 0 && table.first_row + own_rows == rows)
      doubt = table.location(file_name, own_rows - 1);
    if (comm != nullptr) doubt = comm->all_gather_list(doubt);
    doubt +=
        ": this row is the sum of those above, and is read as data; remove it if it is a row of "
        "totals";
  }
  if (!doubt.empty()) table.warnings.push_back(doubt);
}

bool ends_with_sums(const InputTable& table, std::span<const WantedColumn> wanted,
                    TotalLabel label) {
  return last_row_is_sum(table, wanted, label, static_cast<std::int64_t>(table.rows()), nullptr);
}

}  // namespace halostep
