#include <map>

#include <halostep/solvers/tsp/detail/bound/held_karp.hpp>
#include <halostep/solvers/tsp/detail/graph/graph.hpp>

#include "solvers/tsp/checks.hpp"
#include "support/on_each_device.hpp"

namespace halostep::tsp {
namespace {

HALOSTEP_DEVICE_SUITE(LowerBounds);

/// w(pi), by Prim's algorithm on all edges.
Cost plain_one_tree_bound(const Costs& costs, const std::vector<Cost>& penalties) {
  const auto cost_of = [&](int a, int b) { return costs.leg(a, b) + penalties[a] + penalties[b]; };
  const auto key_of = [&](int a, int b) {
    if (costs.partner(a) == b) return std::pair{0, cost_of(a, b)};
    return costs.allows(a, b) ? std::pair{1, cost_of(a, b)} : std::pair{2, Cost{0}};
  };
  const int special = special_node(costs);
  std::vector<std::pair<int, Cost>> at_special;
  std::map<int, std::pair<int, Cost>> outside;
  for (int node = 0; node < costs.size; ++node) {
    if (node == special) continue;
    at_special.push_back(key_of(special, node));
    outside[node] = {outside.empty() ? 0 : 2, 0};
  }
  std::ranges::sort(at_special);
  Cost bound = at_special[0].second + at_special[1].second -
               2 * std::reduce(penalties.begin(), penalties.end());
  while (!outside.empty()) {
    const auto [nearest, key] =
        *std::ranges::min_element(outside, {}, [](const auto& entry) { return entry.second; });
    bound += key.second;
    outside.erase(nearest);
    for (auto& [node, known] : outside) known = std::min(known, key_of(nearest, node));
  }
  return bound;
}

TEST(OneTrees, AreMinimalOverAllEdgesWithoutAnyLikelyOnes) {
  for (int seed = 0; seed < 100; ++seed) {
    test::Random random(seed);
    const Problem problem = test::random_problem(random.integer(20, 150), random);
    const Graph graph(problem, 1);
    const Costs costs = graph.costs();
    const double range = std::pow(10, random.real(7, 10.5));
    std::vector<Cost> penalties(costs.size);
    for (Cost& penalty : penalties) penalty = static_cast<Cost>(random.real(-range, range));
    ForeignNeighbours neighbours(costs, 1);
    ASSERT_EQ(minimum_one_tree(costs, penalties, {}, neighbours, 1 + seed % 2).bound,
              plain_one_tree_bound(costs, penalties))
        << seed;
  }
}

TEST_P(LowerBounds, TheAscentTakesTheSameStepsOnAnyDevice) {
  Problem with_partners{test::uniform_cities(200, 4), true, 7};
  with_partners.cities.fixed_edges = {{1, 2}, {3, 4}};
  for (const Problem& problem :
       {Problem{test::clustered_cities(3000, 1)}, Problem{test::uniform_cities(700, 2), true},
        test::road_network(150, 3).problem, with_partners}) {
    const Graph graph(problem, 1);
    const std::vector<Edge> likely = likely_edges(graph.costs(), 8, 1);
    HeldKarp plain(Device::cpu(1), graph.costs(), likely, 8, 1);
    HeldKarp other(device, graph.costs(), likely, 8, 2);
    const Cost first = plain.bound();
    for (HeldKarp* ascent : {&plain, &other}) {
      ascent->run_stage(30, 0.6, 0.1, 1, [] { return false; });
      ascent->run_stage(20, 0.1, 0.02, 1, [] { return false; });
    }
    EXPECT_GT(plain.bound(), first);
    EXPECT_EQ(plain.penalties(), other.penalties());
  }
}

TEST_P(LowerBounds, AreNeverAboveTheOptimumOfSmallProblemsAndOftenProveIt) {
  int proofs = 0;
  for (int seed = comm.rank(); seed < 60; seed += comm.size()) {
    SCOPED_TRACE(seed);
    test::Random random(1000 + seed);
    const Problem problem = test::random_problem(12, random);
    const Result result = test::checked_search(MPI_COMM_SELF, device, problem,
                                               {.colonies = 1, .ants = 1, .iterations = 12});
    const double optimum = test::reference_optimum(problem);
    EXPECT_LE(result.lower_bound, optimum * (1 + 1e-11));
    if (result.ending != Ending::optimal) continue;
    EXPECT_NEAR(result.length, optimum, 1e-9 * optimum);
    EXPECT_LT(result.gap_bound(), 1e-8);
    ++proofs;
  }
  EXPECT_GE(comm.sum(proofs), 40);
}

// Two triangles joined by three paths of k free edges. The relaxation takes the paths whole and
// half of each triangle's edges, which costs 3. A tour needs an edge that costs 10.
TEST_P(LowerBounds, StopAtTheValueOfTheSubtourRelaxation) {
  constexpr int k = 5;
  constexpr int count = 3 * (k + 1);
  Problem problem{{Metric::matrix}};
  for (int i = 0; i < count * count; ++i) {
    const auto [path, step] = std::div(i / count, k + 1);
    const auto [other_path, other_step] = std::div(i % count, k + 1);
    const bool is_on_path = path == other_path && std::abs(step - other_step) <= 1;
    const bool is_in_triangle = step == other_step && step % k == 0;
    problem.cities.weights.push_back(is_on_path ? 0 : is_in_triangle ? 1 : 10);
  }
  const Result result = test::checked_search(MPI_COMM_WORLD, device, problem,
                                             {.colonies = 1, .ants = 1, .iterations = 5});
  EXPECT_EQ(result.lower_bound, 3);
  EXPECT_GE(result.length, 10);
  EXPECT_EQ(result.ending, Ending::iterations);
}

// Steps of 0.4 round to 0, so a tour that goes out and back by them has no length. That needs each
// place twice, and the search visits the cities of a place together.
TEST_P(LowerBounds, AllowForRoutesThatPartCoincidentCities) {
  Problem problem{{Metric::euc}};
  for (int city = 0; city < 120; ++city) problem.cities.points.push_back({0.4 * (city % 12), 0, 0});
  const Result result = test::checked_search(MPI_COMM_WORLD, device, problem,
                                             {.colonies = 1, .ants = 1, .iterations = 5});
  EXPECT_EQ(result.lower_bound, 0);
  EXPECT_EQ(result.ending == Ending::optimal, result.length == 0);
}

TEST_P(LowerBounds, HugeDistancesOfSeveralSizesGiveNoFalseProof) {
  for (const int sizes : {2, 3, 6}) {
    test::Random random(sizes);
    Problem problem{test::random_cities(Metric::matrix, 12, random)};
    for (int i = 1; i <= sizes; ++i) problem.cities.weights[i] = 1e13 * i;
    const Result result = test::checked_search(MPI_COMM_WORLD, device, problem,
                                               {.colonies = 1, .ants = 1, .iterations = 12});
    const double optimum = test::reference_optimum(problem);
    EXPECT_LE(result.lower_bound, optimum);
    // Up to three are taken for marks of missing roads. More leave the other distances no bits.
    EXPECT_TRUE(sizes <= 3 ? result.length == optimum : result.ending != Ending::optimal);
  }
}

TEST_P(LowerBounds, ATourThatMeetsTheBoundEndsALongSearch) {
  const Result result = test::checked_search(MPI_COMM_WORLD, device, {test::lattice(12, 0.1)},
                                             {.colonies = 1, .ants = 2, .seconds = 1000});
  EXPECT_EQ(result.ending, Ending::optimal);
  EXPECT_NEAR(result.lower_bound, 14.4, 1e-7);
}

}  // namespace
}  // namespace halostep::tsp
