#include <set>

#include <halostep/solvers/tsp/detail/roads/assignment.hpp>
#include <halostep/solvers/tsp/detail/roads/cycle_cover.hpp>

#include "solvers/tsp/checks.hpp"
#include "support/on_each_device.hpp"

namespace halostep::tsp {
namespace {

HALOSTEP_DEVICE_SUITE(Roads);

TEST(Assignments, AreTheCheapestOfAllPermutationsAndHaveFeasibleDuals) {
  constexpr int count = 6;
  constexpr Cost absent = 1'000'000;
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    std::vector<Cost> costs(std::size_t{count} * count, absent);
    std::vector<Edge> edges;
    for (int i = 0; i < count * count; ++i) {
      if (random.coin())
        edges.push_back({2 * (i / count) + 1, 2 * (i % count), costs[i] = random.integer(0, 9)});
    }
    std::vector<int> order{0, 1, 2, 3, 4, 5};
    Cost cheapest = absent;
    do {
      Cost sum = 0;
      for (int i = 0; i < count; ++i) sum += costs[i * count + order[i]];
      cheapest = std::min(cheapest, sum);
    } while (std::ranges::next_permutation(order).found);

    const auto [mates, duals] = solve_assignment(edges, 2 * count);
    ASSERT_EQ(std::ranges::count(mates, -1) > 0, cheapest == absent);
    if (cheapest == absent) continue;
    Cost sum = 0;
    for (int i = 0; i < count; ++i) sum += costs[i * count + mates[2 * i + 1] / 2];
    EXPECT_EQ(sum, cheapest);
    EXPECT_EQ(std::reduce(duals.begin(), duals.end()), cheapest);
    for (const Edge& edge : edges) EXPECT_GE(edge.cost, duals[edge.a] + duals[edge.b]);
  }
}

TEST(CycleCovers, ForeseeTheCyclesThatARotationMakes) {
  test::Random random(1);
  RandomStream stream({1, 0, 0, 0});
  CycleCover cover(test::shuffled(30, random), stream);
  const auto keys = [&] {
    std::multiset<std::uint64_t> all;
    for (const CycleCover::Cycle& cycle : cover.cycles()) all.insert(cycle.key);
    return all;
  };
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<int> chain = test::shuffled(30, random);
    chain.resize(random.integer(2, 9));
    std::vector<std::uint64_t> removed;
    std::vector<std::uint64_t> made;
    cover.preview(chain, removed, made);
    std::multiset<std::uint64_t> expected = keys();
    for (const std::uint64_t key : removed) ASSERT_EQ(expected.erase(key), 1);
    expected.insert(made.begin(), made.end());
    cover.rotate(chain);
    ASSERT_EQ(keys(), expected);
  }
}

TEST_P(Roads, ASparseOneWayNetworkGetsATourNoLongerThanThePlantedOne) {
  for (int seed = comm.rank(); seed < 3; seed += comm.size()) {
    const test::RoadNetwork network = test::road_network(100, seed, seed == 0 ? 999'999 : INFINITY);
    const Result result = test::checked_search(MPI_COMM_SELF, device, network.problem,
                                               {.target = network.planted_length});
    EXPECT_LE(result.length, network.planted_length) << seed;
  }
}

TEST_P(Roads, SmallNetworksOfEveryKindTakeAMissingRoadOnlyIfTheyMust) {
  constexpr int count = 11;
  constexpr double large = 1e6;
  int impossible = 0;
  for (int seed = comm.rank(); seed < 60; seed += comm.size()) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    Problem problem{test::random_cities(Metric::matrix, count, random), random.coin()};
    if (random.coin()) problem.start = random.integer(0, count - 1);
    for (double& weight : problem.cities.weights) weight = weight > 30 ? large : weight;
    const double optimum = test::reference_optimum(problem);
    std::ranges::replace(problem.cities.weights, large, double{INFINITY});
    const Result result =
        test::search(MPI_COMM_SELF, device, problem, {.colonies = 2, .ants = 1, .iterations = 10});
    EXPECT_EQ(result.length, optimum < large ? optimum : INFINITY);
    EXPECT_LE(result.lower_bound, result.length);
    impossible += optimum < large ? 0 : 1;
  }
  impossible = comm.sum(impossible);
  EXPECT_TRUE(impossible > 5 && impossible < 55) << impossible;
}

}  // namespace
}  // namespace halostep::tsp
