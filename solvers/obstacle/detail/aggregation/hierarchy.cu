// The cycle on the sparse levels. A piecewise constant correction is too small by a factor of about
// two, so it is enlarged (Braess 1995), and the level that gives it is visited twice (a W-cycle).

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/hierarchy.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/level_operations.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// Up to 2 the cycle contracts even where the correction was right, as it is on a stiff body.
constexpr float over_correction = 1.6F;
/// Convection has no such shortfall.
constexpr float over_correction_with_flow = 1.4F;
/// A level is visited twice only if it is this much smaller than the last that was, so that the
/// work of a cycle stays in proportion to the grid.
constexpr double min_shrinking_for_two_visits = 2.5;

}  // namespace

void Hierarchy::mark(int index, bool has_held_nodes) {
  SparseLevel& level = levels_[index];
  float* flags = level.scratch;
  if (has_held_nodes) level.exchange(level.leak.data());
  for_each_index(level.device, level.size, MarkLoose{level.graph(), has_held_nodes, flags});
  level.exchange(flags);
  for_each_index(level.device, level.plan.ghost_count(),
                 MarkGhost{level.group.data() + level.size, flags + level.size});
}

void Hierarchy::truncate_below(int index, bool has_held_nodes) {
  for (int i = index; !is_last(i); ++i) {
    if (is_replicated(i)) {
      replication_->gather_matrix(levels_[i], levels_[i + 1]);
    } else {
      mark(i, has_held_nodes && i == index);
      transfer_from(i).sum_operator(levels_[i + 1]);
    }
  }
  if (direct_) direct_->invert(levels_.back());
}

// NOLINTBEGIN(misc-no-recursion): a cycle is as deep as there are levels
/// `anchor` is the size of the last level that was visited twice.
float Hierarchy::visit(int index, std::int64_t anchor) {
  const std::int64_t size = levels_[index].global_size;
  const bool twice =
      min_shrinking_for_two_visits * static_cast<double>(size) <= static_cast<double>(anchor);
  run_cycles(index, twice ? 2 : 1, twice ? size : anchor);
  if (!twice) return 1;
  return is_symmetric_ ? over_correction : over_correction_with_flow;
}

float Hierarchy::correct(std::int64_t fine_size) {
  const float factor = visit(0, fine_size);
  queue_.flush();
  return factor;
}

void Hierarchy::run_cycles(int index, int count, std::int64_t anchor) {
  using enum CycleTask::Kind;
  const SparseLevel& level = levels_[index];
  const auto number = static_cast<std::uint8_t>(index);
  if (is_replicated(index)) {
    const SparseLevel& whole = levels_[index + 1];
    queue_.flush();
    replication_->gather(level.rhs.data(), whole.rhs.data());
    run_cycles(index + 1, count, anchor);
    queue_.flush();
    return replication_->take_own(whole.x.data(), level.x.data());
  }
  if (direct_ && is_last(index)) return queue_.submit({invert, number});
  for (int cycle = 0; cycle < count; ++cycle) {
    smooth(index, 0, cycle == 0);
    if (!is_last(index)) {
      queue_.submit({find_defect, number});
      queue_.submit({restrict_defect, number});
      queue_.submit({.kind = add_correction, .level = number, .factor = visit(index + 1, anchor)});
      exchange(index, level.x.data());
    }
    smooth(index, 1, false);
  }
}
// NOLINTEND(misc-no-recursion)

/// Each colour goes from one of the level's two vectors to the other, so a sweep ends in x.
void Hierarchy::smooth(int index, int first_colour, bool from_zero) {
  using enum CycleTask::Kind;
  const SparseLevel& level = levels_[index];
  for (int half = 0; half < 2 * sweeps_per_side; ++half) {
    const bool from_scratch = half % 2 == 1;
    queue_.submit({from_zero && half == 0 ? relax_from_zero : relax,
                   static_cast<std::uint8_t>(index),
                   static_cast<std::uint8_t>((first_colour + half) % 2), from_scratch});
    exchange(index, from_scratch ? level.x.data() : level.scratch);
  }
}

void Hierarchy::exchange(int index, float* vector) {
  if (levels_[index].is_whole) return;
  queue_.flush();
  levels_[index].exchange(vector);
}

}  // namespace halostep::obstacle::aggregation
