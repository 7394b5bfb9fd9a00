#pragma once
// One round of iterated local search, on the device. Many searches work on each colony's tour,
// which none of them changes. Each search repeats these steps until it has done a fixed amount of
// work:
//
// 1. Start a trial from the colony's tour, and perturb it near a random node (kicks.hpp).
// 2. Descend from the changed nodes (local_search.hpp).
// 3. Propose the trial to the host if it differs from the tour, and if
//
//        gain >= -T u d,
//
//    where T is the temperature, u is uniform on (0, 1), and d is the distance from the node to its
//    third candidate, which stands for the local spacing of the nodes.

#include <halostep/solvers/tsp/detail/ants/pheromone.hpp>
#include <halostep/solvers/tsp/detail/local_search/local_search.hpp>
#include <halostep/solvers/tsp/detail/local_search/proposed_moves.hpp>
#include <halostep/solvers/tsp/detail/local_search/tour_store.hpp>

namespace halostep::tsp {

/// What a colony's searches do in one round.
struct SearchSettings {
  bool kick;          ///< false while the starting tour is still being taken to a local optimum
  float temperature;  ///< T
  int borrowing;      ///< the percentage of kicks that borrow edges from another colony's tour
};

/// The arguments of a round's kernels. Arrays hold the data of each colony in turn.
struct Round {
  /// The warps that a multiprocessor is to hold. It limits the registers of a thread to 80.
  static constexpr int resident_warps = 24;
  /// A search starts new trials until its trials and move evaluations add up to its `work`, which
  /// is usually this. Counting work, and not trials, makes the warps of a GPU finish at about the
  /// same time.
  static constexpr int work_per_search = 512;

  Costs costs;
  MoveSet moves;
  PheromoneView trails;  ///< for focused ants; a count of 0 selects double-bridge kicks
  int colonies;
  int searches;  ///< per colony
  int work;      ///< of each search

  RandomStream::Key key;  ///< `group` is this rank's first colony, and `step` the round

  // In memory that both the host and the device reach:
  const SearchSettings* settings;
  ProposedMoves* proposals;

  TourStore::View store;  ///< whose first rows are the colonies' tours
};

/// Lays the tours' pheromone if there are focused ants, and runs the searches. On a GPU the work is
/// queued.
void run_round(const Device& device, const Round& round);

}  // namespace halostep::tsp
