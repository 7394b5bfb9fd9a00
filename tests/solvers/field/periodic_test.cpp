#include <gmock/gmock.h>

#include "solvers/field/problems.hpp"
#include "solvers/field/reference.hpp"
#include "support/ewald.hpp"
#include "support/on_each_device.hpp"

namespace halostep::test {
namespace {

using field::Method;

/// Unit charges a unit apart, `ions` along each axis.
field::Problem rock_salt(int ions) {
  const double side = ions;
  field::Problem salt{.kernel = field::Kernel::electric,
                      .constant = 1,
                      .period = {{side, side, side}},
                      .at_sources = true};
  each_node({{}, {ions, ions, ions}}, [&](Index3 ion) {
    salt.positions.push_back({1.0 * ion.x, 1.0 * ion.y, 1.0 * ion.z});
    salt.strengths.push_back((ion.x + ion.y + ion.z) % 2 == 0 ? 1 : -1);
  });
  return salt;
}

/// Charges with a net charge, which reach outside a box that is not a cube.
field::Problem charged_box(int count) {
  field::Problem problem = cloud_problem(field::Kernel::electric, Cloud::neutral, count, {});
  for (Vector3& position : problem.positions) position = 3.0 * position - Vector3{1, 1, 1};
  problem.strengths[0] = 0.1 * count;
  problem.period = {{1, 1.3, 0.8}};
  return problem;
}

HALOSTEP_DEVICE_SUITE(Periodic);

TEST_P(Periodic, RockSaltHasMadelungsConstant) {
  constexpr double madelung = 1.747564594633182;
  const field::Result cell = solve(comm.handle(), device, rock_salt(2)).result();
  EXPECT_NEAR(cell.energy / 4, -madelung, 1e-13);
  EXPECT_EQ(cell.method, Method::direct);
  EXPECT_EQ(cell.background, 0);
  EXPECT_LT(cell.relative_error_estimate, 1e-10) << "the forces vanish, which is no error";

  const field::Result fast = solve(comm.handle(), device, rock_salt(8), {Method::fast}).result();
  EXPECT_NEAR(fast.energy / 256, -madelung, 1e-6);
  EXPECT_TRUE(fast.converged);
}

TEST_P(Periodic, OneChargeInItsBackgroundHasTheEnergyOfAWignerCrystal) {
  const field::Problem one{.kernel = field::Kernel::electric,
                           .positions = {{0.3, -7, 2}},
                           .strengths = {3},
                           .constant = 1,
                           .period = {{5, 5, 5}},
                           .at_sources = true};
  for (const Method method : {Method::direct, Method::fast}) {
    const field::Result result = solve(comm.handle(), device, one, {method}).result();
    EXPECT_NEAR(result.energy, -2.837297479 * 9 / (2 * 5), 1e-8);
    EXPECT_EQ(result.background, -3);
  }
}

TEST_P(Periodic, BothMethodsMatchAnIndependentEwaldSum) {
  field::Problem problem = charged_box(500);
  const PlainEwald plain(problem.period.value_or(Vector3{}), problem.positions, problem.strengths);
  std::vector<Vector3> points(problem.positions.begin(), problem.positions.begin() + 40);
  for (std::size_t i = 0; i < points.size(); i += 2) points[i][1] += 0.37;
  using Targets = decltype(problem.targets);
  for (const Targets& targets :
       {Targets(points), Targets(Grid{{4, 3, 7}, {-1, 0, 0}, {2, 1, 1}})}) {
    problem.targets = targets;
    const field::Solver direct = solve(comm.handle(), device, problem, {Method::direct});
    const auto exact = gather_values(comm, direct.owned(), [&](Index3 node, std::size_t) {
      const PlainEwald::Value value = plain.at(target_at(problem, node));
      return FieldValue{value.scalar, value.vector};
    });
    EXPECT_LT(relative_error(computed_values(comm, problem, direct), exact, 1), 1e-11);
    for (const auto& [precision, tolerance] :
         {std::pair{Precision::float32, 1e-3}, std::pair{Precision::float64, 1e-7}}) {
      const field::Solver fast =
          solve(comm.handle(), device, problem, {Method::fast, precision, tolerance});
      EXPECT_LT(relative_error(computed_values(comm, problem, fast), exact), tolerance);
    }
  }
}

TEST_P(Periodic, ABoxThatIsRepeatedAlongAnyAxisHasTheSameField) {
  constexpr int copies = 12;
  field::Problem one = charged_box(60);
  one.targets = Grid{{3, 2, 2}, {-1, 0, 0}, {2, 1, 1}};
  const auto values_of = [&](const field::Problem& problem) {
    return computed_values(comm, problem, solve(comm.handle(), device, problem, {Method::direct}));
  };
  for (int axis = 0; axis < 3; ++axis) {
    Vector3 period = one.period.value_or(Vector3{});
    field::Problem many = one;
    for (std::size_t i = 0; i < (copies - 1) * one.positions.size(); ++i) {
      many.positions.push_back(many.positions[i]);
      many.positions.back()[axis] += period[axis];
      many.strengths.push_back(many.strengths[i]);
    }
    period[axis] *= copies;
    many.period = period;
    EXPECT_LT(relative_error(values_of(many), values_of(one), 1), 1e-11) << "axis " << axis;
  }
}

TEST_P(Periodic, ModerateSofteningAddsLittleWorkInAUniformBox) {
  constexpr int side = 20;
  field::Problem problem =
      cloud_problem(field::Kernel::gravity, Cloud::uniform, side * side * side, {});
  std::ranges::fill(problem.strengths, 1);
  problem.period = {{1, 1, 1}};
  problem.at_sources = true;
  const auto work_with = [&](double softening) {
    problem.softening = softening;
    const field::Result result =
        solve(comm.handle(), device, problem, {Method::fast, Precision::float32, 2e-4}).result();
    EXPECT_TRUE(result.converged);
    return result.pairs;
  };

  EXPECT_LT(work_with(1.0 / side / 5), 1.5 * work_with(0));
}

TEST_P(Periodic, ThePotentialOfMassesKeepsItsDigitsInSinglePrecision) {
  field::Problem problem = cloud_problem(field::Kernel::gravity, Cloud::uniform, 3000, {});
  problem.period = {{1, 1, 1}};
  problem.at_sources = true;
  const field::Result result =
      solve(comm.handle(), device, problem, {Method::fast, Precision::float32, 1e-4}).result();
  EXPECT_TRUE(result.converged);
  EXPECT_LT(result.relative_error_estimate, 1e-4);
}

TEST_P(Periodic, SofteningAppliesToEveryImage) {
  constexpr double softening = 0.1;
  const Vector3 at{0.31, 0.12, -0.2};
  field::Problem problem{.kernel = field::Kernel::electric,
                         .positions = {{0, 0, 0}},
                         .strengths = {1},
                         .targets = std::vector{at},
                         .softening = softening,
                         .constant = 1,
                         .period = {{1, 1, 1}}};
  // What softening changes falls off as 1/r^4 and is odd, so a plain sum over the images converges.
  Vector3 exact = PlainEwald({1, 1, 1}, problem.positions, problem.strengths).at(at).vector;
  each_node(Box{{}, {1, 1, 1}}.grown(30), [&](Index3 image) {
    const Vector3 d = at + Vector3{1.0 * image.x, 1.0 * image.y, 1.0 * image.z};
    exact =
        exact + (std::pow(dot(d, d) + softening * softening, -1.5) - std::pow(dot(d, d), -1.5)) * d;
  });
  const auto value_by = [&](Method method) {
    return computed_values(comm, problem, solve(comm.handle(), device, problem, {method})).front();
  };
  EXPECT_LT(length(value_by(Method::direct).vector - exact), 1e-4);
  EXPECT_LT(length(value_by(Method::fast).vector - exact), 1e-4);
  EXPECT_NEAR(value_by(Method::fast).scalar, value_by(Method::direct).scalar, 1e-7);
}

TEST_P(Periodic, ASourceOnAnImageOfANodeIsLeftOutThere) {
  const field::Problem problem{.kernel = field::Kernel::electric,
                               .positions = {{0.3, 0, 0}},
                               .strengths = {1},
                               .targets = Grid{{21, 1, 1}, {0, 0, 0}, {2, 0, 0}},
                               .constant = 1,
                               .period = {{1, 1, 1}}};
  for (const Method method : {Method::direct, Method::fast}) {
    const auto values =
        computed_values(comm, problem, solve(comm.handle(), device, problem, {method}));
    for (const int node : {3, 13}) EXPECT_NEAR(values[node].scalar, -2.837297479, 1e-6);
  }
}

TEST_P(Periodic, WhatHasNoEwaldSumIsRefused) {
  const auto refusal = [&](const field::Problem& problem, const char* cause) {
    EXPECT_THAT([&] { solve(comm.handle(), device, problem); },
                testing::ThrowsMessage<CollectiveError>(testing::HasSubstr(cause)));
  };
  field::Problem problem = rock_salt(2);
  problem.period = {{2, 2, 50}};
  refusal(problem, "the limit is 20");
  problem.period = {{2, 0, 2}};
  refusal(problem, "must be positive");
  problem = rock_salt(2);
  problem.decay = 1;
  refusal(problem, "not screened");
}

}  // namespace
}  // namespace halostep::test
