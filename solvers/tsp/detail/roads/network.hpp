#pragma once

#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// A graph as stops and one-way roads. A stop is a node, or a pair of partners in the direction
/// that a given tour takes. The roads are the candidates and the tour's edges, unless they are
/// missing.
class Network {
 public:
  struct Stop {
    int arrival;
    int departure;
  };
  struct Road {
    int stop;      ///< at its other end
    float effort;  ///< its reduced cost in units of `typical_cost`, plus a half
  };

  Network(const Costs& costs, Candidates candidates, std::vector<int> tour);

  [[nodiscard]] int size() const { return static_cast<int>(stops.size()); }
  /// The edge from one stop to another, with its unpenalised cost.
  [[nodiscard]] Edge edge(int from, int to) const {
    const int a = stops[from].departure;
    const int b = stops[to].arrival;
    return {a, b, costs_.unpenalised(a, b)};
  }
  void remove(int from, int to);

  std::vector<Stop> stops;  ///< in the order of the tour
  std::vector<std::vector<Road>> out;
  std::vector<std::vector<Road>> in;
  float typical_cost = 1;  ///< the median of the reduced costs that are not 0

 private:
  void scale_efforts();

  Costs costs_;
};

}  // namespace halostep::tsp
