#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/grid_level.hpp>

namespace halostep::obstacle::aggregation {

/// Solves the grid level's linear problem roughly, by the flexible full orthogonalisation method.
/// Each cycle gives a direction z_k for the present residual, and x is the combination of all of
/// them whose residual is orthogonal to each. For a symmetric matrix this is flexible conjugate
/// gradients without truncation (Notay 2000). Calls are collective.
class Krylov {
 public:
  /// More directions than this are not worth their memory.
  static constexpr int max_cycles = 16;

  explicit Krylov(const FineGrid& fine_grid) : fine_grid_(&fine_grid) {}

  /// Takes `cycles` cycles, or fewer if they solve the problem or memory is short. Returns how many
  /// it took.
  int solve(GridLevel& level, int cycles);
  /// The x of the last solve.
  [[nodiscard]] const float* solution() const { return solution_.data(); }

 private:
  /// Returns how many directions there is room for.
  int reserve(int cycles);

  const FineGrid* fine_grid_;
  std::vector<Buffer<float>> directions_;
  Buffer<float> solution_;
  bool is_memory_short_ = false;
};

}  // namespace halostep::obstacle::aggregation
