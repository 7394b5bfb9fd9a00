#pragma once

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/parallel/atomic.hpp>
#include <halostep/solvers/tsp/detail/local_search/trial_tour.hpp>

namespace halostep::tsp {

/// How many of the stored tours have each edge. An edge is counted at its lower node, which has a
/// slot for each of its first candidates. Its other edges, which are rare, share a few more slots.
struct EdgeCounts {
  static constexpr int own_slots = 8;
  static constexpr int slots = 16;

  Candidates candidates;
  Counter* counters;  ///< `slots` for each node, or null if edges are not counted

  [[nodiscard]] HALOSTEP_HOST_DEVICE Counter& of(int lower, int higher) const {
    int slot = own_slots + higher / 2 % (slots - own_slots);
    for (int i = 0; i < std::min(candidates.count, int{own_slots}); ++i)
      slot = candidates.of(lower)[i].node() == higher ? i : slot;
    return counters[std::int64_t{lower} * slots + slot];
  }
};

/// Rows of tours that the host writes and a device searches, each with its inverse.
class TourStore {
 public:
  /// The arrays on the device.
  struct View {
    int nodes;
    int* tours;
    TourNode* tour_nodes;
    EdgeCounts counts;

    [[nodiscard]] HALOSTEP_HOST_DEVICE int* tour_of(int row) const {
      return tours + std::int64_t{row} * nodes;
    }
    [[nodiscard]] HALOSTEP_HOST_DEVICE TourNode* tour_nodes_of(int row) const {
      return tour_nodes + std::int64_t{row} * nodes;
    }
  };

  /// `costs` and `candidates` are on the device. The rows are empty until they are written.
  TourStore(const Device& device, const Costs& costs, Candidates candidates, int rows,
            bool counts_edges);

  [[nodiscard]] int rows() const { return static_cast<int>(is_written_.size()); }
  [[nodiscard]] std::span<const int> read(int row) const;
  /// Several threads may write different rows, while the device is idle.
  void write(int row, std::span<const int> nodes);
  /// Brings the device's arrays up to date with the rows that were written. On a GPU the work is
  /// queued.
  View update();

 private:
  Device device_;
  Costs costs_;
  Candidates candidates_;
  std::vector<char> is_written_;  ///< for each row, since the last update
  Buffer<int> on_host_;
  Buffer<int> on_gpu_;
  Buffer<TourNode> tour_nodes_;
  Buffer<Counter> counters_;
};

}  // namespace halostep::tsp
