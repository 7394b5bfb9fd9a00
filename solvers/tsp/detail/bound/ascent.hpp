#pragma once
// The subgradient ascent of Held and Karp (1971), which raises w(pi) of one_tree.hpp. A step finds
// the minimum 1-tree on a sparse set of edges, and moves each penalty along the subgradient,
// degree - 2, smoothed by a momentum m:
//
//   v_i  <- m v_i + (1 - m) clamp(degree_i - 2, -3, 3)
//   pi_i <- pi_i + t spacing_i v_i
//
// A cluster (ascent_scales.hpp) moves likewise, by the sum of degree - 2 over its nodes.
//
// The step size t shrinks geometrically. Since w is concave, the mean of the last penalties is
// usually better than any one of them, and that mean is the result.
//
// Any penalties give a valid bound, so nothing here needs to be exact. Ties between edges are
// broken by their indices, so a CPU and a GPU find the same penalties.

#include <functional>
#include <span>

#include <halostep/core/device.hpp>
#include <halostep/solvers/tsp/detail/bound/ascent_scales.hpp>

namespace halostep::tsp {

/// Some steps of the ascent on one set of edges.
struct AscentStage {
  int special;  ///< the node that the spanning tree leaves out
  int steps;
  double step_size;  ///< t in the first step
  double shrinkage;  ///< of t in each step
  int averaged_steps;

  /// The edges of the spanning tree and those at the special node, with unpenalised costs. Neither
  /// includes those between partners.
  std::span<const Edge> edges;
  std::span<const Edge> special_edges;
  std::span<const AscentScales::Item> items;
};

/// The ascent's state at a node or a cluster.
struct AscentState {
  double velocity;  ///< v
  Cost move;        ///< of the penalty in this step
  Cost sum;         ///< of a node's penalties that are averaged

  /// `size` is t times the spacing, and `excess` the sum of degree - 2 over the item's nodes.
  HALOSTEP_HOST_DEVICE void accelerate(double size, int excess) {
    // Degrees are integers, and flip from step to step. The momentum averages about seven steps.
    constexpr double momentum = 0.85;
    // A hub can have a degree near n, and would otherwise overshoot.
    constexpr int limit = 3;
    velocity = momentum * velocity + (1 - momentum) * std::clamp(excess, -limit, int{limit});
    move = static_cast<Cost>(size * velocity);
  }

  /// A node's penalty after step number `step`, given the sum of its own and its clusters' moves.
  HALOSTEP_HOST_DEVICE Cost moved(const AscentStage& stage, int step, Cost penalty, Cost moves) {
    penalty = std::clamp(penalty + moves, -max_edge_cost, Cost{max_edge_cost});
    if (step >= stage.steps - stage.averaged_steps) sum += penalty;
    return step + 1 < stage.steps ? penalty : sum / stage.averaged_steps;
  }
};

/// An edge's penalised cost and its index in one number, so that a minimum finds both.
struct EdgeKey {
  static constexpr int index_bits = 28;
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  HALOSTEP_HOST_DEVICE static std::int64_t of(const Edge& edge, const Cost* penalties, int index) {
    constexpr int dropped_bits = 3;  // so that three times `max_edge_cost` fits
    const Cost cost = edge.cost + penalties[edge.a] + penalties[edge.b];
    return (cost >> dropped_bits) * (std::int64_t{1} << index_bits) + index;
  }
  HALOSTEP_HOST_DEVICE static int index(std::int64_t key) {
    return static_cast<int>(key & ((1 << index_bits) - 1));
  }
};

/// Runs a stage on one thread, or until `is_interrupted` returns true. All arrays are in host
/// memory.
void ascend_on_cpu(const Costs& costs, const AscentStage& stage, std::span<Cost> penalties,
                   const std::function<bool()>& is_interrupted);
/// Runs a stage on the device's stream, with a part of the GPU, and returns when it is done.
void ascend_on_gpu(const Device& device, const Costs& costs, const AscentStage& stage,
                   std::span<Cost> penalties);

}  // namespace halostep::tsp
