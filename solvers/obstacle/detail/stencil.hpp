#pragma once
// The seven-point operator, and the formulas that are applied at each node.

#include <array>
#include <cmath>

#include <halostep/core/detail/view.hpp>
#include <halostep/solvers/obstacle/problem.hpp>

namespace halostep::obstacle {

/// Something at each point of the stencil. x runs west to east, y south to north, z upwards.
template <class T>
struct Star {
  T centre, west, east, south, north, below, above;
};

/// One relaxation as a weighted sum: u + omega (g - A u) / diag(A) = rhs g + neighbours . u.
struct Weights {
  double rhs;
  Star<double> u;
};

/// The matrix A of one step: convection, diffusion, reaction and 1/dt.
class Stencil {
 public:
  explicit Stencil(const Problem& problem);

  [[nodiscard]] const Star<double>& coefficients() const { return a_; }
  [[nodiscard]] Weights weights(double relaxation) const;
  /// The spectral radius of the Jacobi iteration where nothing touches the obstacle.
  [[nodiscard]] double jacobi_radius() const;
  /// What a Jacobi sweep multiplies the smoothest error by. Under convection this is far more than
  /// the radius, which shows only once the errors have been carried across the grid.
  [[nodiscard]] double jacobi_amplification() const;

 private:
  Star<double> a_{};
  Index3 shape_;
};

template <class Values>
HALOSTEP_HOST_DEVICE Star<double> star_at(const Values& u, Index3 node) {
  const auto [x, y, z] = node;
  return {u[node],          u[{x - 1, y, z}], u[{x + 1, y, z}], u[{x, y - 1, z}],
          u[{x, y + 1, z}], u[{x, y, z - 1}], u[{x, y, z + 1}]};
}

/// The relaxed value, before the obstacle. Every kernel adds in this order with fused
/// multiply-adds, so that a node gets the same bits whichever kernel, and so whichever rank,
/// computes it.
HALOSTEP_HOST_DEVICE inline double weighted_sum(const Weights& w, const Star<double>& u,
                                                double rhs) {
  double sum = w.rhs * rhs;
  sum = std::fma(w.u.centre, u.centre, sum);
  sum = std::fma(w.u.below, u.below, sum);
  sum = std::fma(w.u.south, u.south, sum);
  sum = std::fma(w.u.north, u.north, sum);
  sum = std::fma(w.u.west, u.west, sum);
  sum = std::fma(w.u.east, u.east, sum);
  return std::fma(w.u.above, u.above, sum);
}

/// The relaxed value, lifted onto the obstacle if it falls below it. A NaN stays a NaN.
HALOSTEP_HOST_DEVICE inline double relax(const Weights& w, const Star<double>& u, double rhs,
                                         double obstacle) {
  const double value = weighted_sum(w, u, rhs);
  return obstacle > value ? obstacle : value;
}

/// min(u - obstacle, (A u - g) / diag(A)), which is what a plain Jacobi sweep would take off u.
HALOSTEP_HOST_DEVICE inline double residual(const Weights& jacobi, const Star<double>& u,
                                            double rhs, double obstacle) {
  return u.centre - relax(jacobi, u, rhs, obstacle);
}

}  // namespace halostep::obstacle
