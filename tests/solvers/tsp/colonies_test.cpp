#include <halostep/solvers/tsp/detail/ants/ant_system.hpp>
#include <halostep/solvers/tsp/detail/graph/greedy.hpp>

#include "solvers/tsp/checks.hpp"
#include "solvers/tsp/problems.hpp"
#include "support/on_each_device.hpp"
#include "support/saved_state.hpp"

namespace halostep::tsp {
namespace {

HALOSTEP_DEVICE_SUITE(Colonies);

const Problem& scattered() {
  static const Problem problem{test::uniform_cities(600, 1)};
  return problem;
}

/// The last length that each colony recorded. Every colony must have recorded one.
std::vector<double> final_lengths(const Result& result) {
  std::vector<double> lengths;
  for (const Record& record : result.history) {
    if (record.colony >= std::ssize(lengths)) lengths.resize(record.colony + 1);
    lengths[record.colony] = record.length;
  }
  EXPECT_FALSE(lengths.empty());
  for (const double length : lengths) EXPECT_GT(length, 0);
  return lengths;
}

/// The calls of `advance` that a search takes on all ranks, in lock-step.
int advances_needed(const Device& device, const Options& options) {
  Solver solver(MPI_COMM_WORLD, device, scattered(), options);
  int advances = 0;
  for (; !solver.finished(); ++advances) solver.advance();
  return advances;
}

TEST_P(Colonies, ARunInLockStepRepeatsAndAnotherSeedDiffers) {
  for (const Method method : {Method::mmas, Method::focused, Method::ils}) {
    Options options{
        .method = method, .colonies = 2, .lock_step = true, .ants = 2, .iterations = 12};
    const Result first = test::checked_search(MPI_COMM_WORLD, device, scattered(), options);
    const Result again = test::checked_search(MPI_COMM_WORLD, device, scattered(), options);
    EXPECT_EQ(first.tour, again.tour);
    EXPECT_EQ(first.tours_built, again.tours_built);
    options.seed = 2;
    EXPECT_NE(final_lengths(first),
              final_lengths(test::checked_search(MPI_COMM_WORLD, device, scattered(), options)));
  }
}

TEST_P(Colonies, IteratedSearchTakesTheSameStepsOnAnyDeviceAndThreads) {
  for (const Crossover crossover : {Crossover::partition, Crossover::edge_assembly}) {
    const Options options{.colonies = 5, .ants = 2, .iterations = 12, .crossover = crossover};
    const Result serial = test::checked_search(MPI_COMM_SELF, Device::cpu(1), scattered(), options);
    const Result other = test::checked_search(
        MPI_COMM_SELF, device.is_gpu() ? device : Device::cpu(3), scattered(), options);
    EXPECT_GT(serial.tours_built, 0);
    EXPECT_EQ(serial.tour, other.tour);
    EXPECT_EQ(serial.tours_built, other.tours_built);
  }
}

TEST_P(Colonies, IndependentColoniesDoNotDependOnTheirRank) {
  Options options{.colonies = 2, .migration = Migration::none, .ants = 2, .iterations = 6};
  const Result spread = test::checked_search(MPI_COMM_WORLD, device, scattered(), options);
  options.colonies = 2 * comm.size();
  const Result together = test::checked_search(MPI_COMM_SELF, device, scattered(), options);
  EXPECT_EQ(final_lengths(spread), final_lengths(together));
  EXPECT_EQ(spread.tour, together.tour);
}

// These ants learn nothing and seldom better their best, so their lengths show what migrants did.
TEST_P(Colonies, TheBestTourReachesEveryColonyUnlessTheyAreIndependent) {
  for (const Migration migration : {Migration::none, Migration::ring, Migration::best}) {
    Solver solver(MPI_COMM_WORLD, device, {test::uniform_cities(6000, 2)},
                  {.method = Method::mmas,
                   .colonies = 2,
                   .migration = migration,
                   .lock_step = true,
                   .candidates = 4,
                   .ants = 1,
                   .alpha = 0,
                   .iterations = 50});
    solver.advance();
    const double best_at_first = std::ranges::min(comm.all_gather(solver.result().length));
    while (!solver.finished()) solver.advance();
    const std::vector<double> lengths = final_lengths(solver.result());
    ASSERT_EQ(std::ssize(lengths), 2 * comm.size());
    if (migration == Migration::none) {
      EXPECT_GT(std::ranges::max(lengths), std::ranges::min(lengths));
      EXPECT_NEAR(solver.result().length, std::ranges::min(lengths), 1e-6);
    } else {
      EXPECT_LE(std::ranges::max(lengths), best_at_first);
      EXPECT_LT(solver.result().length, std::ranges::min(lengths) + 1e-6);
    }
  }
}

TEST_P(Colonies, AMigrantsEdgesGetPheromoneInTheNextIteration) {
  const Graph graph(scattered(), 1);
  const Options blind{
      .method = Method::mmas, .ants = 1, .beta = 0, .persistence = 0.8, .iterations = 1};
  const Plan plan = Plan::choose(blind, {0, 1}, graph.costs());
  AntSystem ants({device, graph, plan, {}, 0});
  for (int i = 0; i < 20; ++i) ants.iterate(1, 0);
  const Tour migrant = greedy_tour(graph.costs(), {}, 1);
  ants.merge_migrants(std::array{&migrant});
  ants.iterate(1, 0);

  const PheromoneView trails = ants.next_iteration().trails;
  std::vector<WeightedCandidate> edges(trails.row(1, 0));
  std::vector<float> levels(edges.size());
  transfer(device, trails.candidates, edges.data(), sizeof(WeightedCandidate) * edges.size());
  transfer(device, trails.pheromone, levels.data(), sizeof(float) * levels.size());
  const Tour best = ants.best(0);
  EXPECT_LE(best.cost, migrant.cost);
  ASSERT_TRUE(std::ranges::is_permutation(best.nodes, migrant.nodes));
  EXPECT_EQ(best.cost, Tour::through(best.nodes, graph.costs()).cost);
  int marked = 0;
  for (int last = best.nodes.back(); const int node : best.nodes) {
    for (auto at = trails.row(0, last); at < trails.row(0, last + 1); ++at)
      marked += edges[at].node == node && levels[at] >= 0.5F ? 1 : 0;
    last = node;
  }
  EXPECT_GT(marked, 570);  // a few of the 600 are no candidates
}

TEST_P(Colonies, ARankDoesNotWaitForASlowOne) {
  const Communicator signals(MPI_COMM_WORLD);
  Solver solver(MPI_COMM_WORLD, device, scattered(), {.colonies = 1, .ants = 1, .iterations = 20});
  // The first rank takes no step until all others have taken all of theirs.
  while (!comm.is_root() && solver.result().iterations < 20) solver.advance();
  EXPECT_EQ(signals.max(solver.result().iterations), comm.size() > 1 ? 20 : 0);
  while (!solver.finished()) solver.advance();
  EXPECT_EQ(solver.result().ending, Ending::iterations);
  test::expect_valid(scattered(), solver.result());
}

TEST_P(Colonies, OneRanksInterruptEndsAllWithTheSameTour) {
  Solver solver(MPI_COMM_WORLD, device, scattered(),
                {.colonies = 2, .ants = 2, .seconds = 1000, .is_interrupted = [&] {
                   return comm.rank() == comm.size() - 1;
                 }});
  while (!solver.finished()) solver.advance();
  EXPECT_EQ(solver.result().ending, Ending::interrupted);
  EXPECT_EQ(solver.result().tour, comm.broadcast(solver.result().tour, 0));
  test::expect_valid(scattered(), solver.result());
}

TEST_P(Colonies, ASearchInLockStepThatIsOftenPausedRepeatsAnUnbrokenOne) {
  constexpr int advances_per_attempt = 4;
  constexpr int min_pauses = 4;
  for (const Method method : {Method::mmas, Method::focused, Method::ils, Method::automatic}) {
    SCOPED_TRACE(static_cast<int>(method));
    Options options{
        .method = method, .colonies = 2, .lock_step = true, .ants = 2, .iterations = 30};
    if (method == Method::automatic) options.crossover = Crossover::edge_assembly;
    // A search can pause only between advances, and on a GPU one advance is a batch of iterations.
    int needed = 0;
    while ((needed = advances_needed(device, options)) <= min_pauses * advances_per_attempt) {
      ASSERT_LT(options.iterations, 100'000);
      options.iterations = 2 * options.iterations.value_or(0);
    }
    const Result whole = test::checked_search(MPI_COMM_WORLD, device, scattered(), options);

    int advances = 0;
    options.is_interrupted = [&] { return advances == advances_per_attempt; };
    Solver solver(MPI_COMM_WORLD, device, scattered(), options);
    int pauses = 0;
    for (;; ++pauses) {
      while (!solver.finished()) {
        ++advances;
        solver.advance();
      }
      if (solver.result().ending != Ending::interrupted) break;
      ASSERT_LT(pauses, needed);  // or else the search starts again each time
      advances = 0;
      solver =
          Solver(MPI_COMM_WORLD, device, scattered(), options, test::saved(comm, solver.pause()));
    }
    EXPECT_EQ(pauses, (needed - 1) / advances_per_attempt);
    EXPECT_EQ(solver.result().iterations, options.iterations);
    EXPECT_EQ(solver.result().tour, whole.tour);
    EXPECT_EQ(final_lengths(solver.result()), final_lengths(whole));
    EXPECT_EQ(solver.result().tours_built, whole.tours_built);
    EXPECT_EQ(solver.result().lower_bound, whole.lower_bound);
  }
}

TEST_P(Colonies, OtherColoniesAndMethodsGoOnFromTheBestTour) {
  for (const Method before : {Method::mmas, Method::ils}) {
    Solver first(MPI_COMM_WORLD, device, scattered(),
                 {.method = before, .colonies = 2, .ants = 2, .iterations = 10});
    while (!first.finished()) first.advance();
    const State state = test::saved(comm, first.pause());
    for (const Method after : {Method::mmas, Method::focused}) {
      Solver second(MPI_COMM_SELF, Device::cpu(1), scattered(),
                    {.method = after, .colonies = 3, .ants = 1, .iterations = 11}, state);
      while (!second.finished()) second.advance();
      test::expect_valid(scattered(), second.result());
      EXPECT_EQ(second.result().iterations, 11);
      EXPECT_LE(second.result().length, first.result().length);
    }
  }
}

TEST_P(Colonies, ATargetOrATimeEndsTheSearch) {
  const Result reached =
      test::checked_search(MPI_COMM_WORLD, device, {test::lattice(8)},
                           {.colonies = 1, .ants = 2, .seconds = 1000, .target = 64});
  EXPECT_EQ(reached.ending, Ending::target);
  EXPECT_EQ(reached.length, 64);
  const Result timed =
      test::checked_search(MPI_COMM_WORLD, device, scattered(),
                           {.colonies = 1, .ants = 2, .seconds = 0.05, .target = 1});
  EXPECT_EQ(timed.ending, Ending::time);
  EXPECT_GE(timed.seconds, 0.05);
}

}  // namespace
}  // namespace halostep::tsp
