#pragma once

#include <vector>

#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/core/detail/device/buffer.hpp>

namespace halostep::obstacle::aggregation {

/// The nodes that one message carries, by their indices on the rank that sends it.
struct NodeMessage {
  int peer;
  int tag;
  std::vector<int> nodes;
};

/// The messages of a sparse level. Its ghosts are the nodes of the incoming ones, in their order.
struct GhostPlan {
  std::vector<NodeMessage> outgoing;
  std::vector<NodeMessage> incoming;

  [[nodiscard]] int ghost_count() const;

  /// Takes a level's messages with each node replaced by its GroupCode on the sending rank, and
  /// gives the messages of the next level, which has `groups` nodes on this rank. Both ends of a
  /// message derive the same list, so this needs no communication. The incoming codes become those
  /// of this rank's ghosts, or of its own nodes where a periodic axis has led back to it.
  static GhostPlan of_groups(GhostPlan& codes, int rank, int groups);
};

/// Brings the ghosts of a vector up to date. Construction and exchanges are collective.
class GhostExchange {
 public:
  /// `size` counts this rank's own nodes.
  GhostExchange(const HaloSetup& setup, const GhostPlan& plan, int size);

  /// For values of four bytes.
  void exchange(void* values);
  [[nodiscard]] double wait_seconds() const { return links_.wait_seconds(); }

 private:
  Device device_;
  Buffer<int> sent_nodes_;
  Buffer<int> sent_values_;
  HaloExchange links_;
};

}  // namespace halostep::obstacle::aggregation
