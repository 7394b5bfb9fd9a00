#pragma once

#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/iterate_operations.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/krylov.hpp>
#include <halostep/solvers/obstacle/detail/sweeps/sweeper.hpp>

namespace halostep::obstacle::aggregation {

/// Truncated nonsmooth Newton multigrid (Graeser and Kornhuber 2009) on the fine grid's iterate,
/// with aggregation for its linear problems. A step is:
///
///   1. Hold the nodes that are pressed onto an obstacle, and sum the coarse matrices without them.
///   2. Solve for the correction e of the others, by a few cycles inside a Krylov method.
///   3. If u + e passes an obstacle by more than the size of the last correction, put back the
///      nodes that were released only in this step and that it pushes through, and solve again.
///      A stiff body touches at few nodes, and a small error can let it go and fall.
///   4. Project u + e between the obstacles, and do two projected red-black sweeps.
///
/// Calls are collective. They require the iterate's halo to be up to date, and leave it so.
class Multigrid {
 public:
  Multigrid(FineGrid& fine_grid, Sweeper& sweeper, double relaxation);
  /// An estimate of the memory that it takes, for each stored node of a grid of this shape.
  static int bytes_per_node(Index3 shape);

  /// Forgets the steps so far, and builds the levels if the matrix has changed. Requires the fine
  /// grid's norms to have been measured.
  void begin(const LinkSystem& system);
  /// Replaces the iterate by the solution of the coarse levels.
  void start_from_coarse_levels();
  void smooth();
  /// Parts 1 and 2 of the next step, which leave the iterate as it is. That step does not repeat
  /// them.
  CorrectionSize propose();
  /// Returns the cycles that it took, which are at least 1 and at most `max_cycles`.
  int step(std::int64_t max_cycles = INT_MAX);
  /// Shortens the next step if fewer cycles are likely to cut the residual by `residual_factor`,
  /// and to bring the error down to `error`.
  void aim_for(double residual_factor, double error);

  /// The largest |e| of the last step, or of one before that. It is infinite if there was none.
  [[nodiscard]] double correction_size(int steps_back = 0) const {
    return sizes_[sizes_.size() - 1 - steps_back];
  }
  /// Whether one of the last steps has shown that a symmetric matrix is not positive definite. The
  /// Krylov method would still converge, but to a solution that is unstable.
  [[nodiscard]] bool seems_unstable() const { return unstable_steps_ > 0; }
  /// About the factor by which the last correction may have missed the slowest error.
  [[nodiscard]] double shortfall() { return level_.hierarchy().shortfall(); }
  [[nodiscard]] double wait_seconds() const { return level_.wait_seconds(); }

  void serialize(const StateArchive& archive, Index3 shape);

 private:
  struct Proposal {
    CorrectionSize size;
    int cycles;
  };

  [[nodiscard]] IterateOperations operations();
  /// Whether no node can ever be held.
  [[nodiscard]] bool is_linear() const;
  void forget_steps();
  Proposal find_correction(std::int64_t max_cycles, bool has_put_back);
  void adapt(const Proposal& taken, bool has_settled);
  void exchange_iterate() { sweeper_->halos().exchange(fine_grid_->current().view()); }

  FineGrid* fine_grid_;
  Sweeper* sweeper_;
  double relaxation_;
  GridLevel level_;
  Krylov krylov_;
  Buffer<std::uint8_t> was_held_;
  LinkSystem system_;
  std::int64_t built_version_ = -1;
  /// Whether the coarse matrices are summed with no node held. Without obstacles they stay so.
  bool has_full_levels_ = false;
  double scale_ = 1;
  std::optional<Proposal> proposal_;

  int cycles_ = 0;       ///< of a full step
  int next_cycles_ = 0;  ///< of the next
  int last_cycles_ = 0;
  int window_ = 0;
  bool is_plain_ = false;          ///< whether the cycles go without the Krylov method
  int unstable_steps_ = 0;         ///< for which that finding still stands
  int steps_ = 0;                  ///< since the window was last set
  double rate_ = 1;                ///< by which a cycle has lately cut the correction
  std::array<double, 5> sizes_{};  ///< of the last corrections, the latest last
};

}  // namespace halostep::obstacle::aggregation
