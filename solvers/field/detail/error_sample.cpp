#include <halostep/solvers/field/detail/error_sample.hpp>

#include <random>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep::field {
namespace {

/// The sample costs a direct sum for each of its targets, however many targets the problem has.
constexpr std::int64_t max_samples = 1000;
/// The tolerance applies to this fraction of the targets. The few large values beside the sources
/// would otherwise dominate the norm, and hide an error in the far field.
constexpr double promised_fraction = 0.99;
/// A full sample holds 10 +- 3 targets from the largest percent, so dropping 10 may leave some in.
/// Dropping 30 is all but certain to leave none.
constexpr double safe_fraction = 0.97;
constexpr Range vector_outputs{0, 3};
constexpr Range scalar_outputs{scalar_output, 1};

/// Cuts the storage order into equal intervals, and draws one node from each.
std::vector<Index3> stratified_sample(Index3 shape) {
  const std::int64_t all = shape.product();
  const std::int64_t count = std::min(all, max_samples);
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

ErrorSample::ErrorSample(Communicator comm, const Device& device, const Problem& problem,
                         const Scaling& scaling, const Sources& sources, const Box& owned)
    : comm_(std::move(comm)),
      outputs_(output_count(scaling.kernel.form)),
      has_vector_(scaling.vector_unit != 0) {
  const ProfileRange range("field: reference sample");
  std::vector<Vector3> positions;
  for (const Index3 node : stratified_sample(target_shape(problem))) {
    if (owned.contains(node)) {
      my_nodes_.push_back(node);
      my_slots_.push_back(size_);
      positions.push_back(position_of(problem, node));
    }
    ++size_;
  }
  exact_ = combine_ranks(comm_.collective_try([&] {
    const Box all{{}, {static_cast<int>(positions.size()), 1, 1}};
    const Targets targets(1, scaling, positions, all);
    Evaluation direct(device, scaling.kernel, Precision::float64, sources,
                      Plan::direct(targets, sources));
    direct.advance_to(1);
    const Buffer<double> sums(device, positions.size() * outputs_);
    direct.write(targets, {0, outputs_}, 1, all, sums.span());
    return to_host(device, sums.span());
  }));
}

std::vector<double> ErrorSample::combine_ranks(std::span<const double> mine) const {
  HALOSTEP_ASSERT(mine.size() == my_slots_.size() * outputs_);
  std::vector<double> all(size_ * outputs_);
  for (std::size_t i = 0; i < my_slots_.size(); ++i)
    std::copy_n(&mine[i * outputs_], outputs_, &all[my_slots_[i] * outputs_]);
  comm_.sum_in_place(all);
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

ErrorBudget ErrorSample::budget(double relative) const {
  return {relative, relative * root_mean_squares(exact_, scalar_outputs, safe_fraction).exact,
          relative * root_mean_squares(exact_, vector_outputs, safe_fraction).exact};
}

double ErrorSample::error_of(const Evaluation& evaluation, const Targets& targets) const {
  const ProfileRange range("field: error estimate");
  const std::vector<double> values = combine_ranks(evaluation.values_at(targets, my_nodes_));
  const auto error_in = [&](Range outputs) {
    double worst = 0;
    for (const double kept : {promised_fraction, safe_fraction}) {
      const Norms norms = root_mean_squares(values, outputs, kept);
      if (norms.error > 0) worst = std::max(worst, norms.error / norms.exact);
    }
    return worst;
  };
  return std::max(error_in(scalar_outputs), has_vector_ ? error_in(vector_outputs) : 0);
}

}  // namespace halostep::field
