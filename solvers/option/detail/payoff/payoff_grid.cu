#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/core/detail/parallel/widest_simd.hpp>
#include <halostep/solvers/option/detail/payoff/hat_rule.hpp>
#include <halostep/solvers/option/detail/payoff/payoff_grid.hpp>

namespace halostep::option {
namespace {

/// A CPU evaluates the formula for this many nodes or points at a time, and a GPU's thread for one.
constexpr int cpu_lanes = 64;
#ifdef __CUDA_ARCH__
constexpr int lanes = 1;
#else
constexpr int lanes = cpu_lanes;
#endif

/// The assets' prices at the stored nodes.
struct NodePrices {
  Vector3 middle;
  std::array<const Vector3*, 3> growth;
  Index3 first;

  [[nodiscard]] HALOSTEP_HOST_DEVICE Vector3 at(Index3 node) const {
    const Index3 index = node - first;
    Vector3 prices;
    for (int i = 0; i < 3; ++i)
      prices[i] = middle[i] * growth[2][index.z][i] * growth[1][index.y][i] * growth[0][index.x][i];
    return prices;
  }
};

/// For the run of `lanes` nodes that has the index `run.x` in its row.
struct SampleRun {
  std::span<const Instruction> program;
  NodePrices prices;
  int end;
  View<double> values;
  View<std::uint32_t> labels;

  HALOSTEP_HOST_DEVICE void operator()(Index3 run) const {
    const Index3 first{prices.first.x + run.x * lanes, run.y, run.z};
    with_widest_simd_on_cpu([&] { sample(first); });
  }

  HALOSTEP_HOST_DEVICE void sample(Index3 first) const {
    PayoffBatch<lanes> batch;
    batch.count = lanes > 1 && end - first.x < lanes ? end - first.x : lanes;
    for (int i = 0; i < batch.count; ++i) {
      const Vector3 at_node = prices.at({first.x + i, first.y, first.z});
      for (int asset = 0; asset < 3; ++asset) batch.prices[asset][i] = at_node[asset];
    }
    batch.evaluate<true>(program);
    for (int i = 0; i < batch.count; ++i) {
      values[{first.x + i, first.y, first.z}] = batch.payoffs[i];
      labels[{first.x + i, first.y, first.z}] = batch.branches[i];
    }
  }
};

struct Choose {
  View<const double> held;
  View<const double> payoffs;
  View<std::uint32_t> labels;
  View<double> best;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    // Out of the money there is no choice, even if the value has been rounded to below 0.
    const bool takes = payoffs[node] > 0 && payoffs[node] > held[node];
    best[node] = takes ? payoffs[node] : held[node];
    labels[node] = 2 * labels[node] + (takes ? 1 : 0);
  }
};

/// The Taylor polynomial of second degree at a node, from central differences, in cells.
struct Quadratic {
  double value;
  Vector3 slopes{};
  Matrix3 terms{};  ///< the coefficient of x_a x_b, for b <= a

  HALOSTEP_HOST_DEVICE Quadratic(View<const double> of, Index3 node, int axes) : value(of[node]) {
    const double* u = &of[node];
    const std::array<std::int64_t, 3> strides{1, of.row, of.plane};
    for (int a = 0; a < axes; ++a) {
      const std::int64_t i = strides[a];
      slopes[a] = (u[i] - u[-i]) / 2;
      terms[a][a] = (u[i] + u[-i]) / 2 - value;
      for (int b = 0; b < a; ++b) {
        const std::int64_t j = strides[b];
        terms[a][b] = (u[i + j] + u[-i - j] - u[i - j] - u[j - i]) / 4;
      }
    }
  }

  HALOSTEP_HOST_DEVICE double operator()(const Vector3& x) const {
    return value + x[0] * (slopes[0] + terms[0][0] * x[0]) +
           x[1] * (slopes[1] + terms[1][0] * x[0] + terms[1][1] * x[1]) +
           x[2] * (slopes[2] + terms[2][0] * x[0] + terms[2][1] * x[1] + terms[2][2] * x[2]);
  }
};

/// The mean of max(held, payoff) over the hat rule. The payoff is evaluated at each point, and the
/// held value, which is smooth, is interpolated.
struct AverageWhereRough {
  std::span<const Instruction> program;
  NodePrices prices;
  std::span<const Vector3> points;
  const Vector3* point_growth;
  int axes;
  View<const std::uint32_t> labels;
  View<const double> held;
  View<double> average;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    if (straddles(labels, node, axes))
      with_widest_simd_on_cpu([&] { average[node] = mean_around(node); });
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double mean_around(Index3 node) const {
    const Quadratic held_at(held, node, axes);
    const Vector3 at_node = prices.at(node);
    const auto size = static_cast<int>(points.size());
    PayoffBatch<lanes> batch;
    std::array<double, lanes> sums{};
    for (int first = 0; first < size; first += lanes) {
      batch.count = lanes > 1 && size - first < lanes ? size - first : lanes;
      for (int i = 0; i < batch.count; ++i) {
        for (int asset = 0; asset < 3; ++asset)
          batch.prices[asset][i] = at_node[asset] * point_growth[first + i][asset];
      }
      batch.evaluate<false>(program);
      for (int i = 0; i < batch.count; ++i) {
        const double payoff = batch.payoffs[i];
        const double holding = held_at(points[first + i]);
        sums[i] += payoff == 0 || payoff < holding ? holding : payoff;
      }
    }
    double sum = 0;
    for (const double part : sums) sum += part;
    return sum / size;
  }
};

}  // namespace

PayoffGrid::PayoffGrid(const Device& device, const PayoffProgram& program, const Lattice& lattice,
                       const Block& block)
    : device_(device),
      lattice_(lattice),
      may_jump_(program.may_jump),
      stored_(block.stored),
      program_(device, program.instructions),
      values_(device, block),
      labels_(device, block) {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Vector3> growth(std::max(stored_.shape()[axis], 0));
    Vector3 cells{};
    for (int i = 0; i < std::ssize(growth); ++i) {
      cells[axis] = stored_.lower[axis] + i - lattice.middle()[axis];
      growth[i] = lattice.growth(cells);
    }
    growth_[axis] = Buffer<Vector3>(device, growth);
  }
}

void PayoffGrid::prepare_hat_rule() {
  const std::vector<Vector3> points = hat_rule(lattice_.axes, may_jump_);
  std::vector<Vector3> growth(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) growth[i] = lattice_.growth(points[i]);
  points_ = Buffer<Vector3>(device_, points);
  point_growth_ = Buffer<Vector3>(device_, growth);
}

void PayoffGrid::sample(const Vector3& middle_prices) {
  middle_prices_ = middle_prices;
  Box runs = stored_;
  runs.lower.x = 0;
  runs.upper.x = divide_up(stored_.shape().x, device_.is_gpu() ? 1 : cpu_lanes);
  const NodePrices prices{
      middle_prices_, {growth_[0].data(), growth_[1].data(), growth_[2].data()}, stored_.lower};
  for_each(device_, runs,
           SampleRun{program_.span(), prices, stored_.upper.x, values_.view(), labels_.view()});
}

void PayoffGrid::choose(View<const double> held, View<double> best) {
  for_each(device_, stored_, Choose{held, values_.view(), labels_.view(), best});
}

void PayoffGrid::average_where_rough(View<const double> held, View<double> average) {
  if (points_.span().empty()) prepare_hat_rule();
  const NodePrices prices{
      middle_prices_, {growth_[0].data(), growth_[1].data(), growth_[2].data()}, stored_.lower};
  for_each(device_, inner_nodes(stored_, lattice_.axes),
           AverageWhereRough{program_.span(), prices, points_.span(), point_growth_.data(),
                             lattice_.axes, labels_.view(), held, average});
}

}  // namespace halostep::option
