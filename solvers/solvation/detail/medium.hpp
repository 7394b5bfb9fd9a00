#pragma once
// Where the solute, the solvent and the salt are, as the nodes and the links of a grid see them.

#include <halostep/comm/detail/grid/distributed_array.hpp>
#include <halostep/comm/detail/halo/channels.hpp>
#include <halostep/core/detail/grid/node_position.hpp>
#include <halostep/solvers/solvation/detail/surface/surface.hpp>

namespace halostep::solvation {

HALOSTEP_HOST_DEVICE inline Index3 moved(Index3 node, int axis, int steps) {
  return node + Index3{axis == 0 ? steps : 0, axis == 1 ? steps : 0, axis == 2 ? steps : 0};
}

/// Some nodes of a box, or some links from them to the next node along an axis, in storage order.
/// Each row of the box has a list of the keys `3 x + axis`.
struct SiteList {
  struct Site {
    Index3 node;
    int axis;  ///< 0 in a list of nodes
  };

  Box box;
  ListsView<int> rows;

  /// The index of a site, which must be listed.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int find(Index3 node, int axis = 0) const {
    const int row = node.y - box.lower.y + (node.z - box.lower.z) * box.shape().y;
    return partition_point(rows.starts[row], rows.starts[row + 1],
                           [&](int index) { return rows.items[index] < 3 * node.x + axis; });
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Index3 start_of(int row) const {
    return box.lower + Index3{0, row % box.shape().y, row / box.shape().y};
  }
  HALOSTEP_HOST_DEVICE Site operator[](int index) const {
    const Index3 start = start_of(rows.list_of(index));
    return {{rows.items[index] / 3, start.y, start.z}, rows.items[index] % 3};
  }
};

struct MediumView {
  /// The code of a node in the solute. In the solvent it is the share of the node's cell that the
  /// ions' centres can reach, as a multiple of 1 / `full_salt`.
  static constexpr std::uint8_t solute = 255;
  static constexpr std::uint8_t full_salt = 254;

  Grid grid;
  Box owned;
  View<const std::uint8_t> codes;  ///< with the halo
  SiteList solute_nodes;           ///< the owned ones
  SiteList cut_links;              ///< at least those that have an end at an owned node
  const double* solute_shares;     ///< of the cut links' lengths

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_solute(Index3 node) const {
    return codes[node] == solute;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE double salt_share(Index3 node) const {
    return is_solute(node) ? 0 : codes[node] * (1.0 / full_salt);
  }
  /// Whether the link from a node to the next has one end in the solute and one in the solvent.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_cut(Index3 node, int axis) const {
    return node[axis] + 1 < grid.shape[axis] && is_solute(node) != is_solute(moved(node, axis, 1));
  }
};

/// One rank's block of that, on its device.
class Medium {
 public:
  /// The layers of nodes around a block that an interpolation reads.
  static constexpr Halo halo{2, Halo::Reach::corners};

  /// The space in which a block needs the surface.
  static Bounds region_of(const Grid& grid, const Box& owned);

  /// Collective.
  Medium(const HaloSetup& setup, const Problem& problem, const SurfaceView& surface);

  [[nodiscard]] const MediumView& view() const { return view_; }
  [[nodiscard]] const Block& block() const { return codes_.block(); }
  [[nodiscard]] int cut_link_count() const { return cut_links_.total(); }
  /// The points where the surface cuts the links, then those links' middles, and then the solute's
  /// nodes. A middle that is more than `max_offset` from its crossing is moved towards that.
  [[nodiscard]] std::vector<Vector3> positions(double max_offset) const;
  /// Where the solute's nodes start among those.
  [[nodiscard]] int first_solute_position() const { return 2 * cut_link_count(); }

 private:
  Device device_;
  DistributedArray<std::uint8_t> codes_;
  Lists<int> solute_nodes_;
  Lists<int> cut_links_;
  Buffer<double> solute_shares_;
  MediumView view_{};
};

}  // namespace halostep::solvation
