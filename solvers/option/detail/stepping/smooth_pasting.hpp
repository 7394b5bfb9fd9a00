#pragma once

#include <cmath>

#include <halostep/core/portability.hpp>

namespace halostep::option {

/// The exercise of an American option, which is stepped as its premium p over the payoff g. With
/// the expectation q = P p and the cost of waiting for one step, a = g - P g, the plain step is
///
///     p <- max(q - a, 0).
///
/// That has an error of second order, which depends on where the exercise boundary lies in its
/// cell. The premium leaves the boundary with zero slope, so at a distance of s cells it is a s^2 /
/// v, where v is the variance of a step. For s < 1 one neighbour lies beyond the boundary, and then
///
///     q = a (c s^2 + s + 1/2),    c = 1/v - 1/2.
///
/// Solving this for s gives a step that is exact for such a parabola, wherever it lies:
///
///     p <- (sqrt(a + 4 c (q - a/2)) - sqrt(a))^2 / (4 c^2 v)    if a/2 < q < (1 + 1/v) a.
///
/// It joins the plain step with a continuous derivative, and it increases with q, so the scheme
/// stays monotone.
struct SmoothPasting {
  double variance;
  double limit;      ///< 1 + 1/v
  double steepness;  ///< 4 c
  double scale;      ///< 1 / (4 c^2 v)

  explicit SmoothPasting(double of_step)
      : variance(of_step),
        limit(1 + 1 / variance),
        steepness(4 / variance - 2),
        scale(4 / (steepness * steepness * variance)) {}

  [[nodiscard]] HALOSTEP_HOST_DEVICE double next_premium(double expected, double cost) const {
    if (2 * expected <= cost || expected >= limit * cost) return std::fmax(expected - cost, 0.0);
    const double sum = cost + steepness * (expected - cost / 2);
    return scale * std::fmax(sum + cost - 2 * std::sqrt(sum * cost), 0.0);
  }

  /// The distance s from a node with this premium to the exercise boundary.
  [[nodiscard]] double distance(double premium, double cost) const {
    return std::sqrt(variance * premium / cost);
  }
};

}  // namespace halostep::option
