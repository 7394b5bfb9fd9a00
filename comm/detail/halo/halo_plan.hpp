#pragma once
// Which boxes a rank sends and receives to fill its halo: geometry, with no communication.

#include <cstdint>
#include <functional>
#include <vector>

#include <halostep/comm/detail/grid/decomposition.hpp>

namespace halostep {

/// The nodes around a block that a stencil reads.
struct Halo {
  /// The value is the number of axes on which a halo node may lie outside the block.
  enum class Reach : std::uint8_t { faces = 1, edges = 2, corners = 3 };

  int width = 1;
  Reach reach = Reach::faces;
  std::array<bool, 3> periodic{};

  /// A block with its halo, which ends at the edge of the grid unless that axis is periodic.
  [[nodiscard]] Box around(const Box& owned, Index3 shape) const;
};

struct HaloMessage {
  int peer = 0;
  int tag = 0;  ///< tells apart the periodic images of one peer
  Box box;      ///< in this rank's array
};

/// A block thinner than the halo is no special case: the ranks beyond it send as well.
struct HaloPlan {
  std::vector<HaloMessage> outgoing;
  std::vector<HaloMessage> incoming;

  HaloPlan(const Decomposition& blocks, int rank, const Halo& halo);
  HaloPlan(std::vector<HaloMessage> sent, std::vector<HaloMessage> received)
      : outgoing(std::move(sent)), incoming(std::move(received)) {}
  /// Each rank sends a box to the next, and receives the same box from the one before.
  static HaloPlan ring(int rank, int rank_count, const Box& box);
  /// Each rank receives what it wants of the boxes that the others hold.
  static HaloPlan between(int rank, int rank_count, const std::function<Box(int)>& held,
                          const std::function<Box(int)>& wanted);

 private:
  HaloPlan() = default;
};

}  // namespace halostep
