#include <halostep/solvers/obstacle/detail/stencil.hpp>

#include <numbers>

namespace halostep::obstacle {
namespace {

/// How strongly a node is tied to the neighbour before it and to the one after it.
struct Coupling {
  double before;
  double after;
};

/// Central differences while both couplings stay positive, which keeps A an M-matrix; then upwind.
Coupling couple(double diffusion, double speed, double spacing) {
  const double diffusive = diffusion / (spacing * spacing);
  const double convective = speed / spacing;
  if (std::abs(speed) * spacing / diffusion <= 2) {
    return {std::max(diffusive + convective / 2, 0.0), std::max(diffusive - convective / 2, 0.0)};
  }
  return {diffusive + std::max(convective, 0.0), diffusive + std::max(-convective, 0.0)};
}

}  // namespace

Stencil::Stencil(const Problem& problem) : shape_(problem.grid.shape) {
  double centre = problem.reaction + (problem.steps ? 1 / problem.steps->dt : 0);
  const auto along = [&](int axis) {
    const Coupling ties =
        couple(problem.diffusion, problem.convection[axis], problem.grid.spacing(axis));
    centre += ties.before + ties.after;
    return ties;
  };
  const Coupling x = along(0);
  const Coupling y = along(1);
  const Coupling z = along(2);
  a_ = {centre, -x.before, -x.after, -y.before, -y.after, -z.before, -z.after};
}

Weights Stencil::weights(double relaxation) const {
  const auto weight = [&](double coefficient) { return -relaxation * (coefficient / a_.centre); };
  return {relaxation / a_.centre,
          {1 - relaxation, weight(a_.west), weight(a_.east), weight(a_.south), weight(a_.north),
           weight(a_.below), weight(a_.above)}};
}

double Stencil::jacobi_radius() const {
  // The iteration matrix is a Kronecker sum of three tridiagonal Toeplitz matrices.
  const auto largest_eigenvalue = [](double before, double after, int nodes) {
    return 2 * std::sqrt(before * after) * std::cos(std::numbers::pi / (nodes - 1));
  };
  const Star<double> w = weights(1).u;
  return largest_eigenvalue(w.west, w.east, shape_.x) +
         largest_eigenvalue(w.south, w.north, shape_.y) +
         largest_eigenvalue(w.below, w.above, shape_.z);
}

double Stencil::jacobi_amplification() const {
  const auto smoothest = [](int nodes) { return std::cos(std::numbers::pi / (nodes - 1)); };
  const Star<double> w = weights(1).u;
  return (w.west + w.east) * smoothest(shape_.x) + (w.south + w.north) * smoothest(shape_.y) +
         (w.below + w.above) * smoothest(shape_.z);
}

}  // namespace halostep::obstacle
