#pragma once

#include <future>

#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/solvers/tsp/detail/bound/held_karp.hpp>
#include <halostep/solvers/tsp/detail/graph/graph.hpp>
#include <halostep/solvers/tsp/detail/plan/plan.hpp>

namespace halostep::tsp {

/// Fits the stages of the Held-Karp bound into a search. There are two ascents:
///
/// 1. A rough one is part of the set-up. Its penalties and reduced costs guide the search.
/// 2. A fine one, if the time allows, runs in stages during the first part of the search. On a CPU
///    the stages take turns with the iterations. Beside a search on a GPU they run on a thread and
///    a stream of their own.
///
/// Every rank does the same, so none has to wait for another.
class LowerBound {
 public:
  /// Runs the rough ascent, or continues from a state, and gives the graph its penalties. The graph
  /// must outlive this.
  LowerBound(const Device& device, Graph& graph, const Plan& plan,
             const std::function<bool()>& is_interrupted, const State* saved);

  /// Candidate lists by alpha-nearness, one for each of `counts`. Call it before `advance`.
  std::vector<std::vector<HalfEdge>> candidates(std::span<const int> counts);

  /// Takes the stages that are due when the search has come this far, from 0 to 1.
  void advance(double progress);
  /// Waits for a stage that is under way.
  void wait();
  /// No stage may be under way.
  [[nodiscard]] State saved();

  /// No tour costs less.
  [[nodiscard]] Cost cost() const { return cost_; }
  /// The time that has gone into the bound in this attempt, on any thread. It does not include
  /// finding each node's nearest neighbours, which the search needs in any case.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  LowerBound(const Device& device, Graph& graph, const Plan& plan, std::vector<Edge> likely,
             const std::function<bool()>& is_interrupted, const State* saved);

  void serialize(const StateArchive& archive);
  /// Runs one of an ascent's stages, and returns its time.
  double run_stage(const Plan::Ascent& ascent, int stage, int threads,
                   const std::function<bool()>& is_interrupted);

  Stopwatch set_up_clock_;
  Device device_;
  Plan::Bound plan_;
  bool is_timed_;
  HeldKarp held_karp_;
  std::size_t candidate_edges_ = 0;  ///< the edges that the rough ascent added to the pool
  int stages_ = 0;                   ///< of the fine ascent, that have been started
  Cost cost_ = 0;
  double seconds_ = 0;
  std::future<double> pending_;  ///< last, since its destructor waits for the stage
};

}  // namespace halostep::tsp
