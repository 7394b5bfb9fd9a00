#include <halostep/solvers/option/detail/stepping/lattice.hpp>

#include <halostep/core/detail/math/vectors.hpp>

namespace halostep::option {
namespace {

/// The finest lattice at a refinement of 1. Lengths are in standard deviations at the horizon.
struct BaseResolution {
  double cells;  ///< per standard deviation
  double reach;
  double max_still_drift;   ///< a lattice that stands still is wider by the drift, up to this
  double max_drift_factor;  ///< on the cells, if a strong drift asks for more
};
/// For one, two and three assets. Each further axis multiplies the cost, and so gets fewer cells
/// and a nearer boundary.
constexpr std::array<BaseResolution, 3> base_resolutions{
    {{30, 5, 24, 4}, {28, 4.5, 8, 1.5}, {12, 4, 4, 1}}};

/// The coarser levels reach further by this much, so that their difference from the finest also
/// shows the error of its boundary.
constexpr double extra_reach = 1.5;
/// The layer in which holding an American option is worth more than exercise is about
/// 1 / (2 drift_ratio) standard deviations thick. Beyond this ratio, the cells shrink with it.
constexpr double resolved_drift_ratio = 1.5;
/// The differences for the Greeks need this many nodes on each side of the spot.
constexpr int min_half_width = 5;

/// How far the typical path strays from the spot on each axis.
Vector3 largest_drift(const BlackScholesTransform& model, double horizon) {
  constexpr int samples = 16;
  const int count = model.terms().is_constant() && model.drops().empty() ? 1 : samples;
  Vector3 largest{};
  for (int i = 1; i <= count; ++i) {
    const Vector3 path = model.to_factors(model.typical_path(horizon * i / count, false));
    for (int axis = 0; axis < 3; ++axis)
      largest[axis] = std::max(largest[axis], std::abs(path[axis]));
  }
  return largest;
}

/// A cash dividend takes a larger share of a low price. This is how much further that carries a
/// path which runs `reach` standard deviations below the typical one, in those units.
double spread_by_dividends(const BlackScholesTransform& model, double horizon, double reach) {
  const double unit = model.loadings()[0][0] * model.deviation(horizon);
  double extra = 0;  // in the log price
  for (const auto& drop : model.drops()) {
    if (drop.time > horizon) break;
    const double before = model.typical_path(drop.time, true)[0];
    const double below = reach * model.loadings()[0][0] * model.deviation(drop.time) + extra;
    const double share = drop.amount / (model.problem().assets[0].spot * std::exp(before - below));
    // Near a price of zero the value is linear in the price, as it is taken to be beyond the grid.
    if (share >= 1) return reach;
    extra += model.typical_path(drop.time, false)[0] - before - std::log1p(-share);
  }
  return std::clamp(extra / unit, 0.0, reach);
}

}  // namespace

Lattice::Lattice(const BlackScholesTransform& model, double horizon, double refinement, int level)
    : axes(model.assets()),
      grid{{1, 1, 1}, {}, {}},
      deviation(model.deviation(horizon)),
      loadings(model.loadings()) {
  const BaseResolution& base = base_resolutions[axes - 1];
  const Vector3 drift = (1 / deviation) * largest_drift(model, horizon);
  const Vector3 log_drift = model.log_drift(model.terms().integral(0, horizon));
  for (int i = 0; i < axes; ++i)
    drift_ratio = std::max(drift_ratio, std::abs(log_drift[i]) / (model.volatility(i) * deviation));
  is_moving = !model.is_american() || std::ranges::max(drift) > base.max_still_drift;

  double cells = std::ldexp(refinement * base.cells, -level);
  if (!is_moving)
    cells *= std::clamp(drift_ratio / resolved_drift_ratio, 1.0, base.max_drift_factor);
  spacing = deviation / cells;
  reach = base.reach + (level > 0 ? extra_reach : 0);
  for (int axis = 0; axis < axes; ++axis) {
    // A call's value comes from higher prices than are likely, so the boundary lies further out.
    double width = reach;
    for (int i = 0; i < axes; ++i)
      width = std::max(width, reach + std::abs(loadings[i][axis]) * deviation / 2);
    width += spread_by_dividends(model, horizon, reach) + (is_moving ? 0 : drift[axis]);
    const int half = std::max(static_cast<int>(width * cells), min_half_width);
    grid.shape[axis] = 2 * half + 1;
    grid.last[axis] = half * spacing;
    grid.first[axis] = -grid.last[axis];
  }
}

Vector3 Lattice::growth(const Vector3& cells) const {
  Vector3 factors{1, 1, 1};
  for (int i = 0; i < axes; ++i) factors[i] = std::exp(spacing * dot(loadings[i], cells));
  return factors;
}

}  // namespace halostep::option
