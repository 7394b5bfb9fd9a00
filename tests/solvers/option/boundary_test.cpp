#include "solvers/option/closed_forms.hpp"
#include "solvers/option/contracts.hpp"

namespace halostep::test {
namespace {

std::vector<BoundaryPoint> boundary_of(const Problem& problem) {
  return price(Device::cpu(1), problem).exercise_boundary;
}

// At the boundary, the payoff equals the European price plus the gain from exercise at all later
// times (Kim 1990).
TEST(ExerciseBoundary, APutsSatisfiesTheIntegralEquation) {
  const Problem put{{{36, 0.2}}, {}, 0.06, Payoff::put, 40, 1};
  const std::vector<BoundaryPoint> points = boundary_of(put);
  ASSERT_GT(points.size(), 100);
  EXPECT_EQ(points.front().time, 0);
  EXPECT_GT(points.back().time, 0.999);
  EXPECT_TRUE(std::ranges::is_sorted(points, {}, &BoundaryPoint::time));
  EXPECT_TRUE(std::ranges::is_sorted(points, {}, &BoundaryPoint::below));
  EXPECT_TRUE(
      std::ranges::all_of(points, [](const auto& point) { return std::isnan(point.above); }));
  const auto at = [&](double time) {
    const auto next = std::ranges::lower_bound(points.begin() + 1, points.end() - 1, time, {},
                                               &BoundaryPoint::time);
    const auto last = std::prev(next);
    return std::lerp(last->below, next->below, (time - last->time) / (next->time - last->time));
  };
  for (const double time : {0.0, 0.5, 0.9}) {
    const double spot = at(time);
    const auto gain = [&](double root) {  // of the time from now, which removes a singularity
      const double wait = root * root;
      const Forward asset(spot * std::exp(put.rate * wait), 0.2 * root);
      return 2 * root * put.rate * 40 * std::exp(-put.rate * wait) *
             normal_below(-asset.d2(at(time + wait)));
    };
    // A boundary that were 0.01 off would leave over ten times this.
    EXPECT_NEAR(european_price(put, spot, 1 - time) + integral_of(gain, 1e-6, std::sqrt(1 - time)),
                40 - spot, 5e-5)
        << time;
  }
}

TEST(ExerciseBoundary, ABermudansLastIsWhereThePayoffMeetsTheEuropeanPrice) {
  const Problem call{{{100, 0.3, 0.08}}, {},          0.02, Payoff::call, 100, 1,
                     Exercise::bermudan, {0.25, 0.75}};
  const std::vector<BoundaryPoint> points = boundary_of(call);
  ASSERT_EQ(points.size(), 3);
  EXPECT_EQ(points[1].time, 0.75);
  EXPECT_NEAR(european_price(call, points[1].above, 0.25), points[1].above - 100, 2e-3);
  EXPECT_GT(points[0].above, points[1].above);
  EXPECT_NEAR(points[2].above, 100, 0.01);
}

TEST(ExerciseBoundary, ACallWithoutAYieldIsExercisedOnlyBeforeItsDividendAndAtMaturity) {
  Problem call{{{100, 0.25}}, {}, 0.05, Payoff::call, 100, 1};
  call.cash_dividends = {{0.6, 6}};
  std::vector<BoundaryPoint> points = boundary_of(call);
  std::erase_if(points, [](const auto& point) { return std::isnan(point.above); });
  ASSERT_EQ(points.size(), 2);
  EXPECT_EQ(points[0].time, 0.6);
  EXPECT_NEAR(european_price(call, points[0].above - 6, 0.4), points[0].above - 100, 2e-3);
}

TEST(ExerciseBoundary, WithoutARateAPutHasNoneBeforeMaturity) {
  for (const double volatility : {0.05, 0.2, 1.0}) {
    for (const Exercise exercise : {Exercise::american, Exercise::bermudan}) {
      Problem put{{{100, volatility}}, {}, 0, Payoff::put, 100, 1, exercise};
      if (exercise == Exercise::bermudan) put.dates = {0.25, 0.5, 0.9};
      for (const auto [time, below, above] : boundary_of(put))
        EXPECT_TRUE(time == 1 || (std::isnan(below) && std::isnan(above)))
            << volatility << ' ' << time;
    }
  }
}

TEST(ExerciseBoundary, AStraddleHasTwoAndAEuropeanOptionNone) {
  Problem straddle{{{100, 0.2, 0.06}}, {}, 0.06, Payoff::put, 100, 1};
  straddle.payoff_formula = "abs(s1 - k)";
  const BoundaryPoint today = boundary_of(straddle).front();
  EXPECT_LT(today.below, 80);
  // With the yield equal to the rate, the two sides mirror each other in the logarithm.
  EXPECT_NEAR(std::sqrt(today.below * today.above), 100, 0.02);
  straddle.exercise = Exercise::european;
  EXPECT_TRUE(boundary_of(straddle).empty());
}

}  // namespace
}  // namespace halostep::test
