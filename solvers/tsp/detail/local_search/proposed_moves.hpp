#pragma once

#include <halostep/solvers/tsp/detail/local_search/trial_tour.hpp>

namespace halostep::tsp {

/// The changes to a tour that one job on the device has accepted, for the host to apply.
struct ProposedMoves {
  struct Summary {
    Cost gain;
    int added_edges;  ///< their number
  };

  // The host reads one of these structs for each job in each iteration, so it is kept small.
  static constexpr int max_moves = 40;
  static constexpr int max_added_edges = 3 * TrialTour::max_segments;

  int trials;  ///< accepted or not
  int count;   ///< of summaries
  std::array<Summary, max_moves> summaries;
  std::array<AddedEdge, max_added_edges> added_edges;  ///< of each move in turn
};

/// Fills a ProposedMoves. Written with warp.hpp: all lanes of a warp must make the same calls.
class ProposalWriter {
 public:
  HALOSTEP_HOST_DEVICE explicit ProposalWriter(ProposedMoves& moves) : moves_(moves) {}

  /// Whether another move of up to this many edges fits.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool has_room(int edges) const {
    return count_ < ProposedMoves::max_moves && edges_ + edges <= ProposedMoves::max_added_edges;
  }
  /// Adds the difference between a changed tour and its base tour.
  template <class ChangedTour>
  HALOSTEP_HOST_DEVICE void add(const ChangedTour& tour) {
    const int listed = tour.list_added_edges(moves_.added_edges.data() + edges_);
    warp::once([&] { moves_.summaries[count_] = {tour.gain(), listed}; });
    ++count_;
    edges_ += listed;
  }
  HALOSTEP_HOST_DEVICE void finish(int trials) {
    warp::once([&] {
      moves_.trials = trials;
      moves_.count = count_;
    });
  }

 private:
  ProposedMoves& moves_;
  int count_ = 0;
  int edges_ = 0;
};

}  // namespace halostep::tsp
