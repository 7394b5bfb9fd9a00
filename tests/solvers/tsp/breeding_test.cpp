#include <set>

#include <halostep/solvers/tsp/detail/bound/held_karp.hpp>
#include <halostep/solvers/tsp/detail/breeding/breeder.hpp>
#include <halostep/solvers/tsp/detail/graph/graph.hpp>
#include <halostep/solvers/tsp/detail/local_search/colony_tours.hpp>
#include <halostep/solvers/tsp/detail/local_search/device_graph.hpp>
#include <halostep/solvers/tsp/detail/local_search/starting_tour.hpp>
#include <halostep/solvers/tsp/detail/plan/plan.hpp>

#include "solvers/tsp/checks.hpp"
#include "support/on_each_device.hpp"

namespace halostep::tsp {
namespace {

HALOSTEP_DEVICE_SUITE(Breeding);

/// A cycle through all nodes in which partners are adjacent, with the cost that it claims.
void expect_tour_of(const Costs& costs, const Tour& tour) {
  ASSERT_EQ(std::ssize(std::set(tour.nodes.begin(), tour.nodes.end())), costs.size);
  EXPECT_EQ(tour.cost, Tour::through(tour.nodes, costs).cost);
  int partners = 0;
  for (int last = tour.nodes.back(); const int node : tour.nodes) {
    EXPECT_TRUE(costs.partner(last) == node || costs.allows(last, node));
    partners += (costs.partner(last) == node ? 2 : 0) - (costs.partner(node) >= 0 ? 1 : 0);
    last = node;
  }
  EXPECT_EQ(partners, 0);
}

TEST_P(Breeding, ChildrenOfAnyProblemAreToursWithTheCostsAndEdgeCountsThatWereClaimed) {
  constexpr int colonies = 4;
  std::int64_t changes = 0;
  for (int seed = comm.rank(); seed < 40; seed += comm.size()) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    const Problem problem = test::random_problem(random.integer(30, 300), random);
    const Graph graph(problem, 1);
    const Costs costs = graph.costs();
    const std::vector<HalfEdge> links =
        HeldKarp(Device::cpu(1), costs, likely_edges(costs, 8, 1), 8, 1)
            .candidates(std::array{8}, 0, 1)
            .front();
    const Candidates candidates{links.data(), 8};
    const DeviceGraph on_device(device, costs, links, LocalSearch::none);
    ColonyTours tours(costs, colonies,
                      {device, on_device.costs, on_device.moves.candidates, colonies, true});
    for (std::uint32_t colony = 0; colony < colonies; ++colony)
      tours.reset(static_cast<int>(colony),
                  starting_tour(costs, candidates, 0.5, 0, RandomStream({1, colony, 0, 0}), 1));
    Breeder breeder(device, costs, candidates, links, colonies);
    const std::size_t jobs = Breeder::jobs_for(costs.size);
    const auto proposals = Buffer<ProposedMoves>::on_host(device, colonies * jobs);
    for (std::uint32_t generation = 0; generation < 6; ++generation) {
      breeder.run(on_device.costs, tours.update_device(), false, generation / 5.0,
                  RandomStream({2, 0, 0, generation}), proposals.data());
      device.synchronize();
      for (int colony = 0; colony < colonies; ++colony) {
        changes += tours.apply(colony, proposals.span().subspan(colony * jobs, jobs));
        expect_tour_of(costs, tours.current(colony));
      }
    }

    std::vector<Counter> expected(std::size_t{EdgeCounts::slots} * costs.size);
    for (int colony = 0; colony < colonies; ++colony) {
      for (int last = tours.current(colony).nodes.back();
           const int node : tours.current(colony).nodes) {
        ++EdgeCounts{candidates, expected.data()}.of(std::min(last, node), std::max(last, node));
        last = node;
      }
    }
    EXPECT_EQ(to_host(device, std::span(tours.update_device().counts.counters, expected.size())),
              expected);
  }
  EXPECT_GT(comm.sum(changes), 400);
}

// The optimum of uniform cities lies about 0.8% above the bound (Johnson et al. 1996), and a 3-opt
// tour about 3% above.
TEST_P(Breeding, TakesLocalOptimaCloseToTheBound) {
  const Result result =
      test::checked_search(MPI_COMM_WORLD, device, {test::uniform_cities(1500, 3)},
                           {.colonies = 24 / comm.size(),
                            .lock_step = true,
                            .local_search = LocalSearch::three_opt,
                            .ants = 1,
                            .iterations = 60,
                            .crossover = Crossover::edge_assembly});
  EXPECT_LT(result.gap_bound(), 0.01);
}

TEST(Plans, EdgeAssemblyIsChosenIfTheTimeAndTheOptionsSuitIt) {
  const Problem problem{test::uniform_cities(20'000, 1)};
  const Graph graph(problem, 1);
  const auto chosen = [&](const Options& options, int multiprocessors = 0) {
    return Plan::choose(options, {multiprocessors, 1}, graph.costs()).crossover;
  };
  EXPECT_EQ(chosen({}), Crossover::edge_assembly);
  EXPECT_EQ(chosen({.seconds = 0.5}, 132), Crossover::edge_assembly);
  for (const Options& options :
       {Options{.seconds = 0.5}, Options{.colonies = 2}, Options{.iterations = 10},
        Options{.method = Method::mmas}, Options{.migration = Migration::none},
        Options{.acceptance = Acceptance::restart}})
    EXPECT_EQ(chosen(options), Crossover::partition);
}

}  // namespace
}  // namespace halostep::tsp
