#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace halostep {

/// Consecutive rows of a sparse matrix that lie in someone else's memory.
struct RowBlock {
  int first = 0;                         ///< in the whole matrix
  std::span<const std::int64_t> indptr;  ///< from 0
  std::span<const int> indices;
  std::span<const double> data;

  [[nodiscard]] int rows() const { return static_cast<int>(indptr.size()) - 1; }
};

/// One rank's rows of a sparse matrix, as SciPy's CSR. The ranks' rows follow each other in rank
/// order, and a rank may have none.
struct SparseRows {
  int columns = 0;
  std::vector<std::int64_t> indptr{0};  ///< where each row starts, and last where they end
  std::vector<int> indices{};           ///< the column of each entry, from 0
  std::vector<double> data{};

  [[nodiscard]] int rows() const { return static_cast<int>(indptr.size()) - 1; }

  void append(const RowBlock& block) {
    const std::int64_t start = indptr.back();
    for (const std::int64_t end : block.indptr.subspan(1)) indptr.push_back(start + end);
    indices.insert(indices.end(), block.indices.begin(), block.indices.end());
    data.insert(data.end(), block.data.begin(), block.data.end());
  }
};

}  // namespace halostep
