#pragma once

#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/tsp/detail/local_search/proposed_moves.hpp>
#include <halostep/solvers/tsp/detail/local_search/tour_store.hpp>

namespace halostep::tsp {

/// The tours of a rank's colonies. Each colony has a current tour, which the device searches, and a
/// best tour, which may be shorter. It may also have a migrant to breed with.
///
/// Several threads may change different colonies, while the device is idle.
class ColonyTours {
 public:
  /// `costs` is in host memory. The store has a row for each colony's current tour, and may then
  /// have one for each migrant.
  ColonyTours(const Costs& costs, int colonies, TourStore store);

  [[nodiscard]] int size() const { return static_cast<int>(best_.size()); }
  [[nodiscard]] const Tour& current(int colony) const { return current_[colony]; }
  [[nodiscard]] const Tour& best(int colony) const { return best_[colony]; }

  /// Makes a tour both the current and the best.
  void reset(int colony, const Tour& tour);
  /// Makes a tour the current one, and the best if it is shorter.
  void set_current(int colony, Tour tour);
  /// Applies those of the moves that fit together, the largest gain first, and returns their
  /// number.
  std::int64_t apply(int colony, std::span<const ProposedMoves> jobs);
  /// Gives the best tour those parts of the current one that are shorter, in O(n) time.
  void merge_into_best(int colony);

  /// The current tour of each colony in turn.
  [[nodiscard]] std::vector<int> population() const;
  /// Takes such a list as the migrants.
  void set_migrants(std::span<const int> tours);
  [[nodiscard]] bool has_migrants() const { return has_migrants_; }

  /// The current tours and the migrants on the device. On a GPU the work is queued.
  TourStore::View update_device() { return store_.update(); }
  /// Saves or restores a colony's current tour, and its migrant if there is room for one.
  void serialize(int colony, const StateArchive& archive);

 private:
  void publish(int colony);

  Costs costs_;
  std::vector<Tour> current_;
  std::vector<Tour> best_;
  TourStore store_;
  bool has_migrants_ = false;
};

}  // namespace halostep::tsp
