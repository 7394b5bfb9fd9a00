#pragma once
// The time steps of stencil.hpp on a block of nodes. The block's edges are treated as those of the
// grid, so each step spoils one more layer of a halo.

#include <span>

#include <halostep/core/detail/grid/view.hpp>
#include <halostep/core/device.hpp>
#include <halostep/solvers/option/detail/stepping/peak_link.hpp>

namespace halostep::option {

/// The views are whole DistributedArrays of one block, whose padding may be overwritten.
struct Step {
  Stencil stencil;
  Index3 shape;  ///< of the stored nodes
  View<double> from;
  View<double> to;
  /// The cost of waiting, if the values are an American option's premium. Otherwise it has no data.
  View<const double> cost{};

  /// (P from) at one node: the plain form of what the tuned loops compute.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double expectation(Index3 node) const {
    const Index3 at = node - from.origin;
    const RowWeights rows(stencil, shape, at.y, at.z);
    const Weights along_x = stencil.axes[0].expectation_at(at.x, shape.x);
    const Weights dx = stencil.axes[0].difference_at(at.x, shape.x);
    double sum = 0;
    for (int k = 0; k < 3; ++k) {
      for (int j = 0; j < 3; ++j) {
        for (int i = 0; i < 3; ++i) {
          const Index3 other{neighbour(at.x, i, shape.x), neighbour(at.y, j, shape.y),
                             neighbour(at.z, k, shape.z)};
          sum += (along_x[i] * rows.smooth[k][j] + dx[i] * rows.cross[k][j]) *
                 from[from.origin + other];
        }
      }
    }
    return sum;
  }
};

/// Takes `count` equal steps, with `from` and `to` changing roles after each. On a GPU the work is
/// queued, as it is by the functions below.
void take_steps(const Device& device, const Step& step, int count);
void take_steps_on_cpu(int threads, const Step& step, int count);

/// to = a + factor b, at the nodes of a box. `to` may be one of the others.
void combine(const Device& device, const Box& box, View<const double> a, double factor,
             View<const double> b, View<double> to);

/// Takes a step again at these nodes, with the bounds of their links, and without the correction
/// for smooth pasting, which does not hold there.
void repeat_at_peaks(const Device& device, const Step& step, std::span<const PeakNode> nodes,
                     const PeakLink* links);

}  // namespace halostep::option
