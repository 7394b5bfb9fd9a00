// The cycle on the sparse levels. A piecewise constant correction is too small by a factor of about
// two, so it is enlarged (Braess 1995), and the level that gives it is visited twice (a W-cycle).

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/hierarchy.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/level_operations.hpp>

namespace halostep::obstacle::aggregation {
namespace {

float tune(const char* name, float value) {
  const char* v = getenv(name);
  return v ? (float)atof(v) : value;
}
/// Up to 2 the cycle contracts even where the correction was right, as it is on a stiff body.
const float over_correction = tune("X_OVER", 1.4F);
const float damping = tune("X_DAMP", 1.5F);
/// A level is visited twice only if it is this much smaller than the last that was, so that the
/// work of a cycle stays in proportion to the grid.
constexpr double min_shrinking_for_two_visits = 2.5;

}  // namespace

void Hierarchy::mark(int index, bool has_held_nodes) {
  SparseLevel& level = levels_[index];
  float* flags = level.scratch.data();
  if (has_held_nodes) level.exchange(level.leak.data());
  for_each_index(level.device, level.size, MarkLoose{level.graph(), has_held_nodes, flags});
  level.exchange(flags);
  for_each_index(level.device, level.plan.ghost_count(),
                 MarkGhost{level.group.data() + level.size, flags + level.size});
}

void Hierarchy::truncate_below(int index, bool has_held_nodes) {
  for (int i = index; !is_last(i); ++i) {
    if (replication_ && is_replicated(i)) {
      replication_->gather_matrix(levels_[i], levels_[i + 1]);
    } else {
      mark(i, has_held_nodes && i == index);
      transfer_from(i).sum_operator(levels_[i + 1]);
    }
  }
  if (direct_) direct_->invert(levels_.back());
}

/// `anchor` is the size of the last level that was visited twice.
float Hierarchy::visit(int index, std::int64_t anchor) {
  const std::int64_t size = levels_[index].global_size;
  const bool twice =
      min_shrinking_for_two_visits * static_cast<double>(size) <= static_cast<double>(anchor);
  run_cycles(index, twice ? 2 : 1, twice ? size : anchor);
  return twice ? over_correction : 1;
}

void Hierarchy::run_cycles(int index, int count, std::int64_t anchor) {
  SparseLevel& level = levels_[index];
  const Device& device = level.device;
  if (replication_ && is_replicated(index)) {
    const SparseLevel& whole = levels_[index + 1];
    replication_->gather(level.rhs.data(), whole.rhs.data());
    run_cycles(index + 1, count, anchor);
    return replication_->take_own(whole.x.data(), level.x.data());
  }
  if (direct_ && is_last(index)) {
    return for_each_index(
        device, level.size,
        MultiplyByInverse{level.size, direct_->inverse(), level.rhs.data(), level.x.data()});
  }
  for (int cycle = 0; cycle < count; ++cycle) {
    smooth(index, 0, cycle == 0);
    if (!is_last(index)) {
      const SparseLevel& coarse = levels_[index + 1];
      for_each_index(
          device, level.size,
          FindDefect{level.graph(), level.rhs.data(), level.x.data(), level.scratch.data()});
      transfer_from(index).restrict_to(coarse, level.scratch.data(), coarse.rhs.data());
      const float factor = visit(index + 1, anchor);
      for_each_index(device, level.size,
                     AddCorrection{level.group.data(), coarse.x.data(), factor, level.x.data()});
      level.exchange(level.x.data());
    }
    smooth(index, 1, false);
  }
}

/// Each colour goes from one of the level's two vectors to the other, so a sweep ends in x.
void Hierarchy::smooth(int index, int first_colour, bool from_zero) {
  SparseLevel& level = levels_[index];
  const auto relax = [&](int colour, const float* from, float* to) {
    for_each_index(level.device, level.size,
                   RelaxColour{level.graph(), colour, level.rhs.data(), from, to, damping});
    level.exchange(to);
  };
  for (int sweep = 0; sweep < sweeps_per_side; ++sweep) {
    relax(first_colour, from_zero && sweep == 0 ? nullptr : level.x.data(), level.scratch.data());
    relax(1 - first_colour, level.scratch.data(), level.x.data());
  }
}

}  // namespace halostep::obstacle::aggregation
