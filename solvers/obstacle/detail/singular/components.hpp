#pragma once

#include <vector>

#include <halostep/solvers/obstacle/detail/data/data_loader.hpp>

namespace halostep::obstacle {

/// Unknowns that follow each other along x, and are linked.
struct Run {
  int first;  ///< the offset of the first
  int length;
  int region;  ///< an index into this rank's regions
};

/// The closed regions of a VaryingOperator: the connected components of its unknowns in which no
/// row has a leak, or a link to a given value. A rank knows those that have a node in its block,
/// and counts one again for each separate piece that it has of it.
class ClosedComponents {
 public:
  /// Collective.
  explicit ClosedComponents(DataLoader& loader);

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] int count() const { return static_cast<int>(shared_index_.size()); }

  /// Takes `width` sums for each region, over this rank's runs, and completes them with those of
  /// the other ranks. Collective.
  /// The last `minima` of them are smallest values instead.
  void complete_sums(std::vector<double>& sums, int width, int minima = 0) const;

 private:
  Communicator comm_;
  std::vector<Run> runs_;
  /// For each region, its index among those that cross a block's boundary, or -1.
  std::vector<int> shared_index_;
  int shared_count_ = 0;
};

}  // namespace halostep::obstacle
