#pragma once

#include <span>

#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// How far the penalties have to move in the ascent, judged from a minimum spanning tree.
///
/// A node's penalty moves by about the local spacing. But a tree reaches an isolated cluster by one
/// edge and a tour by two, and only a change of all the cluster's penalties, by about its distance
/// from the rest, can mend that. The nodes' own steps would take very long over it, so each such
/// cluster has a penalty of its own, which is added to those of its nodes. Clusters are nested.
struct AscentScales {
  /// Lists the nodes, and then the clusters, each after those inside it.
  struct Item {
    float spacing;
    int cluster;  ///< the index of the smallest around it, or -1
  };
  std::vector<Item> items;

  /// Only the ends of the tree's edges are used.
  AscentScales(const Costs& costs, std::span<const Edge> tree);
};

}  // namespace halostep::tsp
