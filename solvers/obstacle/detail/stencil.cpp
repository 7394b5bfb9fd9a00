#include <halostep/solvers/obstacle/detail/stencil.hpp>

#include <numbers>

#include <halostep/solvers/obstacle/detail/time_steps.hpp>

namespace halostep::obstacle {

Box unknowns_of(const Problem& problem) {
  Box unknowns = problem.grid.nodes();
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.shape[axis] == 1) continue;
    if (!problem.zero_flux[axis][0]) ++unknowns.lower[axis];
    if (!problem.zero_flux[axis][1]) --unknowns.upper[axis];
  }
  return unknowns;
}

Coupling couple(double diffusion, double speed, double spacing) {
  const double diffusive = diffusion / (spacing * spacing);
  const double convective = speed / spacing;
  if (std::abs(speed) * spacing / diffusion <= 2) {
    return {std::max(diffusive + convective / 2, 0.0), std::max(diffusive - convective / 2, 0.0)};
  }
  return {diffusive + std::max(convective, 0.0), diffusive + std::max(-convective, 0.0)};
}

Stencil::Stencil(const Problem& problem)
    : steady_centre_(problem.reaction),
      shape_(problem.grid.shape),
      unknowns_(unknowns_of(problem)) {
  const auto along = [&](int axis) {
    if (shape_[axis] == 1) return Coupling{0, 0};
    const double h = problem.grid.spacing(axis);
    const Coupling ties = couple(problem.diffusion, problem.convection[axis], h);
    steady_centre_ += ties.before + ties.after;
    return ties;
  };
  const Coupling x = along(0);
  const Coupling y = along(1);
  const Coupling z = along(2);
  a_ = {0, -x.before, -x.after, -y.before, -y.after, -z.before, -z.after};
  set_inertia(least_inertia(problem));
}

void Stencil::set_inertia(double inertia) {
  inertia_ = inertia;
  a_.centre = steady_centre_ + inertia;
}

Weights Stencil::weights(double relaxation) const {
  const auto weight = [&](double coefficient) { return -relaxation * (coefficient / a_.centre); };
  return {relaxation / a_.centre,
          {1 - relaxation, weight(a_.west), weight(a_.east), weight(a_.south), weight(a_.north),
           weight(a_.below), weight(a_.above)}};
}

double Stencil::smoothest(int axis) const {
  const int given_faces = shape_[axis] - unknowns_.shape()[axis];
  return given_faces == 0 ? 1 : std::cos(given_faces * std::numbers::pi / 2 / (shape_[axis] - 1));
}

double Stencil::jacobi_radius() const {
  // The iteration matrix is a Kronecker sum of three tridiagonal matrices. Errors that enter
  // through a zero-flux face are not carried away, and there this is an upper bound.
  const auto largest_eigenvalue = [&](double before, double after, int axis) {
    const bool lingers =
        before >= after ? unknowns_.lower[axis] == 0 : unknowns_.upper[axis] == shape_[axis];
    if (lingers && before != after) return before + after;
    return 2 * std::sqrt(before * after) * smoothest(axis);
  };
  const Star<double> w = weights(1).u;
  return largest_eigenvalue(w.west, w.east, 0) + largest_eigenvalue(w.south, w.north, 1) +
         largest_eigenvalue(w.below, w.above, 2);
}

double Stencil::jacobi_amplification() const {
  const Star<double> w = weights(1).u;
  return (w.west + w.east) * smoothest(0) + (w.south + w.north) * smoothest(1) +
         (w.below + w.above) * smoothest(2);
}

}  // namespace halostep::obstacle
