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

/// The inverse of the matrix with these links and leaks.
Square inverse_of(Square weights, std::vector<double> leaks) {
  const auto size = static_cast<int>(leaks.size());
  Square inverse(size);
  for (int i = 0; i < size; ++i) inverse[i][i] = 1;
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
  for (int k = size - 1; k >= 0; --k) {
    for (int j = k + 1; j < size; ++j) {
      if (weights[k][j] != 0) inverse.add_row(k, weights[k][j], j, 0, size);
    }
    for (int j = 0; j < size; ++j) inverse[k][j] *= reciprocals[k];
  }
  return inverse;
}

Square weights_of(const SparseLevel& level, const std::vector<int>& starts) {
  const std::vector<Link> links = to_host(level.device, level.links.data(), starts.back());
  Square weights(level.size);
  for (int i = 0; i < level.size; ++i) {
    for (int k = starts[i]; k < starts[i + 1]; ++k) weights[i][links[k].to] += links[k].weight;
  }
  return weights;
}

std::vector<double> leaks_of(const SparseLevel& level) {
  const std::vector<float> leaks = to_host(level.device, level.leak.data(), level.size);
  return {leaks.begin(), leaks.end()};
}

}  // namespace

DirectSolver::DirectSolver(const SparseLevel& level)
    : starts_(to_host(level.device, level.starts.data(), level.size + 1)),
      inverse_(level.device, static_cast<std::size_t>(level.size) * level.size) {}

void DirectSolver::invert(const SparseLevel& level) {
  Square inverse = inverse_of(weights_of(level, starts_), leaks_of(level));
  std::vector<double> columns;
  for (int j = 0; j < level.size; ++j) {
    for (int i = 0; i < level.size; ++i) columns.push_back(inverse[i][j]);
  }
  transfer(level.device, columns.data(), inverse_.data(), inverse_.span().size_bytes());
}

/// A pair of summed links has the flow F as its difference, and `cell_side` times the diffusion D
/// as its common part. The link against the flow that gives the exact decay over that distance is
/// F / (exp(F / D) - 1) (Scharfetter and Gummel 1969). The two matrices are compared by their
/// largest response to a unit source.
double DirectSolver::shortfall_against_flow(const SparseLevel& level, double cell_side) const {
  constexpr double max_peclet = 30;  // which keeps a chain of links within the range of a double
  Square summed = weights_of(level, starts_);
  Square fitted(level.size);
  for (int i = 0; i < level.size; ++i) {
    for (int j = 0; j < level.size; ++j) {
      const double diffusion = std::min(summed[i][j], summed[j][i]) / cell_side;
      const double flow = std::abs(summed[i][j] - summed[j][i]);
      const double peclet = std::min(flow / diffusion, max_peclet);
      const double against = peclet > 0 ? diffusion * peclet / std::expm1(peclet) : diffusion;
      fitted[i][j] = against + std::max(summed[i][j] - summed[j][i], 0.0);
    }
  }
  const auto response = [&](const Square& weights) {
    Square inverse = inverse_of(weights, leaks_of(level));
    double largest = 0;
    for (int i = 0; i < level.size; ++i)
      largest = std::max(largest, std::accumulate(inverse[i], inverse[i] + level.size, 0.0));
    return largest;
  };
  return std::fmax(response(fitted) / (cell_side * response(summed)), 1);
}

}  // namespace halostep::obstacle::aggregation
