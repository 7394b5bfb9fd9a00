#include <halostep/solvers/obstacle/detail/stencil.hpp>

#include <numbers>

#include <halostep/solvers/obstacle/detail/time_steps.hpp>

namespace halostep::obstacle {

Index3 distinct_nodes(const Problem& problem) {
  Index3 shape = problem.grid.shape;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.periodic[axis] && shape[axis] > 1) --shape[axis];
  }
  return shape;
}

Box unknowns_of(const Problem& problem) {
  Box unknowns{{}, distinct_nodes(problem)};
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.shape[axis] == 1 || problem.periodic[axis]) continue;
    if (!problem.zero_flux[axis][0] && !problem.face_flux[axis][0]) ++unknowns.lower[axis];
    if (!problem.zero_flux[axis][1] && !problem.face_flux[axis][1]) --unknowns.upper[axis];
  }
  return unknowns;
}

Problem without_data(const Problem& problem) {
  return {.grid = problem.grid,
          .diffusion = problem.diffusion,
          .convection = problem.convection,
          .reaction = problem.reaction,
          .steps = problem.steps,
          .zero_flux = problem.zero_flux};
}

std::string face_name(int side) { return {"xyz"[side / 2], "01"[side % 2]}; }

Stencil::Stencil(const Problem& problem)
    : reaction_(problem.reaction),
      steady_centre_(problem.reaction),
      shape_(problem.grid.shape),
      unknowns_(unknowns_of(problem)) {
  const auto along = [&](int axis) {
    if (shape_[axis] == 1) return Coupling{0, 0};
    const double h = problem.grid.spacing(axis);
    const Coupling ties = axis_coupling(problem.diffusion, problem.convection[axis], h);
    steady_centre_ += ties.before + ties.after;
    return ties;
  };
  const Coupling x = along(0);
  const Coupling y = along(1);
  const Coupling z = along(2);
  a_ = {0, -x.before, -x.after, -y.before, -y.after, -z.before, -z.after};
  set_inverse_dt(min_inverse_dt(problem));
}

void Stencil::set_inverse_dt(double inverse_dt) {
  inverse_dt_ = inverse_dt;
  a_.centre = steady_centre_ + inverse_dt;
}

Weights Stencil::weights(double relaxation) const {
  HALOSTEP_ASSERT(a_.centre > 0);
  const auto weight = [&](double coefficient) { return -relaxation * (coefficient / a_.centre); };
  return {relaxation / a_.centre,
          {1 - relaxation, weight(a_.west), weight(a_.east), weight(a_.south), weight(a_.north),
           weight(a_.below), weight(a_.above)}};
}

double Stencil::smoothest_mode_cosine(int axis) const {
  const int given_faces = shape_[axis] - unknowns_.shape()[axis];
  return given_faces == 0 ? 1 : std::cos(given_faces * std::numbers::pi / 2 / (shape_[axis] - 1));
}

double Stencil::jacobi_radius() const {
  // The iteration matrix is a Kronecker sum of three tridiagonal Toeplitz matrices, so its radius
  // is the sum of theirs, 2 sqrt(before after) cos(theta). If the flow enters through a zero-flux
  // face, errors are not carried away, and the row sum serves as an upper bound.
  const auto largest_eigenvalue = [&](double before, double after, int axis) {
    const bool enters_through_zero_flux =
        before >= after ? unknowns_.lower[axis] == 0 : unknowns_.upper[axis] == shape_[axis];
    if (enters_through_zero_flux && before != after) return before + after;
    return 2 * std::sqrt(before * after) * smoothest_mode_cosine(axis);
  };
  const Star<double> w = weights(1).u;
  return largest_eigenvalue(w.west, w.east, 0) + largest_eigenvalue(w.south, w.north, 1) +
         largest_eigenvalue(w.below, w.above, 2);
}

double Stencil::jacobi_amplification() const {
  const Star<double> w = weights(1).u;
  return (w.west + w.east) * smoothest_mode_cosine(0) +
         (w.south + w.north) * smoothest_mode_cosine(1) +
         (w.below + w.above) * smoothest_mode_cosine(2);
}

}  // namespace halostep::obstacle
