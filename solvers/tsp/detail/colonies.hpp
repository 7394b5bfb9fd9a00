#pragma once

#include <memory>

#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/core/device.hpp>
#include <halostep/solvers/tsp/detail/graph/graph.hpp>
#include <halostep/solvers/tsp/detail/plan/plan.hpp>

namespace halostep::tsp {

class LowerBound;

/// The colonies of one rank: the interface between a search method and the island model. A colony
/// is an independent population with a best tour of its own. All take their iterations together.
class Colonies {
 public:
  Colonies() = default;
  Colonies(const Colonies&) = delete;
  Colonies& operator=(const Colonies&) = delete;
  virtual ~Colonies() = default;

  /// Takes from one to `max_iterations` iterations, and returns how many. The number does not
  /// depend on a clock. `progress` goes from 0 to 1 over the search.
  virtual std::int64_t iterate(std::int64_t max_iterations, double progress) = 0;
  [[nodiscard]] virtual Cost best_cost(int colony) const = 0;
  [[nodiscard]] virtual Tour best(int colony) const = 0;
  /// Merges `migrants[i]` into the best tour of colony i, by partition crossover.
  virtual void merge_migrants(std::span<const Tour* const> migrants) = 0;
  /// For Crossover::edge_assembly: the tour that each colony in turn works on,
  [[nodiscard]] virtual std::vector<int> population() const { return {}; }
  /// and such a list from another rank, with whose tours these then breed too.
  virtual void receive_population(std::span<const int> /*tours*/) {}
  /// The ants' tours, or the trials and children, of all these colonies.
  [[nodiscard]] virtual std::int64_t tours_built() const = 0;

  /// Makes a tour the colony's best, and the one that it works on.
  virtual void set_tour(int colony, const Tour& tour) = 0;
  /// Saves or restores a colony's state, apart from its best tour. Each list must have the same
  /// length for every colony.
  virtual void serialize(int colony, const StateArchive& archive) = 0;
};

/// What the colonies are made from. The graph must outlive them.
struct ColonySetup {
  const Device& device;
  const Graph& graph;
  const Plan& plan;
  const Tour& initial;  ///< empty if the user gave none
  int first_colony;     ///< the number of this rank's first colony, among those of all ranks
  bool has_other_ranks = false;
  // For a resumed search: its state, and the iterations that it has taken.
  const State* saved = nullptr;
  std::int64_t iterations = 0;
};

/// For Method::mmas.
std::unique_ptr<Colonies> make_ant_system(const ColonySetup& setup);
/// For Method::ils and Method::focused, whose candidates come from the bound's reduced costs.
std::unique_ptr<Colonies> make_iterated_local_search(const ColonySetup& setup, LowerBound& bound);

}  // namespace halostep::tsp
