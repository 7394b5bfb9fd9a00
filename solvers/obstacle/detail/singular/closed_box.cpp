#include <halostep/solvers/obstacle/detail/singular/closed_box.hpp>

#include <numeric>

#include <halostep/solvers/obstacle/detail/data/fields.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/axis.hpp>

namespace halostep::obstacle {
namespace {

/// The left null vector of one axis, from the detailed balance w_i a_i = w_{i+1} b_{i+1}. It falls
/// in the direction of the flow, so it is built from the upstream end.
std::vector<double> null_weights(const Problem& problem, int axis) {
  const double speed = problem.convection[axis];
  Problem forwards{.grid = problem.grid, .diffusion = problem.diffusion};
  forwards.convection[axis] = std::abs(speed);
  const multigrid::Axis line(forwards, axis);
  std::vector<double> weights(line.size(), 1);
  for (int i = 1; i < line.size(); ++i)
    weights[i] = weights[i - 1] * line.coupling(i - 1).after / line.coupling(i).before;
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  if (speed < 0) std::ranges::reverse(weights);
  return weights;
}

}  // namespace

bool is_singular(const Problem& problem) {
  return !problem.steps && problem.reaction == 0 && unknowns_of(problem) == problem.grid.nodes();
}

AxisWeights symmetrising_weights(const Problem& problem) {
  return {null_weights(problem, 0), null_weights(problem, 1), null_weights(problem, 2)};
}

ClosedBox::ClosedBox(const Problem& problem)
    : adjoint_(symmetrising_weights(problem)),
      trapezoid_(symmetrising_weights({.grid = problem.grid, .zero_flux = problem.zero_flux})) {}

NullSpace::Balance ClosedBox::balance(const FineGrid& fine_grid, double negligible) {
  const bool has_floor = std::isfinite(range_of(fine_grid, fine_grid.obstacles().lower).highest);
  const bool has_ceiling = std::isfinite(range_of(fine_grid, fine_grid.obstacles().upper).lowest);
  const double net_source = weighted_mean(fine_grid, fine_grid.rhs(), adjoint_);
  const double root_count = std::sqrt(static_cast<double>(fine_grid.unknowns().size()));
  // Each term of the mean is rounded, and their errors add up like a random walk.
  const double rounding = 4 * std::numeric_limits<double>::epsilon() * root_count *
                          range_of(fine_grid, fine_grid.rhs()).magnitude();
  // The iterate would drift as a whole, with the same residual at every node.
  const double residual = std::abs(net_source) / fine_grid.diagonal() * root_count;
  const bool is_balanced = residual <= negligible || std::abs(net_source) <= rounding;
  floats_ = is_balanced && !has_floor && !has_ceiling;
  if (is_balanced) return {floats_ ? Solvability::zero_mean : Solvability::not_unique, 0};
  if (net_source < 0 ? has_floor : has_ceiling) return {Solvability::unique, 0};
  return {Solvability::none, residual};
}

void ClosedBox::remove_mean(const FineGrid& fine_grid) {
  if (!floats_) return;
  add_to_iterate(fine_grid, -weighted_mean(fine_grid, {fine_grid.current().view()}, trapezoid_));
}

}  // namespace halostep::obstacle
