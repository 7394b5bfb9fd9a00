#include <halostep/solvers/obstacle/detail/aggregation/krylov.hpp>

#include <halostep/comm/detail/mpi/memory_check.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// The matrix H_jk = z_j . A z_k of the directions so far, as the factors L U. L has a unit
/// diagonal.
class ProjectedMatrix {
 public:
  /// Borders it with the new direction's column, row and diagonal entry. Returns false, and changes
  /// nothing, if that direction adds too little to the others for single precision to show.
  bool extend(std::vector<double> column, std::vector<double> row, double corner) {
    constexpr double min_pivot_share = 1e-6;
    double pivot = corner;
    for (std::size_t j = 0; j < column.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        column[j] -= lower_[j][i] * column[i];
        row[j] -= row[i] * upper_[j][i];
      }
      row[j] /= upper_[j][j];
      pivot -= row[j] * column[j];
    }
    if (!(std::abs(pivot) > min_pivot_share * std::abs(corner))) return false;
    column.push_back(pivot);
    upper_.push_back(std::move(column));
    lower_.push_back(std::move(row));
    return true;
  }

  /// The solution for a right-hand side that is zero but for its last entry.
  [[nodiscard]] std::vector<double> solve_for_last(double entry) const {
    std::vector<double> y(upper_.size());
    y.back() = entry;
    for (std::size_t k = y.size(); k-- > 0;) {
      y[k] /= upper_[k][k];
      for (std::size_t j = 0; j < k; ++j) y[j] -= upper_[k][j] * y[k];
    }
    return y;
  }

 private:
  std::vector<std::vector<double>> lower_;  ///< by rows
  std::vector<std::vector<double>> upper_;  ///< by columns
};

}  // namespace

int Krylov::reserve(int cycles) {
  constexpr int planned_for = 2;  // the check of the solver's memory has counted these
  const auto size = static_cast<std::size_t>(fine_grid_->layout().size());
  const Communicator& comm = fine_grid_->comm();
  const Device& device = fine_grid_->device();
  while (std::ssize(directions_) < cycles && !is_memory_short_) {
    if (std::ssize(directions_) >= planned_for) {
      try {
        // As much again must stay free for others.
        require_memory(comm, device, 2.0 * sizeof(float) * static_cast<double>(size),
                       "a direction");
      } catch (const CollectiveError&) {
        is_memory_short_ = true;
        break;
      }
    }
    comm.collective_try([&] {
      solution_.reserve(device, size);
      directions_.emplace_back(device, size);
    });
  }
  return std::min(cycles, static_cast<int>(directions_.size()));
}

int Krylov::solve(GridLevel& level, int cycles) {
  HALOSTEP_ASSERT(cycles >= 1 && cycles <= max_cycles);
  cycles = reserve(cycles);
  ProjectedMatrix matrix;
  std::vector<double> factors;
  int taken = 0;
  while (taken < cycles) {
    float* z = directions_[taken].data();
    level.cycle(z);
    GridLevel::Products products{};
    std::vector<double> column;
    std::vector<double> row;
    for (int j = 0; j < std::max(taken, 1); ++j) {
      products = level.products(z, taken > 0 ? directions_[j].data() : nullptr);
      if (taken == 0) break;
      column.push_back(products.y_az);
      row.push_back(products.z_ay);
    }
    ++taken;
    if (!std::isfinite(products.z_r) || !matrix.extend(column, row, products.z_az)) break;
    const std::vector<double> change = matrix.solve_for_last(products.z_r);
    factors.push_back(0);
    for (std::size_t j = 0; j < change.size(); ++j) factors[j] += change[j];
    if (taken == cycles) break;
    if (taken > 1) level.combine(change, directions_, level.scratch());
    level.subtract_product(taken > 1 ? 1 : change[0], taken > 1 ? level.scratch() : z);
  }
  if (factors.empty()) {
    zero(fine_grid_->device(), solution_.data(), solution_.span().size_bytes());
  } else {
    level.combine(factors, directions_, solution_.data());
  }
  return taken;
}

}  // namespace halostep::obstacle::aggregation
