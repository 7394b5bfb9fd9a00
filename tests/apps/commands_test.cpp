// The commands, called from C++ with their data in memory.

#include <csignal>
#include <filesystem>
#include <numbers>

#include <gmock/gmock.h>

#include <halostep/apps/run_command.hpp>
#include <halostep/core/detail/math/constants.hpp>

#include "apps/command_support.hpp"

namespace halostep::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

/// Fails if a command leaves a file in the working directory, prints, or handles a signal.
class InMemory : public CommandTest {
 protected:
  void SetUp() override {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
  }

  void TearDown() override {
    const std::string errors = testing::internal::GetCapturedStderr();
    EXPECT_EQ(testing::internal::GetCapturedStdout() + errors, "");
    EXPECT_TRUE(std::filesystem::is_empty("."));
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
  }

  /// All ranks' rows of a list of doubles in a result.
  [[nodiscard]] Numbers gathered_list(const Outcome& outcome, const std::string& name) const {
    for (const DistributedList& list : outcome.result.value_or(Snapshot{}).lists) {
      if (list.name != name) continue;
      Numbers mine(list.rows.count * list.components);
      if (!mine.empty()) std::get<ListReader<double>>(list.read)(0, mine);
      return comm.all_gather_list(mine);
    }
    return {};
  }
};

// On [-1, 1] with u = 0 at both ends, a string over the obstacle 1/2 - x^2 touches it for
// |x| <= a = 1 - sqrt(1/2), and follows the tangent 2 a (1 - |x|) outside.
TEST_F(InMemory, AStringOverAnObstacleArrayFollowsItsTangents) {
  constexpr int nodes = 201;
  const auto x_of = [](int node) { return -1 + 2.0 * node / (nodes - 1); };
  const GridArray obstacle =
      array_of({nodes, 1, 1}, [&](Index3 node) { return 0.5 - x_of(node.x) * x_of(node.x); });
  const Outcome outcome =
      run("obstacle", {{"obstacle", obstacle}, {"domain", "-1,1"}, {"tolerance", "1e-12"}});

  const double a = 1 - std::sqrt(0.5);
  Numbers expected(nodes);
  for (int node = 0; node < nodes; ++node) {
    const double x = std::abs(x_of(node));
    expected[node] = x <= a ? 0.5 - x * x : 2 * a * (1 - x);
  }
  EXPECT_EQ(outcome.exit_code, ExitCode::done);
  EXPECT_TRUE(outcome.summary.get<bool>("converged"));
  EXPECT_EQ(outcome.summary.get<std::string>("grid"), "201x1x1");
  // The contact ends at a node, up to h/2 from a, which moves the tangent by up to (h/2)^2.
  EXPECT_THAT(gathered(outcome, "u"), Pointwise(DoubleNear(2.5e-5), expected));
}

TEST_F(InMemory, AnArrayGivesTheBitsOfItsFormula) {
  const GridArray source =
      array_of({9, 8, 7}, [](Index3 node) { return node.x - 2.0 * node.y + 3.0 * node.z; });
  const Outcome stored = run("obstacle", {{"source", source}, {"domain", "0,8,0,7,0,6"}});
  const Outcome formula =
      run("obstacle", {{"source", "x - 2*y + 3*z"}, {"domain", "0,8,0,7,0,6"}, {"grid", "9x8x7"}});
  const Numbers u = gathered(stored, "u");
  EXPECT_GT(std::ranges::max(u), 1);
  EXPECT_EQ(u, gathered(formula, "u"));
}

TEST_F(InMemory, TwoMassesInATableGiveNewtonsPotential) {
  const ColumnTable masses{
      {{"X", Numbers{0, 4}}, {"y", Numbers{0, 0}}, {"z", Numbers{0, 0}}, {"Mass", Numbers{6, 10}}}};
  const ColumnTable targets{
      {{"x", Numbers{0, 2, 4, -1}}, {"y", Numbers{3, 0, 0, 0}}, {"z", Numbers{0, 0, 3, 0}}}};
  const Outcome outcome = run("field", {{"input", masses}, {"at", targets}});

  Numbers potential = gathered(outcome, "potential");
  for (double& value : potential) value /= -constants::gravitation;
  EXPECT_EQ(outcome.summary.get<std::string>("kernel"), "gravity");
  EXPECT_THAT(potential,
              Pointwise(DoubleNear(1e-12), Numbers{6.0 / 3 + 10.0 / 5, 6.0 / 2 + 10.0 / 2,
                                                   6.0 / 5 + 10.0 / 3, 6.0 / 1 + 10.0 / 5}));
}

TEST_F(InMemory, AColumnOfTextNamesTheSpecies) {
  const ColumnTable sources{{{"x", Numbers{1, 2}},
                             {"y", Numbers{0, 0}},
                             {"z", Numbers{0, 0}},
                             {"strength", Numbers{3, 5}},
                             {"species", Texts{"oxygen", "sugar"}}}};
  const ColumnTable origin{{{"x", Numbers{0, 0, 0}}, {"y", Numbers(3)}, {"z", Numbers(3)}}};
  const Outcome outcome =
      run("field", {{"input", sources}, {"at", origin}, {"decay", "oxygen=1,sugar=2"}});
  EXPECT_NEAR(gathered(outcome, "concentration_oxygen").at(0), 3 * std::exp(-1), 1e-12);
  EXPECT_NEAR(gathered(outcome, "concentration_sugar").at(2), 5 * std::exp(-4), 1e-12);
}

TEST_F(InMemory, CitiesOnACircleAreVisitedInItsOrder) {
  constexpr int count = 12;
  Numbers x;
  Numbers y;
  Texts names;
  for (int city = 0; city < count; ++city) {
    const int hour = 5 * city % count;
    x.push_back(std::sin(2 * std::numbers::pi * hour / count));
    y.push_back(std::cos(2 * std::numbers::pi * hour / count));
    names.push_back(fmt::format("hour, {}", hour));
  }
  const Outcome outcome = run("tsp", {{"input", ColumnTable{{{"name", names}, {"x", x}, {"y", y}}}},
                                      {"start", "hour, 1"},
                                      {"end", "hour, 0"},
                                      {"iterations", "5"}});
  const double side = 2 * std::sin(std::numbers::pi / count);
  EXPECT_NEAR(outcome.summary.get<double>("length"), (count - 1) * side, 1e-12);
  EXPECT_THAT(gathered(outcome, "tour"), ElementsAre(5, 10, 3, 8, 1, 6, 11, 4, 9, 2, 7, 0));
}

TEST_F(InMemory, TheSquareOfACyclicMatrixHasTheProductsOfItsSteps) {
  SparseRows a{3};
  if (comm.rank() == comm.size() - 1) a = {3, {0, 1, 2, 3}, {1, 2, 0}, {2, 3, 5}};
  EXPECT_THAT(gathered_list(run("spgemm", {{"input", a}}), "data"), ElementsAre(6, 15, 10));
  EXPECT_THAT(
      gathered_list(run("spgemm", {{"input", a}, {"input", a}, {"transpose_b", "true"}}), "data"),
      ElementsAre(4, 9, 25));
  a.columns = 4;
  EXPECT_THAT(error_of("spgemm", {{"input", a}}), HasSubstr("B is 3x4, but it needs 4 rows"));
}

TEST_F(InMemory, APlaneOnAMeshHasItsSlope) {
  Mesh mesh;
  if (comm.is_root())
    mesh = {{{0, 0, 1}, {2, 0, 7}, {0, 1, -3}, {2, 1, 3}}, {{0, 1, 2}, {1, 3, 2}}};
  EXPECT_THAT(gathered_list(run("gradient", {{"input", mesh}}), "gradient"),
              ElementsAre(3, -4, 3, -4));
}

TEST_F(InMemory, ABrightSquareHasFourCorners) {
  constexpr int side = 32;
  std::vector<std::uint8_t> pixels(std::size_t{side} * side);
  for (int y = 8; y < 24; ++y) std::fill_n(&pixels[y * side + 8], 16, 255);
  const Image image = image_of(pixels.data(), side, side);
  EXPECT_EQ(run("corners", {{"input", image}}).summary.get<std::int64_t>("corners"), 4);
  EXPECT_EQ(
      run("corners", {{"input", image}, {"input", image}}).summary.get<std::int64_t>("corners"), 8);
}

TEST_F(InMemory, AConfigTextGivesAModelAndYieldsToTheOptions) {
  const ConfigText model{"grid = 7\nsteps = 9\n[type cell]\nstart = r < 1.1\n"};
  const Outcome outcome = run("tissue", {{"config", model}, {"steps", "2"}});
  EXPECT_EQ(outcome.summary.get<std::int64_t>("steps"), 2);
  EXPECT_EQ(outcome.summary.get<std::int64_t>("cells"), 7);  // the middle site and its six faces
}

TEST_F(InMemory, AResultOutlivesLaterRuns) {
  const OptionValues walk{{"input", "walk"}, {"replications", "20"}, {"length", "9"}};
  const Outcome first = run("replicate", walk);
  const Numbers before = gathered(first, "values");
  EXPECT_NE(gathered(run("replicate", with(walk, {{"seed", "2"}})), "values"), before);
  EXPECT_EQ(before.size(), 20);
  EXPECT_EQ(gathered(first, "values"), before);
}

TEST_F(InMemory, OneRanksRequestStopsAllWithTheResultSoFar) {
  const Outcome outcome =
      run_command(comm, "obstacle",
                  {{"grid", "33"},
                   {"source", "1"},
                   {"method", "jacobi"},
                   {"tolerance", "1e-14"},
                   {"device", "cpu"}},
                  {.wants_stop = [&] { return comm.rank() == comm.size() - 1; }});
  EXPECT_EQ(outcome.exit_code, ExitCode::not_converged);
  EXPECT_TRUE(outcome.summary.get<bool>("interrupted"));
  EXPECT_THAT(outcome.summary.failure_reason, HasSubstr("the result so far"));
  EXPECT_EQ(gathered(outcome, "u").size(), 33 * 33 * 33);
}

TEST_F(InMemory, InfoHasASummaryAndNoResult) {
  const Outcome outcome = run("info", {});
  EXPECT_EQ(outcome.summary.get<std::int64_t>("ranks"), comm.size());
  EXPECT_THAT(outcome.summary.json(), HasSubstr(R"("placement":[{"rank":0,)"));
  EXPECT_FALSE(outcome.result);
}

TEST_F(InMemory, BadInputIsAnErrorOnEveryRank) {
  const GridArray cube = array_of({5, 5, 5}, [](Index3) { return 0; });
  const auto points = [](ColumnTable::Values mass) {
    return OptionValues{{"input", ColumnTable{{{"x", Numbers{0}},
                                               {"y", Numbers{0}},
                                               {"z", Numbers{0}},
                                               {"mass", std::move(mass)}}}}};
  };
  EXPECT_THAT(error_of("obstacles", {}), HasSubstr("did you mean obstacle?"));
  EXPECT_THAT(error_of("obstacle", {{"start_time", "soon"}}),
              HasSubstr("--start-time: \"soon\" is not a finite number"));
  EXPECT_THAT(error_of("obstacle", {{"dt", cube}}),
              HasSubstr("--dt: this option cannot be <an array in memory>"));
  EXPECT_THAT(error_of("obstacle", {{"source", cube}, {"grid", "9"}}),
              HasSubstr("--source: the array has 5x5x5 nodes, but the grid has 9x9x9"));
  EXPECT_THAT(error_of("field", {{"input", ColumnTable{}}}), HasSubstr("no rows"));
  EXPECT_THAT(error_of("field", {{"input", ColumnTable{{{"x", Numbers{0}}}}}}),
              HasSubstr("no column \"y\"; it has: x"));
  EXPECT_THAT(error_of("field", points(Numbers{1, 2})), HasSubstr("\"mass\" has 2 rows"));
  EXPECT_THAT(error_of("field", points(Numbers{NAN})), HasSubstr("\"mass\", row 0"));
  EXPECT_THAT(error_of("field", points(Texts{"1"})), HasSubstr("does not hold numbers"));
  const Numbers sums{1, 2, 3};
  const ColumnTable totals{
      {{"name", Texts{"a", "b", "Total"}}, {"x", sums}, {"y", sums}, {"z", sums}, {"mass", sums}}};
  EXPECT_THAT(error_of("field", {{"input", totals}}),
              HasSubstr("row 2: this seems to be a row of"));
}

}  // namespace
}  // namespace halostep::test
