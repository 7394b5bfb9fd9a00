#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/grid/sample.hpp>

#include "support/field.hpp"
#include "support/on_each_device.hpp"
#include "support/random.hpp"

namespace halostep::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Formula, GivesWhatCppGives) {
  const double x = 0.3;
  const double y = -0.4;
  const double z = 1.2;
  const double t = 2;
  const std::vector<std::pair<std::string, double>> cases{
      {"-x^2", -(x * x)},
      {"2^3^2", 512},
      {"2^-1", 0.5},
      {"1 - 2 - 3", -4},
      {"8/4/2", 1},
      {"1 + 2*3", 7},
      {"1e-3 + .5 + 2.E1", 20.501},
      {"2+-1", 1},
      {"+-x", -x},
      {"1e-400", 0},
      {"r", 1.3},
      {"SIN(Pi*X)", std::sin(std::numbers::pi * x)},
      {"cos(x) + tan(y)", std::cos(x) + std::tan(y)},
      {"asin(x) + acos(y)*atan(z)", std::asin(x) + std::acos(y) * std::atan(z)},
      {"atan2(y, x)", std::atan2(y, x)},
      {"sinh(x) - cosh(y)/tanh(z)", std::sinh(x) - std::cosh(y) / std::tanh(z)},
      {"exp(t)*log(z) + sqrt(x)", std::exp(t) * std::log(z) + std::sqrt(x)},
      {"abs(y) + floor(y)", -0.6},
      {"min(4, 2, 3) + 10*max(1, 5, 7, 6)", 72},
      {"min(x, y) + 10*max(z, t)", 19.6},
      {"(x < y) + 2*(x > y) + 4*(t <= 2) + 8*(t >= 3) + 16*(t == 2) + 32*(t != 2)", 22},
      {"1 || 0 && 0", 1},
      {"x < 0 ? 1 : y < 0 ? 2 : 3", 2},
      {"y < 0 ? 1 : sqrt(y)", 1}};
  for (const auto& [text, expected] : cases)
    EXPECT_DOUBLE_EQ(Formula(text)(x, y, z, t), expected) << text;
}

// The last value is the asymptotic series (1 - 1/(2x^2) + 3/(4x^4) - 15/(8x^6)) / sqrt(pi).
TEST(Formula, HasTheErrorFunctionAndItsComplementFarIntoTheTail) {
  EXPECT_NEAR(Formula("erf(x)")(0.5, 0, 0, 0), 0.5204998778, 1e-10);
  EXPECT_NEAR(Formula("erfc(-x)")(1, 0, 0, 0), 1.8427007929, 1e-10);
  EXPECT_NEAR(Formula("x*exp(x^2)*erfc(x)")(10, 0, 0, 0), 0.5614099, 1e-7);
}

TEST(Formula, LetsAVariableHideTheErrorFunction) {
  EXPECT_NO_THROW(Formula("2*erf + erfc(x)", {"erf"}));
  EXPECT_THROW(Formula("2*erf"), Error);
}

TEST(Formula, MinAndMaxDoNotHideANaN) {
  for (const char* text :
       {"min(sqrt(-1), 0)", "min(0, sqrt(-1))", "max(log(-1), 0)", "max(0, log(-1))"}) {
    EXPECT_TRUE(std::isnan(Formula(text)(0, 0, 0, 0))) << text;
  }
}

TEST(Formula, AMistakeIsNamedWithItsColumn) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0,5*x", "column 2 of the formula: stray comma"},
      {"x = 1", "column 3 of the formula: a single \"=\""},
      {"1 + foo(x)", "column 5 of the formula: \"foo\" is not one of the known names"},
      {"sin(x", "column 6 of the formula: expected \")\" before the end"},
      {"2x", "column 2 of the formula: expected an operator"},
      {"x**2", "write a power with ^"},
      {"0 < x < 1", "comparisons do not chain"},
      {"min(x)", "expected \",\""},
      {"1e999", "out of range"},
      {"+-1", "one sign, not two"},
      {" +-2.5e3 ", "one sign, not two"},
      {"", "expected a number"},
      {std::string(100'000, '('), "nested too deeply"},
      {std::string(100'000, '-'), "nested too deeply"}};
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { return Formula(mistake.first); },
                ThrowsMessage<Error>(HasSubstr(mistake.second)));
  }
}

TEST(Formula, RandomTextIsCompiledOrRefusedAsInput) {
  const std::vector<std::string> pieces{"x", "r", "2", "0.5", "+", "-",  "*",    "^",   "(",
                                        ")", ",", "?", ":",   "<", "&&", "sin(", "max("};
  Random random(2);
  int compiled = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text;
    for (int i = random.integer(1, 7); i > 0; --i) text += pieces[random.integer(0, 16)];
    try {
      const double value = Formula(text)(0.3, 0.2, 0.1, 0);
      const double bracketed = Formula("(" + text + ")")(0.3, 0.2, 0.1, 0);
      EXPECT_THAT(bracketed, testing::NanSensitiveDoubleEq(value)) << text;
      ++compiled;
    } catch (const Error& error) {
      EXPECT_EQ(error.cause(), Error::Cause::input);
    }
  }
  EXPECT_GT(compiled, 500);
}

HALOSTEP_DEVICE_SUITE(Sampling);

TEST_P(Sampling, AFormulaGivesItsValueAtEachNodeOfABox) {
  const Grid grid{{301, 9, 7}, {-1, 0, 2}, {2, 4, 5}};
  const Box box{{3, 1, 2}, {290, 9, 6}};
  const Sampler sampler(device, grid, Formula("x < 0.505 ? sin(y)*r : exp(-t*x) + z^3"));
  Field<> sampled(box);
  download(device, box, std::span(sampled.values),
           [&](View<double> to) { sampler.sample(0.7, box, to); });
  Field<> expected(box);
  each_node(box, [&](Index3 node) {
    const double x = -1 + 0.01 * node.x;
    const double y = 0.5 * node.y;
    const double z = 2 + 0.5 * node.z;
    expected[node] = x < 0.505 ? std::sin(y) * std::hypot(x, y, z) : std::exp(-0.7 * x) + z * z * z;
  });
  EXPECT_LT(distance(sampled, expected), 1e-13);
}

}  // namespace
}  // namespace halostep::test
