#pragma once

#include <halostep/core/detail/math/random.hpp>
#include <halostep/solvers/tsp/detail/breeding/generation.hpp>

namespace halostep::tsp {

/// Pairs the tours of a rank's colonies, and runs their generations (generation.hpp).
class Breeder {
 public:
  /// `costs` and `candidates` are in host memory.
  Breeder(const Device& device, const Costs& costs, Candidates candidates,
          std::span<const HalfEdge> join_links, int colonies);

  /// The ProposedMoves that a colony needs.
  static int jobs_for(int nodes) { return (nodes - 1) / Generation::nodes_per_job + 1; }

  /// Runs a generation. On a GPU the work is queued.
  ///
  /// @param costs, store, proposals On the device. The colonies' tours are the first in the store.
  /// @param has_migrants Whether a migrant for each colony follows them.
  /// @param cooling From 0 at the start of the breeding to 1 at its end.
  void run(const Costs& costs, const TourStore::View& store, bool has_migrants, double cooling,
           RandomStream random, ProposedMoves* proposals);

 private:
  void choose_mates(bool has_migrants, RandomStream& random);

  Device device_;
  int colonies_;
  Buffer<HalfEdge> join_links_;
  Buffer<float> spacings_;
  Buffer<int> entropy_steps_;
  Buffer<Mate> mates_;
};

}  // namespace halostep::tsp
