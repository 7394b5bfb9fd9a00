#include <halostep/solvers/spgemm/detail/overlong_row.hpp>

#include <utility>

namespace halostep::spgemm {

void OverlongRow::add(const RowBlock& terms) {
  for (int term = 0; term < terms.rows(); ++term) {
    const std::int64_t start = terms.indptr[term];
    const std::int64_t length = terms.indptr[term + 1] - start;
    hold(terms.indices.subspan(start, length), terms.data.subspan(start, length));
  }
  // Waiting until the new terms outweigh the sum keeps the time linear.
  constexpr std::int64_t few_words = 1 << 16;
  if (std::ssize(held_) < few_words + 3 * words_of_row(lengths_.front())) return;
  sum_held();
  hold(sum_.indices, sum_.data);
}

RowBlock OverlongRow::finish(int row) {
  sum_held();
  return {row, sum_.indptr, sum_.indices, sum_.data};
}

void OverlongRow::hold(std::span<const int> columns, std::span<const double> values) {
  const std::size_t start = held_.size();
  held_.resize(start + words_of_row(std::ssize(values)));
  pack_row(columns, values, &held_[start]);
  lengths_.push_back(static_cast<int>(values.size()));
}

void OverlongRow::sum_held() {
  std::vector<Term> terms;
  std::int64_t products = 0;
  for (const double* values = held_.data(); const int length : lengths_) {
    terms.push_back({1, std::exchange(values, values + words_of_row(length)), length});
    products += length;
  }
  sum_.indices.resize(std::min<std::int64_t>(products, columns_));
  sum_.data.resize(sum_.indices.size());
  const int length = accumulator_.sum(terms, products, sum_.indices.data(), sum_.data.data());
  sum_.indptr = {0, length};
  sum_.indices.resize(length);
  sum_.data.resize(length);
  held_.clear();
  lengths_.clear();
}

}  // namespace halostep::spgemm
