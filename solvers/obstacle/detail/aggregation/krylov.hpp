#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/grid_level.hpp>

namespace halostep::obstacle::aggregation {

/// Solves the grid level's linear problem roughly, by the flexible full orthogonalisation method.
/// Each cycle gives a direction z_k for the present residual, and x is the combination of them
/// whose residual is orthogonal to each. When the window of directions is full, they are replaced
/// by the last change of x. With a window of two, this is flexible conjugate gradients (Notay
/// 2000). Calls are collective.
class Krylov {
 public:
  /// The solver's check of its memory counts this many directions.
  static constexpr int min_window = 2;

  explicit Krylov(const FineGrid& fine_grid) : fine_grid_(&fine_grid) {}

  /// Takes `cycles` cycles, or fewer if they solve the problem, and returns how many it took. The
  /// window is smaller than asked for if memory is short.
  int solve(GridLevel& level, int cycles, int window);
  /// The same with every factor 1, which is the multigrid iteration by itself.
  int solve_plainly(GridLevel& level, int cycles);
  /// Whether the last solve met a direction p with p . A p < 0.
  [[nodiscard]] bool met_negative_energy() const { return met_negative_energy_; }
  /// The x of the last solve.
  [[nodiscard]] const float* solution() const { return solution_.data(); }

 private:
  /// Returns how many directions there is room for.
  int reserve(int window);

  const FineGrid* fine_grid_;
  std::vector<Buffer<float>> directions_;
  Buffer<float> solution_;
  bool is_memory_short_ = false;
  bool met_negative_energy_ = false;
};

}  // namespace halostep::obstacle::aggregation
