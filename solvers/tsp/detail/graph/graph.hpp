#pragma once

#include <halostep/solvers/tsp/detail/graph/chains.hpp>
#include <halostep/solvers/tsp/detail/graph/cost_scale.hpp>

namespace halostep::tsp {

/// Reduces any Problem to a symmetric, closed travelling salesman problem with integer costs, and
/// translates tours between the two.
///
/// Each chain of cities (see Chains) becomes one node, or two "partners" joined by a fixed edge if
/// it has two distinct ends. With asymmetric distances every chain becomes two partners, an arrival
/// and a departure (Jonker and Volgenant 1983).
///
/// Nodes with coordinates are numbered in the order of a k-d tree, so that nodes with close numbers
/// are close in space. The kicks rely on this, and it makes good use of caches.
class Graph {
 public:
  /// The problem must outlive the graph.
  Graph(const Problem& problem, int threads);

  [[nodiscard]] int size() const { return static_cast<int>(node_data_.size()); }
  /// A view in host memory, which is valid as long as the graph is.
  [[nodiscard]] Costs costs() const;
  /// Empty until they are set.
  [[nodiscard]] std::vector<Cost> penalties() const;
  void set_penalties(std::span<const Cost> penalties);

  /// Converts the cost of a tour to its length in the problem's unit, to within the costs'
  /// rounding.
  [[nodiscard]] double length_of(Cost tour) const {
    return scale_.length_of(tour) + within_chains_;
  }
  /// Converts a lower bound on the cost of a tour to one on the length of any route through the
  /// cities, even one that parts the cities of a group.
  [[nodiscard]] double lower_length(Cost bound) const;
  /// Whether a tour of this cost is optimal by that bound: exactly for integer distances that the
  /// costs hold, and otherwise to within the costs' rounding, if that is under a millionth.
  [[nodiscard]] bool meets(Cost tour, Cost bound) const;

  /// The cities in visiting order. A closed tour begins at the problem's start, or else at city 0.
  [[nodiscard]] std::vector<int> cities_along(const Tour& tour) const;
  /// The tour for an order of all the cities. Each chain is taken whole, where the order first
  /// reaches it.
  [[nodiscard]] Tour tour_along(std::span<const int> cities) const;

 private:
  struct Node {
    int chain;
    bool is_tail;  ///< the second of two partners
  };

  [[nodiscard]] int city_of(Node node) const {
    return node.is_tail ? chains_[node.chain].back() : chains_[node.chain].front();
  }
  void place_nodes(int threads);
  void pair_nodes();

  const Problem* problem_;
  bool directed_;
  bool has_integers_;
  CostScale scale_;
  double grouping_slack_ = 0;  ///< the most that grouping coincident cities can add to the optimum
  double within_chains_ = 0;   ///< the length of the edges inside chains, which every tour has
  Chains chains_;
  std::vector<Node> nodes_;
  int first_free_ = 0;
  unsigned free_nodes_ = 0;
  std::vector<NodeData> node_data_;
  bool has_penalties_ = false;
  std::vector<int> partners_;
};

}  // namespace halostep::tsp
