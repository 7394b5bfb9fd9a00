#include <gmock/gmock.h>

#include <halostep/core/error.hpp>

#include "solvers/tsp/checks.hpp"
#include "solvers/tsp/problems.hpp"
#include "solvers/tsp/reference.hpp"
#include "support/on_each_device.hpp"

namespace halostep::tsp {
namespace {

HALOSTEP_DEVICE_SUITE(Tours);

TEST_P(Tours, SmallProblemsOfEveryKindAreSolvedExactly) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    const Problem problem =
        test::random_problem(seed < 20 ? 1 + seed % 5 : random.integer(6, 13), random);
    const Result result = test::checked_search(MPI_COMM_WORLD, device, problem,
                                               {.colonies = 2, .ants = 1, .iterations = 12});
    const double optimum = test::reference_optimum(problem);
    ASSERT_TRUE(std::isfinite(optimum));
    EXPECT_NEAR(result.length, optimum, 1e-7 * (1 + optimum));
    EXPECT_LE(result.lower_bound, optimum * (1 + 1e-11));
  }
}

TEST_P(Tours, AnyOptionsGiveAValidTourWhoseLengthTheSearchKnew) {
  int histories_checked = 0;
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    const Problem problem =
        test::random_problem(random.integer(12, random.coin() ? 30 : 200), random);
    Options options{.method = static_cast<Method>(random.integer(1, 3)),
                    .colonies = random.integer(1, 3),
                    .migration = static_cast<Migration>(random.integer(0, 2)),
                    .lock_step = random.coin(),
                    .seed = static_cast<std::uint64_t>(seed),
                    .local_search = static_cast<LocalSearch>(random.integer(0, 3)),
                    .acceptance = static_cast<Acceptance>(random.integer(0, 3)),
                    .ants = random.integer(1, 3),
                    .iterations = 8};
    options.candidates =
        random.integer(1, options.method == Method::mmas && random.coin() ? 64 : 12);
    if (options.local_search == LocalSearch::two_opt && test::is_one_way(problem.cities))
      options.local_search = LocalSearch::three_opt;
    if (options.method != Method::mmas && options.migration == Migration::ring && seed % 3 > 0)
      options.crossover = Crossover::edge_assembly;
    const Result result = test::checked_search(MPI_COMM_WORLD, device, problem, options);
    // The history's lengths are sums of the gains of moves. Only the final merging can beat them.
    if (result.history.empty() || options.migration != Migration::none) continue;
    EXPECT_NEAR(std::ranges::min(result.history, {}, &Record::length).length, result.length,
                1e-7 * result.length);
    ++histories_checked;
  }
  EXPECT_GE(histories_checked, 20);  // a third of the searches have no migration
}

TEST_P(Tours, EachMethodFindsTheUnitStepsOfALattice) {
  for (const Options& options :
       {Options{.method = Method::ils, .colonies = 2, .ants = 1, .iterations = 30},
        Options{.colonies = 2, .acceptance = Acceptance::better, .ants = 1, .iterations = 30},
        Options{.colonies = 2, .acceptance = Acceptance::random_walk, .ants = 1, .iterations = 30},
        Options{.colonies = 2, .acceptance = Acceptance::restart, .ants = 1, .iterations = 30},
        Options{.method = Method::focused, .colonies = 2, .ants = 1, .iterations = 30},
        Options{.method = Method::mmas,
                .local_search = LocalSearch::two_opt,
                .ants = 20,
                .iterations = 60},
        Options{.method = Method::mmas,
                .local_search = LocalSearch::three_opt,
                .ants = 8,
                .iterations = 20}}) {
    EXPECT_NEAR(test::checked_search(MPI_COMM_WORLD, device, {test::lattice(10)}, options).length,
                100, 1e-9);
  }
}

TEST_P(Tours, PheromoneAloneLeadsAntsRoundAPolygon) {
  constexpr int corners = 40;
  Problem problem;
  for (int i = 0; i < corners; ++i) {
    const double angle = 2 * std::numbers::pi * i / corners;
    problem.cities.points.push_back({std::cos(angle), std::sin(angle), 0});
  }
  const double perimeter = 2 * corners * std::sin(std::numbers::pi / corners);
  const auto length = [&](double alpha) {
    const Options blind{.method = Method::mmas,
                        .candidates = 6,
                        .ants = 40,
                        .alpha = alpha,
                        .beta = 0,
                        .persistence = 0.95,
                        .iterations = 400};
    return test::checked_search(MPI_COMM_WORLD, device, problem, blind).length;
  };
  EXPECT_LT(length(1), 1.11 * perimeter);
  EXPECT_GT(length(0), 1.3 * perimeter);
}

TEST_P(Tours, ScaleAndOriginDoNotMatter) {
  for (const auto& [spacing, origin] :
       {std::pair{1e-9, 0.0}, {1e-3, 0.5}, {1.0, 1e9}, {1e12, -3e12}}) {
    const Result result =
        test::checked_search(MPI_COMM_WORLD, device, {test::lattice(8, spacing, origin)},
                             {.colonies = 2, .ants = 1, .iterations = 20});
    EXPECT_NEAR(result.length / spacing, 64, 1e-6) << spacing;
  }
}

TEST_P(Tours, CitiesOnALineOrAtOnePointAreEasy) {
  test::Random random(1);
  for (const int places : {1, 2, 30, 300}) {
    Problem problem;
    for (const int i : test::shuffled(300, random))
      problem.cities.points.push_back({3.0 * (i % places), 4.0 * (i % places), 0});
    for (const bool open : {false, true}) {
      problem.open = open;
      const Result result = test::checked_search(MPI_COMM_WORLD, device, problem,
                                                 {.colonies = 1, .ants = 2, .iterations = 20});
      EXPECT_NEAR(result.length, (open ? 5 : 10) * (places - 1), 1e-9) << places;
    }
  }
}

TEST_P(Tours, AHugeWeightForAMissingRoadCostsTheOthersNoDigits) {
  test::Random random(2);
  Problem problem{test::random_cities(Metric::matrix, 13, random)};
  for (double& weight : problem.cities.weights) weight = weight > 80 ? 1e30 : weight / 7;
  const Result result = test::checked_search(MPI_COMM_WORLD, device, problem,
                                             {.colonies = 2, .ants = 1, .iterations = 20});
  const double optimum = test::reference_optimum(problem);
  ASSERT_LT(optimum, 13 * 80.0 / 7);  // it needs no missing road, which would hide the digits
  EXPECT_NEAR(result.length, optimum, 1e-9);
}

TEST_P(Tours, CloseTwinsInAMatrixDoNotBlurTheOtherDistances) {
  Cities twins = test::lattice(6);
  for (const Vector3& point : test::lattice(6).points)
    twins.points.push_back({point[0], point[1], 1e-9});
  Problem problem{{.metric = Metric::matrix}};
  for (const Vector3& a : twins.points) {
    for (const Vector3& b : twins.points)
      problem.cities.weights.push_back(std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
  }
  EXPECT_NEAR(test::checked_search(MPI_COMM_WORLD, device, problem,
                                   {.colonies = 2, .ants = 2, .iterations = 30})
                  .length,
              36, 1e-6);
}

TEST_P(Tours, ImpossibleProblemsAreRefusedOnEveryRank) {
  const auto expect_refusal = [&](const Problem& problem, const Options& options,
                                  const char* cause) {
    EXPECT_THAT([&] { Solver(MPI_COMM_WORLD, device, problem, options); },
                testing::ThrowsMessage<CollectiveError>(testing::HasSubstr(cause)));
  };
  const auto with_edges = [](std::vector<std::array<int, 2>> edges) {
    Problem problem{test::lattice(4)};
    problem.cities.fixed_edges = std::move(edges);
    return problem;
  };
  expect_refusal({}, {}, "number of cities");
  expect_refusal({{.points = {{0, NAN, 0}}}}, {}, "city");
  expect_refusal(with_edges({{0, 1}, {0, 2}, {0, 3}}), {}, "too many meet");
  expect_refusal(with_edges({{0, 1}, {1, 2}, {2, 0}}), {}, "close a loop");
  expect_refusal({.cities = test::lattice(2), .initial_tour = {0, 1, 1, 3}}, {}, "twice");
  expect_refusal({.cities = test::lattice(2), .open = true, .start = 1, .end = 1}, {},
                 "cannot end where");
  expect_refusal({{.metric = Metric::matrix, .weights = {0, 1, 2, 0}}},
                 {.local_search = LocalSearch::two_opt}, "use 3opt");
  expect_refusal({{Metric::matrix, {}, {0, INFINITY, 2, 0}, {{0, 1}}}}, {}, "no road");
  expect_refusal({test::lattice(4)},
                 {.migration = Migration::best, .crossover = Crossover::edge_assembly}, "ring");
  expect_refusal({test::lattice(100)}, {.colonies = 4096, .ants = 1'000'000}, "needs");
}

}  // namespace
}  // namespace halostep::tsp
