#include <halostep/solvers/option/detail/stepping/step.hpp>

#include <halostep/comm/detail/grid/distributed_array.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>

#include "solvers/option/contracts.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(TrinomialStep);

Stencil random_stencil(Random& random, int axes, bool has_cross) {
  const BlackScholesTransform model(
      random_contract(random, axes, Payoff::basket_put, Exercise::european));
  Vector3 mean{};
  Matrix3 covariance{};
  for (int a = 0; a < axes; ++a) {
    mean[a] = random.real(-0.3, 0.3);
    covariance[a][a] = random.real(0.2, 0.4);
    for (int b = 0; b < a && has_cross; ++b) covariance[b][a] = random.real(-0.1, 0.1);
  }
  return {Lattice(model, model.problem().maturity, 1, 0), 0.99, mean, covariance};
}

TEST_P(TrinomialStep, TheTunedLoopsMatchThePlainSumOnAnyShape) {
  for (int seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int axes = 1 + seed % 3;
    const bool is_american = seed / 3 % 2 == 1;
    Index3 shape{1, 1, 1};
    for (int axis = 0; axis < axes; ++axis) shape[axis] = random.integer(2, axis == 0 ? 100 : 45);
    const Block block(Decomposition::of_any_size(shape, 1, Index3{1, 1, 1}), 0, {});
    const Box box = block.stored;
    std::vector<double> values(box.size());
    std::vector<double> costs(box.size());
    for (double& value : values) value = random.real(0, 1);
    for (double& cost : costs) cost = random.real(-0.3, 1.3);
    const DistributedArray<double> from(device, block);
    const DistributedArray<double> to(device, block);
    const DistributedArray<double> cost(device, block);
    upload(device, values, from.view(), box);
    upload(device, costs, cost.view(), box);

    Step step{random_stencil(random, axes, seed / 6 % 2 == 1), shape, from.view(), to.view()};
    if (is_american) step.cost = cost.view();
    take_steps(device, step, 2);
    std::vector<double> found(box.size());
    converting_reader<double>(device, from.view())(box, found);

    for (int i = 0; i < 2; ++i) {
      std::vector<double> next(box.size());
      step.from = packed_view(values.data(), box);
      for_each(Device::cpu(1), box, [&](Index3 node) {
        const std::int64_t index = step.from.offset(node);
        const double expected = step.expectation(node);
        next[index] =
            is_american ? step.stencil.pasting.next_premium(expected, costs[index]) : expected;
      });
      values = next;
    }
    for (std::size_t i = 0; i < values.size(); ++i) ASSERT_NEAR(found[i], values[i], 1e-13) << i;
  }
}

TEST(SmoothPastingRule, KeepsAParabolaWhereverItTouchesThePayoff) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const double variance = random.real(0.02, 0.5);
    const double cost = random.real(0.1, 10);
    const double cells = random.real(-2, 3);
    const auto premium = [&](double s) { return s > 0 ? cost * s * s / variance : 0; };
    const double expected =
        (1 - variance) * premium(cells) + variance / 2 * (premium(cells - 1) + premium(cells + 1));
    EXPECT_NEAR(SmoothPasting(variance).next_premium(expected, cost), premium(cells), 1e-11);
  }
}

}  // namespace
}  // namespace halostep::test
