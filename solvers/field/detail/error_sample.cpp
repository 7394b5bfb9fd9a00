#include <halostep/solvers/field/detail/error_sample.hpp>

#include <random>

namespace halostep::field {
namespace {

constexpr std::int64_t most_samples = 1000;
/// By chance, the sample may hold more than its share of the largest percent, which would hide the
/// error of the rest. This share of it is all but sure to hold none.
constexpr double surely_kept = 0.97;
constexpr Range vector_outputs{0, 3};
constexpr Range scalar_outputs{scalar_output, 1};

/// One node at random from each of some equal stretches of the storage order.
std::vector<Index3> draw_nodes(Index3 shape) {
  const std::int64_t all = shape.product();
  const std::int64_t count = std::min(all, most_samples);
  std::mt19937_64 engine;  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::vector<Index3> nodes;
  const auto start = [&](std::int64_t i) { return all / count * i + all % count * i / count; };
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t at =
        start(i) + static_cast<std::int64_t>(engine() % (start(i + 1) - start(i)));
    nodes.push_back({static_cast<int>(at % shape.x), static_cast<int>(at / shape.x % shape.y),
                     static_cast<int>(at / shape.x / shape.y)});
  }
  return nodes;
}

Vector3 position_of(const Problem& problem, Index3 node) {
  const auto* grid = std::get_if<Grid>(&problem.targets);
  if (grid == nullptr) return std::get<std::vector<Vector3>>(problem.targets)[node.x];
  return {grid->coordinate(0, node.x), grid->coordinate(1, node.y), grid->coordinate(2, node.z)};
}

}  // namespace

Index3 target_shape(const Problem& problem) {
  if (const auto* grid = std::get_if<Grid>(&problem.targets)) return grid->shape;
  return {static_cast<int>(std::get<std::vector<Vector3>>(problem.targets).size()), 1, 1};
}

ErrorSample::ErrorSample(Communicator ranks, const Device& device, const Problem& problem,
                         const Frame& frame, const Sources& sources, const Box& owned)
    : ranks_(std::move(ranks)),
      outputs_(outputs_of(frame.interaction.law)),
      has_vector_(frame.vector_unit != 0) {
  std::vector<Vector3> positions;
  for (const Index3 node : draw_nodes(target_shape(problem))) {
    if (owned.contains(node)) {
      my_nodes_.push_back(node);
      my_slots_.push_back(size_);
      positions.push_back(position_of(problem, node));
    }
    ++size_;
  }
  exact_ = from_all_ranks(ranks_.agree([&] {
    const Box all{{}, {static_cast<int>(positions.size()), 1, 1}};
    const Targets targets(1, frame, positions, all);
    Evaluation direct(device, frame.interaction, Precision::float64, sources,
                      Plan::direct(targets, sources));
    direct.advance_to(1);
    std::vector<double> sums(positions.size() * outputs_);
    direct.read(targets, {0, outputs_}, 1, all, sums);
    return sums;
  }));
}

std::vector<double> ErrorSample::from_all_ranks(std::span<const double> mine) const {
  std::vector<double> all(size_ * outputs_);
  for (std::size_t i = 0; i < my_slots_.size(); ++i)
    std::copy_n(&mine[i * outputs_], outputs_, &all[my_slots_[i] * outputs_]);
  ranks_.sum_in_place(all);
  return all;
}

ErrorSample::Norms ErrorSample::root_mean_squares(std::span<const double> values, Range outputs,
                                                  double kept) const {
  if (outputs.first >= outputs_) return {};
  std::vector<Norms> nodes(size_);
  for (std::size_t node = 0; node < size_; ++node) {
    for (int output = outputs.first; output < outputs.first + outputs.count; ++output) {
      const std::size_t i = node * outputs_ + output;
      nodes[node] = {std::hypot(nodes[node].exact, exact_[i]),
                     std::hypot(nodes[node].error, values[i] - exact_[i])};
    }
    if (!std::isfinite(nodes[node].error)) return {1, Bounds::far};
  }
  std::ranges::sort(nodes, {}, &Norms::exact);
  nodes.resize(static_cast<std::size_t>(std::ceil(kept * static_cast<double>(size_))));
  Norms sum{};
  for (const Norms& node : nodes)
    sum = {std::hypot(sum.exact, node.exact), std::hypot(sum.error, node.error)};
  const double root = std::sqrt(nodes.size());
  return {sum.exact / root, sum.error / root};
}

Allowance ErrorSample::allowance(double relative) const {
  return {relative, relative * root_mean_squares(exact_, scalar_outputs, surely_kept).exact,
          relative * root_mean_squares(exact_, vector_outputs, surely_kept).exact};
}

double ErrorSample::error_of(const Evaluation& evaluation, const Targets& targets) const {
  const std::vector<double> values = from_all_ranks(evaluation.pick(targets, my_nodes_));
  const auto error_in = [&](Range outputs) {
    double worst = 0;
    for (const double kept : {0.99, surely_kept}) {
      const Norms norms = root_mean_squares(values, outputs, kept);
      if (norms.error > 0) worst = std::max(worst, norms.error / norms.exact);
    }
    return worst;
  };
  return std::max(error_in(scalar_outputs), has_vector_ ? error_in(vector_outputs) : 0);
}

}  // namespace halostep::field
