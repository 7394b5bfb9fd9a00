#include <halostep/solvers/option/detail/payoff/hat_rule.hpp>

#include <cmath>

namespace halostep::option {
namespace {

/// Point k is k * generator / size, modulo 1. The size is odd, which makes the rule symmetric.
struct LatticeRule {
  int size;
  std::array<int, 3> generator;
};

/// For one, two and three axes. The second are Fibonacci lattices. The third are those of Korobov's
/// form (1, a, a^2) with the least worst-case error P2.
constexpr std::array<LatticeRule, 3> rules_for_kinks{
    {{255, {1}}, {89, {1, 55}}, {61, {1, 21, 14}}}};
constexpr std::array<LatticeRule, 3> rules_for_jumps{
    {{4095, {1}}, {987, {1, 610}}, {1021, {1, 94, 668}}}};

const LatticeRule& rule_for(int axes, bool has_jumps) {
  return (has_jumps ? rules_for_jumps : rules_for_kinks)[axes - 1];
}

/// Gives the points exactly the hat's covariance, by the Gram-Schmidt process.
void match_covariance(std::vector<Vector3>& points, int axes) {
  const auto mean_product = [&](int a, int b) {
    double sum = 0;
    for (const Vector3& point : points) sum += point[a] * point[b];
    return sum / static_cast<double>(points.size());
  };
  for (int axis = 0; axis < axes; ++axis) {
    for (int earlier = 0; earlier < axis; ++earlier) {
      const double slope = mean_product(axis, earlier) / hat_variance;
      for (Vector3& point : points) point[axis] -= slope * point[earlier];
    }
    const double scale = std::sqrt(hat_variance / mean_product(axis, axis));
    for (Vector3& point : points) point[axis] *= scale;
  }
}

}  // namespace

int hat_rule_size(int axes, bool has_jumps) { return rule_for(axes, has_jumps).size; }

std::vector<Vector3> hat_rule(int axes, bool has_jumps) {
  const auto [size, generator] = rule_for(axes, has_jumps);
  std::vector<Vector3> points(size);
  for (int k = 0; k < size; ++k) {
    for (int axis = 0; axis < axes; ++axis) {
      // From (-1, 1) through the inverse of the hat's distribution function.
      const int stratum = (k * generator[axis] + size / 2) % size - size / 2;
      const double uniform = 2.0 * stratum / size;
      points[k][axis] = std::copysign(1 - std::sqrt(1 - std::abs(uniform)), uniform);
    }
  }
  match_covariance(points, axes);
  return points;
}

}  // namespace halostep::option
