#include <halostep/solvers/option/detail/results/exercise_boundary.hpp>

namespace halostep::option {
namespace {

/// A gain from exercise below these shares of the payoff is the error of the steps: of all those
/// between two dates, and of a single one.
constexpr double min_gain = 1e-8;
constexpr double min_gain_per_step = 1e-11;

/// `distance(held, taken)` is how far the boundary lies from the first of two neighbouring nodes
/// towards the second, in cells. The option is held at the first and exercised at the second.
template <class IsExercised, class Distance>
BoundaryPoint find_boundary(const ValueGrid& grid, const IsExercised& is_exercised,
                            const Distance& distance) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  const Lattice& lattice = grid.lattice();
  // The extrapolation at the edges is not accurate enough to decide about exercise near them.
  const auto margin = static_cast<int>(std::ceil(lattice.deviation / lattice.spacing / 2));
  double below = none;
  double above = none;
  for (int x = margin; x + 1 < lattice.grid.shape.x - margin; ++x) {
    const bool is_below = is_exercised(Index3{x});
    if (is_below == is_exercised(Index3{x + 1})) continue;
    const double cells = is_below ? x + 1 - distance(Index3{x + 1}, Index3{x})
                                  : x + distance(Index3{x}, Index3{x + 1});
    double& nearest = is_below ? below : above;
    if (std::isnan(nearest) || std::abs(cells - lattice.middle().x) < std::abs(nearest))
      nearest = cells - lattice.middle().x;
  }
  const double middle = grid.middle_prices()[0];
  return {grid.time(), middle * lattice.growth({below})[0], middle * lattice.growth({above})[0]};
}

}  // namespace

void ExerciseBoundary::record_choice(const ValueGrid& grid) {
  const View<const double> payoffs = grid.payoffs();
  const auto gain = [&](Index3 node) { return payoffs[node] - grid.values()[node]; };
  const auto is_exercised = [&](Index3 node) {
    return payoffs[node] > 0 && gain(node) > min_gain * payoffs[node];
  };
  // A parabola continues the gain from the side of exercise, since on the other the payoff may be
  // cut off. If that does not reach 0 within the cell, the payoff jumps there.
  const auto distance = [&](Index3 held, Index3 taken) {
    const Index3 inwards = taken - held;
    const double slope = gain(taken + inwards) - gain(taken);
    const double bend = gain(taken + inwards + inwards) - gain(taken + inwards) - slope;
    double root = 0;
    for (int i = 0; i < 3; ++i) root = (gain(taken) + bend * root * (root + 1) / 2) / slope;
    return root >= 0 && root < 2 ? std::max(1 - root, 0.0) : 0.5;
  };
  points_.push_back(find_boundary(grid, is_exercised, distance));
}

void ExerciseBoundary::record_premium(const ValueGrid& grid) {
  const View<const double> premiums = grid.values();
  const View<const double> payoffs = grid.payoffs();
  const View<const double> costs = grid.costs();
  const auto is_exercised = [&](Index3 node) {
    return premiums[node] == 0 && payoffs[node] > 0 &&
           costs[node] > min_gain_per_step * payoffs[node];
  };
  const auto distance = [&](Index3 held, Index3 /*taken*/) {
    return costs[held] > 0 ? std::min(grid.pasting().distance(premiums[held], costs[held]), 1.0)
                           : 0.5;
  };
  points_.push_back(find_boundary(grid, is_exercised, distance));
}

}  // namespace halostep::option
