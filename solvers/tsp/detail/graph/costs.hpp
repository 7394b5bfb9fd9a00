#pragma once
// What the searches see of a problem: nodes, with symmetric integer costs
//
//   c(a,b) = floor(scale * distance(a,b)) + penalty(a) + penalty(b).
//
// Sums of integers are exact in any order, so rounding cannot make a search cycle, and a local
// search takes the same steps on every device. Graph builds this form from a Problem.

#include <limits>
#include <span>
#include <vector>

#include <halostep/core/detail/assert.hpp>
#include <halostep/solvers/tsp/detail/graph/distance.hpp>

namespace halostep::tsp {

using Cost = std::int64_t;

/// Bounds a scaled distance, and the magnitude of a penalty. With it, any cost fits into a HalfEdge
/// beside a node, and the cost of a tour of 2^25 nodes fits into 64 bits.
inline constexpr Cost max_edge_cost = Cost{1} << 36;
/// Marks the edge between partners, which no move may remove. It is below any penalised cost.
inline constexpr Cost fixed_edge_cost = -4 * max_edge_cost;

/// An edge seen from one of its ends: the other node and the cost, packed into 64 bits.
class HalfEdge {
 public:
  HalfEdge() = default;
  HALOSTEP_HOST_DEVICE HalfEdge(int node, Cost cost) : bits_(cost * (1 << node_bits) + node) {}

  [[nodiscard]] HALOSTEP_HOST_DEVICE int node() const { return node_of(bits_); }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost cost() const { return bits_ >> node_bits; }
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_fixed() const { return cost() == fixed_edge_cost; }

  /// Orders edges by cost and then by node, so that one integer maximum finds both.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t key() const { return bits_; }
  HALOSTEP_HOST_DEVICE static int node_of(std::int64_t key) {
    return static_cast<int>(key & ((1 << node_bits) - 1));
  }

 private:
  /// Enough for two nodes for each of Cities::most cities.
  static constexpr int node_bits = 25;

  std::int64_t bits_;
};

struct alignas(32) NodeData {
  Vector3 point;  ///< from `embed`; for a matrix, x is the index of the city
  /// The Held-Karp penalty, added to each of the node's edges. It changes the cost of every tour by
  /// the same amount, but guides the choice of candidates and the gain criterion.
  Cost penalty;
};

/// A view of a graph's costs, in the memory of one device.
struct Costs {
  int size;  ///< nodes
  /// Up to two consecutive "free" nodes stand for the open ends of a path. Their edges have no
  /// length.
  int first_free;
  unsigned free_nodes;
  Metric metric;
  /// If set, even nodes are arrivals and odd nodes departures, and an edge joins one of each.
  bool directed;
  double ceiling = 0;      ///< a longer distance in a matrix counts as this
  double no_road = 0;      ///< and an infinite one as this
  Cost least_missing = 0;  ///< the cost from which an edge stands for a missing road
  bool is_sparse = false;  ///< whether each city has only a few roads that are not missing
  double scale = 0;        ///< a power of two
  const NodeData* node_data;
  const int* partners;    ///< for each node, -1 if it has none; null if no node has one
  const double* weights;  ///< the matrix, if the problem has one
  std::int64_t cities;    ///< the rows of the matrix

  /// The node that must be next to this one in every tour, or -1.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int partner(int node) const {
    return partners == nullptr ? -1 : partners[node];
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_free(int node) const {
    const auto past_first = static_cast<unsigned>(node - first_free);
    return past_first < free_nodes;
  }
  /// Whether a move may add this edge.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool allows(int a, int b) const {
    return a != b && partner(a) != b && (!directed || (a + b) % 2 == 1);
  }

  /// The scaled distance.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost unpenalised(int a, int b) const {
    HALOSTEP_ASSERT(a >= 0 && a < size && b >= 0 && b < size);
    if (free_nodes > 0 && (is_free(a) || is_free(b))) return 0;
    if (metric != Metric::matrix)
      return scaled(distance(metric, node_data[a].point, node_data[b].point));
    const auto city = [&](int node) { return static_cast<std::int64_t>(node_data[node].point[0]); };
    const double weight =
        weights[a % 2 == 1 ? city(a) * cities + city(b) : city(b) * cities + city(a)];
    return scaled(weight > std::numeric_limits<double>::max() ? no_road
                                                              : std::min(weight, ceiling));
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool lacks_roads() const {
    return least_missing < max_edge_cost;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_missing(int a, int b) const {
    return lacks_roads() && unpenalised(a, b) >= least_missing;
  }
  /// c(a,b).
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost operator()(int a, int b) const {
    return unpenalised(a, b) + node_data[a].penalty + node_data[b].penalty;
  }
  /// An edge of a tour as the local search stores it.
  [[nodiscard]] HALOSTEP_HOST_DEVICE HalfEdge link(int from, int to) const {
    return {to, partner(from) == to ? fixed_edge_cost : (*this)(from, to)};
  }
  /// What an edge of a tour adds to the tour's cost.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost leg(int a, int b) const {
    return partner(a) == b ? 0 : unpenalised(a, b);
  }

 private:
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost scaled(double length) const {
    return static_cast<Cost>(length * scale);
  }
};

/// Candidate lists: the same number of edges for each node, the cheapest first.
struct Candidates {
  const HalfEdge* links;
  int count;

  [[nodiscard]] HALOSTEP_HOST_DEVICE const HalfEdge* of(int node) const {
    return links + std::int64_t{node} * count;
  }
};

struct Edge {
  int a;
  int b;
  Cost cost;
};

/// A cycle through all nodes, in which each is next to its partner.
struct Tour {
  std::vector<int> nodes;
  Cost cost = 0;  ///< without penalties

  static Tour through(std::vector<int> nodes, const Costs& costs) {
    HALOSTEP_ASSERT(std::ssize(nodes) == costs.size);
    Cost cost = 0;
    for (int last = nodes.back(); const int node : nodes) {
      cost += costs.leg(last, node);
      last = node;
    }
    return {std::move(nodes), cost};
  }
};

}  // namespace halostep::tsp
