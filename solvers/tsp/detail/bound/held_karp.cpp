#include <halostep/solvers/tsp/detail/bound/held_karp.hpp>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/tsp/detail/bound/alpha_nearness.hpp>
#include <halostep/solvers/tsp/detail/graph/neighbours.hpp>
#include <halostep/solvers/tsp/detail/roads/assignment.hpp>

namespace halostep::tsp {

std::vector<Edge> likely_edges(const Costs& costs, int degree, int threads) {
  // A matrix has no coordinates, and so no quadrant neighbours to connect its clusters.
  constexpr int nearest_for_points = 8;
  constexpr int nearest_for_matrix = 50;
  const int nearest = costs.metric == Metric::matrix ? nearest_for_matrix : nearest_for_points;
  return sparse_edge_set(costs, std::max(nearest, degree), threads);
}

HeldKarp::HeldKarp(Device device, const Costs& costs, std::vector<Edge> likely, int degree,
                   int threads)
    : device_(std::move(device)),
      costs_(costs),
      neighbours_(costs, threads),
      penalties_(costs.size),
      pool_(std::move(likely)) {
  if (costs.directed) penalties_ = assignment_penalties(costs, pool_);
  price(threads);
  // Of a matrix's many likely edges, those with the lowest reduced costs are enough.
  constexpr int kept_for_matrix = 12;
  if (costs.metric == Metric::matrix)
    pool_ = alpha_nearest_edges(costs, pool_, alpha_nearness(tree_, penalties_, pool_, threads),
                                std::max(kept_for_matrix, degree));
  first_edges_ = pool_.size();
  scales_ = AscentScales(costs, tree_.spanning_edges).items;
}

void HeldKarp::price(int threads) {
  tree_ = minimum_one_tree(costs_, penalties_, pool_, neighbours_, threads);
  bound_ = std::max(bound_, tree_.bound);
  pool_.insert(pool_.end(), tree_.found_edges.begin(), tree_.found_edges.end());
}

void HeldKarp::run_stage(int steps, double first_size, double last_size, int threads,
                         const std::function<bool()>& is_interrupted) {
  const int special = special_node(costs_);
  std::vector<Edge> edges;
  std::vector<Edge> special_edges;
  edges.reserve(pool_.size());
  for (const Edge& edge : pool_)
    (edge.a == special || edge.b == special ? special_edges : edges).push_back(edge);
  // Any edges will do for the ascent, but their indices must fit into its keys.
  edges.resize(std::min(edges.size(), std::size_t{1} << EdgeKey::index_bits));
  constexpr int averaged_part = 4;  // the last quarter
  const AscentStage stage{special,
                          steps,
                          first_size,
                          std::pow(last_size / first_size, 1.0 / steps),
                          std::max(steps / averaged_part, 1),
                          edges,
                          special_edges,
                          scales_};
  if (!device_.is_gpu()) {
    ascend_on_cpu(costs_, stage, penalties_, is_interrupted);
  } else if constexpr (gpu::built) {
    ascend_on_gpu(device_, costs_, stage, penalties_);
  }
  price(threads);
}

std::vector<std::vector<HalfEdge>> HeldKarp::candidates(std::span<const int> counts,
                                                        std::size_t added_edges, int threads) {
  const ProfileRange range("tsp: candidate lists");
  std::vector<Cost> penalties(costs_.size);
  for (int node = 0; node < costs_.size; ++node) penalties[node] = costs_.node_data[node].penalty;
  const std::span edges =
      std::span(pool_).first(std::min(first_edges_ + added_edges, pool_.size()));
  const std::vector<Cost> alphas =
      alpha_nearness(!tree_.spanning_edges.empty() && penalties == penalties_
                         ? tree_
                         : minimum_one_tree(costs_, penalties, edges, neighbours_, threads),
                     penalties, edges, threads);
  std::vector<std::vector<HalfEdge>> lists;
  for (const int count : counts) lists.push_back(alpha_nearest(costs_, edges, alphas, count));
  return lists;
}

void HeldKarp::serialize(const StateArchive& archive) {
  std::vector<Edge> added(pool_.begin() + static_cast<std::ptrdiff_t>(first_edges_), pool_.end());
  archive.serialize("edges.a", added, &Edge::a);
  archive.serialize("edges.b", added, &Edge::b);
  archive.serialize("penalties", std::span(penalties_));
  // A saved number holds only 53 bits.
  constexpr Cost half_word = Cost{1} << 32;
  std::array halves{bound_ / half_word, bound_ % half_word};
  archive.serialize("cost", std::span<Cost>(halves));
  if (!archive.restores()) return;
  bound_ = halves[0] * half_word + halves[1];
  tree_ = {};
  for (const Edge& edge : added)
    pool_.push_back({edge.a, edge.b, costs_.unpenalised(edge.a, edge.b)});
}

}  // namespace halostep::tsp
