#include <halostep/solvers/obstacle/detail/aggregation/krylov.hpp>

#include <utility>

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

  /// p . A p for the multiple p of the last conjugate direction that `solve_for_last` gives.
  [[nodiscard]] double energy_of_last(double entry) const {
    return entry * entry / upper_.back().back();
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

int Krylov::reserve(int window) {
  const auto size = static_cast<std::size_t>(fine_grid_->layout().size());
  const Communicator& comm = fine_grid_->comm();
  const Device& device = fine_grid_->device();
  while (std::ssize(directions_) < window && !is_memory_short_) {
    if (std::ssize(directions_) >= min_window) {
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
  return std::min(window, static_cast<int>(directions_.size()));
}

int Krylov::solve_plainly(GridLevel& level, int cycles) {
  constexpr std::array<double, 1> one{1};
  reserve(min_window);
  for (int cycle = 0; cycle < cycles; ++cycle) {
    if (cycle > 0) level.subtract_product(1, directions_[0].data());
    level.cycle(directions_[0].data());
    level.combine(one, directions_, cycle > 0, solution_.data());
  }
  return cycles;
}

int Krylov::solve(GridLevel& level, int cycles, int window) {
  HALOSTEP_ASSERT(cycles >= 1 && window >= min_window);
  window = reserve(window);
  met_negative_energy_ = false;
  ProjectedMatrix matrix;
  std::vector<double> factors;  // of the directions in the window
  bool has_part = false;        // whether `solution_` holds the part of earlier windows
  int taken = 0;
  while (taken < cycles) {
    const std::size_t known = factors.size();
    float* z = directions_[known].data();
    level.cycle(z);
    ++taken;
    GridLevel::Products products = known == 0 ? level.products(z, nullptr) : GridLevel::Products{};
    std::vector<double> column;
    std::vector<double> row;
    for (std::size_t j = 0; j < known; ++j) {
      products = level.products(z, directions_[j].data());
      column.push_back(products.y_az);
      row.push_back(products.z_ay);
    }
    if (!std::isfinite(products.z_r) || !matrix.extend(column, row, products.z_az)) break;
    const std::vector<double> change = matrix.solve_for_last(products.z_r);
    const double energy = matrix.energy_of_last(products.z_r);
    met_negative_energy_ = met_negative_energy_ || energy < 0;
    factors.push_back(0);
    for (std::size_t j = 0; j <= known; ++j) factors[j] += change[j];
    if (taken == cycles) break;

    if (known == 0) {
      level.subtract_product(change[0], z);
    } else if (std::ssize(factors) < window) {
      level.combine(change, directions_, false, level.scratch());
      level.subtract_product(1, level.scratch());
    } else {
      level.combine(factors, directions_, std::exchange(has_part, true), solution_.data());
      level.combine(change, directions_, false, directions_[0].data());
      level.subtract_product(1, directions_[0].data());
      matrix = {};
      factors = {0};
      if (!matrix.extend({}, {}, energy)) break;
    }
  }
  if (!factors.empty()) {
    level.combine(factors, directions_, has_part, solution_.data());
  } else {
    zero(fine_grid_->device(), solution_.data(), solution_.span().size_bytes());
  }
  return taken;
}

}  // namespace halostep::obstacle::aggregation
