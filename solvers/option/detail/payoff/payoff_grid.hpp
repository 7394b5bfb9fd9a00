#pragma once

#include <halostep/comm/detail/grid/distributed_array.hpp>
#include <halostep/solvers/option/detail/payoff/payoff_program.hpp>
#include <halostep/solvers/option/detail/stepping/lattice.hpp>

namespace halostep::option {

/// Whether the labels change within one cell of a node. A surface that passes there separates the
/// node from a corner of those cells. The node must not lie on an edge of the view.
HALOSTEP_HOST_DEVICE inline bool straddles(View<const std::uint32_t> labels, Index3 node,
                                           int axes) {
  const std::uint32_t* centre = &labels[node];
  const std::int64_t row = axes > 1 ? labels.row : 0;
  const std::int64_t plane = axes > 2 ? labels.plane : 0;
  std::uint32_t changes = 0;
  for (const std::int64_t corner :
       {1 + row + plane, 1 - row + plane, 1 + row - plane, 1 - row - plane})
    changes |= (centre[corner] ^ *centre) | (centre[-corner] ^ *centre);
  return changes != 0;
}

/// The payoff on one rank's block of a lattice, and the averaging of its kinks and jumps.
///
/// Sampled at the nodes, a kink would cause an error of second order, and a jump one of first
/// order, which both depend on where in a cell it lies. So exercise replaces the value u by the
/// average of max(u, payoff) under each node's hat function (Kreiss, Thomee and Widlund 1970). That
/// is a diffusion by `hat_variance`, which the next time step must leave out.
class PayoffGrid {
 public:
  PayoffGrid(const Device& device, const PayoffProgram& program, const Lattice& lattice,
             const Block& block);

  /// Evaluates the payoff at the stored nodes, given the prices at the lattice's middle.
  void sample(const Vector3& middle_prices);
  [[nodiscard]] const DistributedArray<double>& values() const { return values_; }
  /// A hash of the formula's branches at each node.
  [[nodiscard]] const DistributedArray<std::uint32_t>& labels() const { return labels_; }

  /// Sets `best` to max(held, payoff), and adds the choice to the labels.
  void choose(View<const double> held, View<double> best);
  /// After `choose`, sets the average at the nodes whose hat covers a kink or a jump. The others,
  /// and those on the edge of the block, are left alone.
  void average_where_rough(View<const double> held, View<double> average);

 private:
  void prepare_hat_rule();

  Device device_;
  Lattice lattice_;
  bool may_jump_;
  Box stored_;
  Buffer<Instruction> program_;
  /// For each axis and each stored index on it, the factor by which that multiplies the prices.
  std::array<Buffer<Vector3>, 3> growth_;
  /// The points of the hat rule, and the factors by which they multiply the prices.
  Buffer<Vector3> points_;
  Buffer<Vector3> point_growth_;
  Vector3 middle_prices_{};
  DistributedArray<double> values_;
  DistributedArray<std::uint32_t> labels_;
};

}  // namespace halostep::option
