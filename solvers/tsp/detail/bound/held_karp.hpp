#pragma once

#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/tsp/detail/bound/ascent.hpp>
#include <halostep/solvers/tsp/detail/bound/foreign_neighbours.hpp>

namespace halostep::tsp {

/// The edges from which the bound and the candidate lists start, at least `degree` at each node.
std::vector<Edge> likely_edges(const Costs& costs, int degree, int threads);

/// The bound of Held and Karp, raised in stages by column generation. A stage has two parts:
///
/// 1. Move the penalties by the ascent on a pool of likely edges (ascent.hpp).
/// 2. Find the minimum 1-tree over all edges (one_tree.hpp). This gives a valid bound, and the
///    edges that the pool lacked are added to it.
class HeldKarp {
 public:
  /// Finds a first bound. The pool keeps at least `degree` of the `likely` edges at each node. The
  /// ascent runs on `device`.
  HeldKarp(Device device, const Costs& costs, std::vector<Edge> likely, int degree, int threads);

  /// Runs a stage, whose step size falls from `first_size` to `last_size`.
  void run_stage(int steps, double first_size, double last_size, int threads,
                 const std::function<bool()>& is_interrupted);

  /// No tour costs less. It is the best of all stages.
  [[nodiscard]] Cost bound() const { return bound_; }
  [[nodiscard]] const std::vector<Cost>& penalties() const { return penalties_; }
  /// The edges that the stages have added to the pool.
  [[nodiscard]] std::size_t added_edges() const { return pool_.size() - first_edges_; }

  /// Candidate lists by alpha-nearness, one for each of `counts`, under the penalties that the
  /// graph now has. They are drawn from the pool as it was with that many `added_edges`.
  std::vector<std::vector<HalfEdge>> candidates(std::span<const int> counts,
                                                std::size_t added_edges, int threads);

  void serialize(const StateArchive& archive);

 private:
  /// Part 2 of a stage.
  void price(int threads);

  Device device_;
  Costs costs_;
  ForeignNeighbours neighbours_;
  std::vector<Cost> penalties_;
  std::vector<Edge> pool_;  ///< with unpenalised costs
  std::size_t first_edges_ = 0;
  OneTree tree_{};  ///< for the present penalties; it has no edges if they were restored
  Cost bound_ = 0;
  std::vector<AscentScales::Item> scales_;
};

}  // namespace halostep::tsp
