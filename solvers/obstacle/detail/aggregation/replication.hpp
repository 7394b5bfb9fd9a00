#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/sparse_level.hpp>

namespace halostep::obstacle::aggregation {

/// Gives every rank a whole copy of a small level that is split over them. From there on, the
/// groups may cross the ranks' boundaries, and a cycle sends no messages. The copy has the red
/// nodes of all ranks first, and then their black ones. All calls but `take_own` are collective.
class Replication {
 public:
  /// Makes `whole` the copy of `part`, with its present matrix.
  Replication(Communicator comm, const SparseLevel& part, SparseLevel& whole);

  /// Copies the matrix again.
  void gather_matrix(const SparseLevel& part, const SparseLevel& whole);
  /// Between two vectors on the device.
  void gather(const float* part, float* whole) const;
  void take_own(const float* whole, float* part) const;

 private:
  /// How many items of each colour a rank has.
  using Counts = std::vector<std::array<int, 2>>;

  template <class T>
  [[nodiscard]] std::vector<T> all_items(const std::vector<T>& own, const Counts& counts) const;
  /// The index in the copy of a node of some rank.
  [[nodiscard]] int place_of(int rank, int node) const;

  Communicator comm_;
  Device device_;
  Counts nodes_;
  Counts links_;
  Counts firsts_;             ///< where each rank's nodes of each colour start in the copy
  std::vector<int> targets_;  ///< the places of this rank's nodes and ghosts
};

}  // namespace halostep::obstacle::aggregation
