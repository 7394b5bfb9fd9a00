#include <halostep/io/tours/matrix_totals.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/csv/totals.hpp>
#include <halostep/io/text/file_line.hpp>

namespace halostep {
namespace {

/// Compares a city's row with the sums of the other rows, and its column with those of the other
/// columns.
class MatrixSums {
 public:
  explicit MatrixSums(const Cities& cities)
      : weights_(cities.weights), of_rows_(cities.size()), of_columns_(cities.size()) {
    for (std::size_t row = 0; row < of_rows_.size(); ++row) {
      for (std::size_t column = 0; column < of_rows_.size(); ++column) {
        of_rows_[row].add(at(row, column));
        of_columns_[column].add(at(row, column));
      }
    }
  }

  [[nodiscard]] SumEvidence::Verdict verdict(std::size_t city, TotalLabel label) const {
    SumEvidence row;
    SumEvidence column;
    for (std::size_t other = 0; other < of_rows_.size(); ++other) {
      if (other == city) continue;
      row.compare(at(city, other), of_columns_[other].without(at(city, other)));
      column.compare(at(other, city), of_rows_[other].without(at(other, city)));
    }
    const bool is_last = city + 1 == of_rows_.size();
    return std::max(row.verdict(label, is_last), column.verdict(label, is_last));
  }

 private:
  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    const double weight = weights_[row * of_rows_.size() + column];
    return std::isfinite(weight) ? weight : 0;
  }

  std::span<const double> weights_;
  std::vector<ColumnSum> of_rows_;
  std::vector<ColumnSum> of_columns_;
};

}  // namespace

void check_matrix_totals(CityFile& file, const std::string& file_name,
                         std::span<const std::int64_t> lines) {
  const MatrixSums sums(file.cities);
  const std::size_t size = file.cities.size();
  std::string doubt;
  for (std::size_t city = 0; city < size; ++city) {
    const TotalLabel label = file.names.empty() ? TotalLabel::none : total_label(file.names[city]);
    if (label == TotalLabel::none && city + 1 < size) continue;
    const SumEvidence::Verdict verdict = sums.verdict(city, label);
    if (verdict == SumEvidence::Verdict::data) continue;
    const std::string where = lines.empty() ? file_name : file_line(file_name, lines[city]);
    const std::string name =
        file.names.empty() ? fmt::to_string(city + 1) : in_quotes(excerpt(file.names[city]));
    require(verdict != SumEvidence::Verdict::totals,
            "{}: {} seems to be a row of totals, and a column of them; remove both, or rename them "
            "if this is a city",
            where, name);
    if (doubt.empty())
      doubt = fmt::format(
          "{}: row and column {} are read as a city; remove them if they are totals", where, name);
  }
  if (!doubt.empty()) file.warnings.push_back(doubt);
}

}  // namespace halostep
