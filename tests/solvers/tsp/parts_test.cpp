#include <set>

#include <gtest/gtest.h>

#include <halostep/solvers/tsp/detail/graph/graph.hpp>
#include <halostep/solvers/tsp/detail/graph/lengths.hpp>
#include <halostep/solvers/tsp/detail/graph/neighbours.hpp>
#include <halostep/solvers/tsp/detail/islands/crossover.hpp>
#include <halostep/solvers/tsp/detail/plan/plan.hpp>

#include "solvers/tsp/problems.hpp"
#include "solvers/tsp/reference.hpp"

namespace halostep::tsp {
namespace {

TEST(Distances, FollowTsplibsFormulas) {
  test::Random random(1);
  for (int metric = 0; metric <= static_cast<int>(Metric::xray2); ++metric) {
    const Cities cities = test::random_cities(static_cast<Metric>(metric), 60, random);
    for (int i = 0; i < 60 * 60; ++i) {
      const double expected = test::reference_distance(cities, i / 60, i % 60);
      ASSERT_NEAR(distance(cities, i / 60, i % 60), expected, 1e-11 * expected) << metric;
    }
  }
}

TEST(Distances, AHalfRoundsUp) {
  EXPECT_EQ(distance(Cities{Metric::euc, {{0, 0, 0}, {2.5, 0, 0}}}, 0, 1), 3);
}

TEST(Neighbours, AreThoseOfAFullSearch) {
  constexpr int count = 7;
  test::Random random(2);
  Problem problem;
  for (int i = 0; i < 500; ++i)
    problem.cities.points.push_back(
        {std::pow(random.real(0, 1), 8), random.real(0, 1), random.real(0, 0.1)});
  const Graph graph(problem, 2);
  const Costs costs = graph.costs();
  const std::vector<int> rows = nearest(costs, count, 2);
  for (int node = 0; node < costs.size; ++node) {
    std::vector<Cost> all(costs.size);
    for (int other = 0; other < costs.size; ++other) all[other] = costs.unpenalised(node, other);
    std::ranges::sort(all);
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(costs.unpenalised(node, rows[node * count + i]), all[i + 1]);
  }
}

std::set<std::pair<int, int>> edges_of(const std::vector<int>& nodes) {
  std::set<std::pair<int, int>> edges;
  for (std::size_t i = 0; i < nodes.size(); ++i)
    edges.insert(std::minmax(nodes[i], nodes[(i + 1) % nodes.size()]));
  return edges;
}

TEST(Plans, AGpuTakesFewRoundsForFewCitiesButStillSearchesMoreThanACpu) {
  const auto searches = [](const Plan& plan) {
    return plan.iterations.value_or(0) * plan.colonies * plan.ants;
  };
  for (const int cities : {20, 40, 90, 150, 1000}) {
    SCOPED_TRACE(cities);
    const Problem problem{test::uniform_cities(cities, cities)};
    const Graph graph(problem, 1);
    const Plan on_gpu = Plan::choose({}, {132, 1}, graph.costs());
    const Plan on_cpu = Plan::choose({}, {0, 1}, graph.costs());
    EXPECT_EQ(on_gpu.iterations < 20, cities < 100);
    EXPECT_GE(on_cpu.iterations, 20);
    Options crowded;
    crowded.colonies = 66;
    crowded.ants = 48;
    EXPECT_GE(Plan::choose(crowded, {132, 1}, graph.costs()).iterations, 20);
    EXPECT_GT(searches(on_gpu), 20 * searches(on_cpu));
  }
}

TEST(Crossover, MendsEachParentsMistakesFromTheOther) {
  Problem problem;
  for (int i = 0; i < 60; ++i)
    problem.cities.points.push_back({std::cos(i / 10.0), std::sin(i / 10.0), 0});
  const Graph graph(problem, 1);
  const auto with_mistakes = [&](std::initializer_list<int> places) {
    std::vector<int> order(60);
    std::iota(order.begin(), order.end(), 0);
    for (const int place : places) std::reverse(&order[place], &order[place + 4]);
    return graph.tour_along(order);
  };
  const Tour child =
      partition_crossover(graph.costs(), with_mistakes({3, 23, 43}), with_mistakes({13, 33}));
  EXPECT_EQ(edges_of(child.nodes), edges_of(with_mistakes({}).nodes));
}

TEST(Crossover, GivesATourOfTheParentsEdgesThatIsNoLonger) {
  for (int seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    const int count = random.integer(5, 80);
    const Problem problem{test::uniform_cities(count, seed)};
    const Graph graph(problem, 1);
    std::vector<int> order = test::shuffled(count, random);
    const Tour one = graph.tour_along(order);
    for (int flips = random.integer(0, 20); flips > 0; --flips) {
      const int first = random.integer(0, count - 1);
      std::reverse(order.begin() + first,
                   order.begin() + random.integer(first, std::min(count, first + 12)));
    }
    const Tour other = graph.tour_along(order);
    const Tour child = partition_crossover(graph.costs(), one, other);
    ASSERT_TRUE(std::ranges::is_permutation(child.nodes, one.nodes));
    ASSERT_EQ(child.cost, Tour::through(child.nodes, graph.costs()).cost);
    ASSERT_LE(child.cost, std::min(one.cost, other.cost));
    auto inherited = edges_of(one.nodes);
    inherited.merge(edges_of(other.nodes));
    ASSERT_TRUE(std::ranges::includes(inherited, edges_of(child.nodes)));
  }
}

}  // namespace
}  // namespace halostep::tsp
