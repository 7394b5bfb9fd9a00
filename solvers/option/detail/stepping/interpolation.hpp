#pragma once
// Moving values between nodes by cubic Lagrange interpolation, which is of fourth order.

#include <halostep/core/detail/grid/view.hpp>
#include <halostep/core/device.hpp>
#include <halostep/solvers/option/detail/stepping/lattice.hpp>

namespace halostep::option {

/// Where the nodes of a lattice lie in a coarser one: node i lies at `offset + scale * i`.
struct Embedding {
  Vector3 offset;
  double scale;
  Index3 coarse_shape;

  /// The coarse nodes from which those of a box are interpolated.
  [[nodiscard]] Box sources(const Box& fine) const;
};

/// `coarse` must hold the sources of `box`. On a GPU the work is queued.
void interpolate(const Device& device, const Embedding& embedding, View<const double> coarse,
                 const Box& box, View<double> fine);

/// Turns a single asset's values just after a cash dividend into those just before it:
///
///     before(S) = after(max(S - amount, 0)).
///
/// The lattice's middle lies at the price `middle_after` and then at `middle_before`. Beyond the
/// lattice, the value is taken to be linear in the price. The values lie in host memory.
void undo_dividend(const Lattice& lattice, double amount, double middle_after,
                   View<const double> after, double middle_before, View<double> before);

}  // namespace halostep::option
