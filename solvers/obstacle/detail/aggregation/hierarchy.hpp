#pragma once

#include <deque>

#include <halostep/solvers/obstacle/detail/aggregation/cycle_queue.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/direct_solver.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/replication.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/transfers.hpp>

namespace halostep::obstacle::aggregation {

/// The sweeps before a coarse-grid correction, and again after it.
inline constexpr int sweeps_per_side = 2;

/// An obstacle problem on a sparse level: min(u - lower, max(u - upper, A u - load)) = 0.
struct LevelProblem {
  Buffer<float> memory;
  float* u;
  std::array<float*, 3> centres;  ///< of the nodes, in indices of the grid
  float* load;
  float* lower;
  float* upper;
  float* leak;  ///< a copy of the level's own, which marks the contact set while it is solved

  explicit LevelProblem(const SparseLevel& level);
};

/// The sparse levels under the grid. Their groups are chosen once, and their matrices are summed
/// again for each contact set. Calls are collective.
class Hierarchy {
 public:
  /// Builds the levels on the grid's groups. `plan` has the first level's messages.
  Hierarchy(const HaloSetup& setup, const GridTransfer& grid, Groups groups, GhostPlan plan,
            bool is_symmetric);

  /// The level under the grid.
  [[nodiscard]] const SparseLevel& first() const { return levels_.front(); }

  /// Sums the matrices of the other levels, after that of the first has changed.
  void truncate() { truncate_below(0, false); }
  /// Approximates the first level's x from its rhs, for a grid of `fine_size` nodes. Returns the
  /// factor with which x should be added to the grid's values.
  float correct(std::int64_t fine_size);
  /// Roughly solves an obstacle problem on the first level, by nested iteration. It uses up the
  /// matrices, so `truncate` must follow before the next correction.
  void solve_nested(LevelProblem& problem) { solve_nested(0, problem); }

  /// See DirectSolver, for the matrices of the last `truncate`. It is not collective.
  [[nodiscard]] double shortfall() const {
    if (is_symmetric_ || !direct_) return 1;
    return direct_->shortfall_against_flow(levels_.back(),
                                           cell_side(static_cast<int>(levels_.size()) - 1));
  }
  [[nodiscard]] double wait_seconds() const;

 private:
  // Set-up, in hierarchy_setup.cpp.
  template <class Fine>
  void add_level(const Fine& fine, Groups groups, GhostPlan plan, bool is_whole);
  void share_scratch();
  [[nodiscard]] bool should_replicate() const;
  GhostPlan plan_next_level(SparseLevel& level, int groups) const;

  // The cycle, in hierarchy.cu. Its arguments index `levels_`.
  [[nodiscard]] bool is_last(int index) const { return index + 1 == std::ssize(levels_); }
  /// Whether the next level is this one's copy, and not a coarser one.
  [[nodiscard]] bool is_replicated(int index) const { return index == replicated_; }
  /// In grid nodes.
  [[nodiscard]] float cell_side(int index) const {
    return std::ldexp(1.0F, replication_ && index > replicated_ ? index : index + 1);
  }
  [[nodiscard]] LevelTransfer transfer_from(int index) const {
    return {levels_[index].graph(), levels_[index].members()};
  }
  void mark(int index, bool has_held_nodes);
  void truncate_below(int index, bool has_held_nodes);
  float visit(int index, std::int64_t anchor);
  void run_cycles(int index, int count, std::int64_t anchor);
  void exchange(int index, float* vector);
  void smooth(int index, int first_colour, bool from_zero);

  // The start, in nested_iteration.cu.
  void solve_nested(int index, LevelProblem& problem);
  void start_from_coarser(int index, LevelProblem& problem);
  void scale_diffusion(int index, const LevelProblem& problem);
  void newton_step(int index, const LevelProblem& problem);
  void smooth_solution(int index, const LevelProblem& problem);

  HaloSetup setup_;
  bool is_symmetric_;
  std::deque<SparseLevel> levels_;
  Buffer<float> scratch_;
  int replicated_ = -1;
  std::unique_ptr<Replication> replication_;
  std::optional<DirectSolver> direct_;  ///< for the last level, if that is small enough
  CycleQueue queue_;
};

}  // namespace halostep::obstacle::aggregation
