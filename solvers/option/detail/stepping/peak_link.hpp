#pragma once

#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/solvers/option/detail/stepping/stencil.hpp>

namespace halostep::option {

/// An American option is often exercised exactly at a peak of its payoff: at a jump, or at a kink
/// at which the slope falls. The value has a kink there too, so moving the peak to the nearest node
/// would cause an error of first order.
///
/// Let a peak of height g lie a fraction f of the way from a node to a neighbour, and let u' be the
/// value at the opposite neighbour. The holder can wait until the price reaches either place. With
/// the drift m towards the peak and the discount d, both per unit of variance, that is worth
///
///     (1 - f d) ((1 - w) g + w u'),    w = (1 - m) f / (1 + f).
///
/// The wait takes f / v steps of variance v, so in each the value covers at least v / f of the
/// way. This is the difference formula for a boundary between nodes (Shortley and Weller 1938).
struct PeakLink {
  Index3 direction;  ///< from the node to the neighbour beyond the peak
  double fraction;
  double peak_payoff;
  double node_payoff;
  double opposite_payoff;

  /// On the node's next premium, given its own and that of the opposite neighbour.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double bound(const Stencil& stencil, double own,
                                                  double opposite) const {
    // The formula is an expansion for small m and d.
    const auto limited = [](double term) { return std::fmin(std::fmax(term, -0.5), 0.5); };
    const Vector3 link{1.0 * direction.x, 1.0 * direction.y, 1.0 * direction.z};
    const double weight =
        (1 - limited(dot(stencil.drift, link) / dot(link, link))) * fraction / (1 + fraction);
    const double mean = (1 - weight) * peak_payoff + weight * (opposite + opposite_payoff);
    const double target = (1 - fraction * limited(stencil.decay)) * mean - node_payoff;
    const double steps = fraction * dot(link, link) / stencil.pasting.variance;
    return steps > 1 && own < target ? own + (target - own) / steps : target;
  }
};

/// A node at which the payoff is not smooth, and the range of its links in their list.
struct PeakNode {
  Index3 node;
  int first;
  int end;
};

}  // namespace halostep::option
