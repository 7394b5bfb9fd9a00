// With Q(h) a quantity on the lattice of spacing h, its error is estimated from
//
//     near = |Q(h) - Q(2h)|    and    far = |Q(2h) - Q(4h)|.
//
// If the error falls like h^p, it is near / (2^p - 1). The order p is 4 for a European option and 3
// for an American one. It is 2 where a payoff's peak is exercised, and less at a corner of such a
// peak. The estimate is 2 max(near, far / 8), which covers any order from 0.6 up, and is seldom
// small by chance. For the same reason, it takes the largest differences at the spot and at probes
// around it.
//
// Errors that the levels may have in common are added to that.

#include <halostep/solvers/option/detail/results/error_estimate.hpp>

#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/solvers/option/detail/payoff/hat_rule.hpp>

namespace halostep::option {
namespace {

/// From the spot, in standard deviations.
constexpr double probe_distance = 0.3;
/// The ratio far / near at the third order.
constexpr double usual_ratio = 8;
constexpr double safety_factor = 2;
/// Small errors of second order remain, such as that of the hat rule at a kink, and vary
/// erratically with the spacing. They are taken to be these multiples of h^2 times the value and
/// its change over a standard deviation, in whose units h is. The second is for an American
/// payoff's peaks.
constexpr double erratic_share = 0.004;
constexpr double erratic_share_at_peaks = 0.12;

int probe_cells(const Lattice& coarsest, int level) {
  const double cells = probe_distance * coarsest.deviation / coarsest.spacing;
  return std::max(static_cast<int>(cells), 1) << (level_count - 1 - level);
}

/// One node before and one after the spot on each axis.
std::vector<Index3> probes(int axes, int cells) {
  std::vector<Index3> offsets(std::size_t{2} * axes);
  for (int i = 0; i < 2 * axes; ++i) offsets[i][i / 2] = i % 2 == 0 ? -cells : cells;
  return offsets;
}

void raise_to(Quantities& largest, const Quantities& other) {
  for (std::size_t i = 0; i < largest.size(); ++i) largest[i] = std::max(largest[i], other[i]);
}

/// `offset` is in cells of the coarsest level.
Quantities level_differences(std::span<const LevelValues> levels, Index3 offset) {
  const Index3 twice = offset + offset;
  const Quantities middle = levels[1].at(twice);
  Quantities differences = std::abs(levels[0].at(twice + twice) - middle);
  raise_to(differences, std::abs(middle - levels[2].at(offset)) / usual_ratio);
  return safety_factor * differences;
}

/// The largest change of each quantity per cell, from the spot to the probes at this distance.
Quantities changes_per_cell(const LevelValues& level, int cells) {
  const Quantities at_spot = level.at({});
  Quantities largest(quantity::count);
  for (const Index3 offset : probes(level.lattice().axes, cells))
    raise_to(largest, std::abs(level.at(offset) - at_spot) / (1.0 * cells));
  return largest;
}

/// Smooth pasting is only nearly right for a boundary that lies askew to the grid. That leaves an
/// unevenness beside it, which is a share of what the higher Greeks change by across it. Theta does
/// not jump there, but it inherits the error of gamma.
Quantities askew_errors(const BlackScholesTransform& model, const LevelValues& finest) {
  Quantities errors = changes_per_cell(finest, 2) / 2.0;
  errors[std::slice(0, quantity::gamma, 1)] = 0;
  const Matrix3 covariance = model.log_covariance(model.terms().today());
  const std::vector<Asset>& assets = model.problem().assets;
  for (std::size_t i = 0; i < assets.size(); ++i) {
    for (std::size_t j = 0; j < assets.size(); ++j)
      errors[quantity::theta] += std::abs(covariance[i][j]) / 2 * assets[i].spot * assets[j].spot *
                                 errors[quantity::gamma + 3 * i + j];
  }
  return errors;
}

/// The errors that the differences between the levels may not show. `changes` are per cell of the
/// last stage.
Quantities unseen_errors(const Setup& setup, const LevelValues& finest, const Quantities& changes) {
  const bool is_american = setup.model.is_american();
  const Lattice& lattice = finest.stages().front().lattice;
  const double cells = lattice.deviation / lattice.spacing;
  const Quantities per_cell = changes * (lattice.spacing / finest.lattice().spacing);
  const double price = std::abs(finest.at({})[quantity::price]);
  const double share =
      is_american && setup.payoff.may_have_peaks ? erratic_share_at_peaks : erratic_share;
  Quantities errors = finest.errors_from(
      share * (price + per_cell[quantity::price] * cells) / (cells * cells), lattice.deviation);

  // The hat rule places a jump only to within one of its points. Vega and rho jump wherever the
  // holder's choice at a date changes.
  const double points = hat_rule_size(lattice.axes, setup.payoff.may_jump);
  const Quantities misplaced =
      finest.errors_from(per_cell[quantity::price] / points, lattice.deviation);
  if (setup.payoff.may_jump) errors += per_cell / points + misplaced;
  const bool has_choices =
      !setup.model.problem().dates.empty() || (is_american && !setup.model.drops().empty());
  for (std::size_t i = quantity::rho; has_choices && i < quantity::count; ++i)
    errors[i] += misplaced[i] / 2;

  // A strong drift confines an American option's premium to a layer, which all levels may miss.
  const double layer_cells = cells / (2 * lattice.drift_ratio);
  if (is_american && layer_cells < 1) {
    errors += per_cell * layer_cells;
    if (!finest.is_smooth_within(LevelValues::stencil_radius))
      errors += finest.errors_from(per_cell[quantity::price] * layer_cells,
                                   layer_cells * lattice.spacing);
  }
  return errors;
}

}  // namespace

int neighbourhood_radius(const Lattice& coarsest, int level) {
  return probe_cells(coarsest, level) + LevelValues::stencil_radius;
}

// A bumped volatility moves the steps' variance away from the one at which the leading error
// vanishes. So a vega is of second order, and gains from Richardson extrapolation.
Quantities best_values(std::span<const LevelValues> levels) {
  Quantities values = levels[0].at({});
  const Quantities coarser = levels[1].at({});
  for (std::size_t i = quantity::vega; i < quantity::count; ++i)
    values[i] += (values[i] - coarser[i]) / 3;
  return values;
}

Quantities estimate_errors(const Setup& setup, std::span<const LevelValues> levels) {
  static_assert(level_count == 3);
  const LevelValues& finest = levels.front();
  const Lattice& lattice = finest.lattice();
  const Lattice& coarsest = levels.back().lattice();

  Quantities errors = level_differences(levels, {});
  Quantities around = errors;
  for (const Index3 offset : probes(lattice.axes, probe_cells(coarsest, level_count - 1)))
    raise_to(around, level_differences(levels, offset));
  // Gamma jumps at the exercise boundary, so a probe near that says nothing of the Greeks here.
  if (levels.back().is_smooth_within(probe_cells(coarsest, level_count - 1) + 1)) errors = around;
  if (!finest.has_clean_stencil()) errors += changes_per_cell(finest, 1);
  if (lattice.axes > 1 && !finest.is_smooth_within(2)) errors += askew_errors(setup.model, finest);
  errors[quantity::price] = around[quantity::price];

  return errors + unseen_errors(setup, finest, changes_per_cell(finest, probe_cells(coarsest, 0))) +
         finest.rounding_errors();
}

}  // namespace halostep::option
