// The level's error is F / K, as far as the obstacles allow. Two things near an obstacle can hide
// it:
//
// - Contact upstream, where w is large, can seem to hold the level although its pressure is only
//   what the residual leaves. It then drowns the far weaker pull of whatever lies downstream. But
//   contact only pushes. If some of it is taken as free and F still points away from the obstacle,
//   the error is at least F / K.
// - A node that is close to an obstacle stops the level only if it moves with the level. Those
//   beside the held nodes, and downstream of them, do not.

#include <halostep/solvers/obstacle/detail/error/level_error.hpp>

#include <halostep/solvers/obstacle/detail/singular/closed_box.hpp>

namespace halostep::obstacle {
namespace {

constexpr double any_weight = std::numeric_limits<double>::infinity();
/// The margins for F / K. That of contact is wide, since contact gives way.
constexpr double level_margin = 3;
constexpr double contact_margin = 20;
/// A node is upstream of another if its w is this many times as large.
constexpr double upstream_ratio = 10;

}  // namespace

double inflow_decay(const Problem& problem) {
  double decay = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double speed = problem.convection[axis];
    if (problem.grid.shape[axis] == 1 || !problem.zero_flux[axis][speed > 0 ? 0 : 1]) continue;
    const auto [upstream, downstream] =
        axis_coupling(problem.diffusion, std::abs(speed), problem.grid.spacing(axis));
    decay = std::max(decay, 1 - downstream / upstream);
  }
  return decay;
}

LevelError::LevelError(const Problem& problem, const FineGrid& fine_grid,
                       const MaximumPrinciple& principle)
    : fine_grid_(&fine_grid),
      principle_(&principle),
      weights_(symmetrising_weights(problem)),
      inflow_decay_(inflow_decay(problem)) {
  for (const std::vector<double>& axis : weights_) largest_weight_ *= std::ranges::max(axis);
}

/// Releases contact from upstream, for as long as the level would leave the obstacle there.
double LevelError::distance() const {
  LevelBalance balance = measure(any_weight);
  double largest = shift(balance);
  while (balance.heaviest_contact > 0) {
    balance = measure(balance.heaviest_contact / upstream_ratio);
    const double released = shift(balance);
    if (released == 0) break;
    largest = std::max(largest, released);
  }
  return level_margin * largest;
}

double LevelError::time_constant() const {
  const LevelBalance balance = measure(any_weight);
  const double distance = shift(balance);
  return distance > 0 ? distance * balance.weight / std::abs(balance.force) : 0;
}

LevelBalance LevelError::measure(double max_contact_weight) const {
  const LevelBalance all = LevelBalance::of(*fine_grid_, weights_, {max_contact_weight, 0});
  const double min_stop_weight =
      std::min(all.heaviest_link * upstream_ratio, largest_weight_ / upstream_ratio);
  const double free_shift = all.force / stiffness(all);
  const bool is_stopped =
      free_shift < all.free_shifts.lowest || free_shift > all.free_shifts.highest;
  if (inflow_decay_ == 0 || !is_stopped) return all;
  return LevelBalance::of(*fine_grid_, weights_, {max_contact_weight, min_stop_weight});
}

/// K, with the margin of contact. Beside a given face, the error has only the share `inflow_decay_`
/// of its height.
double LevelError::stiffness(const LevelBalance& balance) const {
  return balance.weight * fine_grid_->row_sum() / fine_grid_->diagonal() +
         balance.boundary_links * inflow_decay_ +
         balance.contact_links * level_margin / contact_margin;
}

double LevelError::shift(const LevelBalance& balance) const {
  if (balance.weight == 0 && balance.contact_links == 0) return 0;
  const auto allowed = [&](double shift) {
    return std::abs(project(shift, balance.free_shifts.lowest, balance.free_shifts.highest));
  };
  if (stiffness(balance) > 0 || balance.force != 0)
    return allowed(balance.force / stiffness(balance));
  // The weights of all that holds the level have underflowed, so only the data limit it.
  const Range range = principle_->solution_range(*fine_grid_);
  const double level = weighted_mean(*fine_grid_, {fine_grid_->current().view()}, weights_);
  return std::max(allowed(range.lowest - level), allowed(range.highest - level));
}

}  // namespace halostep::obstacle
