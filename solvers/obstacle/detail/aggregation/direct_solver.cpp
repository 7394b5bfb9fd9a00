// Gaussian elimination in which each row keeps its leak in place of its diagonal. Nothing is then
// subtracted, so the factors are accurate whatever the contrast, and the last pivot of a closed
// region is exactly zero (Grassmann, Taksar and Heyman 1985).

#include <halostep/solvers/obstacle/detail/aggregation/direct_solver.hpp>

#include <numeric>

namespace halostep::obstacle::aggregation {
namespace {

class Square {
 public:
  explicit Square(int size) : size_(size), values_(static_cast<std::size_t>(size) * size) {}

  double* operator[](int row) { return &values_[static_cast<std::size_t>(row) * size_]; }
  /// Adds a multiple of one row to another, on a range of columns.
  void add_row(int to, double factor, int from, int first, int end) {
    double* target = (*this)[to];
    const double* source = (*this)[from];
    for (int column = first; column < end; ++column) target[column] += factor * source[column];
  }

 private:
  int size_;
  std::vector<double> values_;
};

}  // namespace

DirectSolver::DirectSolver(const SparseLevel& level)
    : starts_(to_host(level.device, level.starts.data(), level.size + 1)),
      inverse_(level.device, static_cast<std::size_t>(level.size) * level.size) {}

void DirectSolver::invert(const SparseLevel& level) {
  const int size = level.size;
  const std::vector<Link> links = to_host(level.device, level.links.data(), starts_.back());
  const std::vector<float> stored_leaks = to_host(level.device, level.leak.data(), size);
  std::vector<double> leaks(stored_leaks.begin(), stored_leaks.end());
  Square weights(size);
  Square inverse(size);
  for (int i = 0; i < size; ++i) {
    inverse[i][i] = 1;
    for (int k = starts_[i]; k < starts_[i + 1]; ++k) weights[i][links[k].to] += links[k].weight;
  }

  std::vector<double> reciprocals(size);
  for (int k = 0; k < size; ++k) {
    const double pivot = std::accumulate(weights[k] + k + 1, weights[k] + size, leaks[k]);
    const bool is_held = !std::isfinite(pivot) || pivot <= 0;
    reciprocals[k] = is_held ? 0 : 1 / pivot;
    for (int i = k + 1; i < size; ++i) {
      if (is_held) leaks[i] += weights[i][k];
      const double share = weights[i][k] * reciprocals[k];
      if (share == 0) continue;
      leaks[i] += share * leaks[k];
      weights.add_row(i, share, k, k + 1, size);
      inverse.add_row(i, share, k, 0, k + 1);
    }
  }
  std::vector<double> columns(inverse_.span().size());
  for (int k = size - 1; k >= 0; --k) {
    for (int j = k + 1; j < size; ++j) {
      if (weights[k][j] != 0) inverse.add_row(k, weights[k][j], j, 0, size);
    }
    for (int j = 0; j < size; ++j) columns[j * size + k] = inverse[k][j] *= reciprocals[k];
  }
  transfer(level.device, columns.data(), inverse_.data(), inverse_.span().size_bytes());
}

}  // namespace halostep::obstacle::aggregation
