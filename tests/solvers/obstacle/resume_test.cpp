#include "solvers/obstacle/problems.hpp"
#include "solvers/obstacle/reference.hpp"
#include "support/on_each_device.hpp"
#include "support/saved_state.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(Resume);

Solver solve_from(const State& state, MPI_Comm comm, const Device& device, const Problem& problem,
                  const Options& options) {
  Solver solver(comm, device, problem, options, state);
  while (!solver.finished()) solver.advance();
  return solver;
}

TEST_P(Resume, ARunPausedAtEveryChanceRepeatsTheBitsOfAnUnbrokenOne) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 100 * comm.size());
    const Index3 parts = random.process_grid(comm.size());
    Problem problem = random_problem(random, random_shape(random, parts, {20, 14, 10}));
    if (problem.steps) problem.steps = {4, problem.steps->dt, random.coin(), 2};
    if (random.coin()) problem.source = Formula("10*sin(5*t + x)");
    const Options options{
        .method = std::array{Method::jacobi, Method::red_black, Method::multigrid}[seed % 3],
        .process_grid = parts};
    const Solver whole = solve(MPI_COMM_WORLD, device, problem, options);
    const Solver pieced = solve_in_relay(comm, device, problem, options);
    EXPECT_EQ(own_solution(pieced).values, own_solution(whole).values);
    EXPECT_EQ(pieced.result().status, Status::converged);
    EXPECT_EQ(pieced.result().iterations_per_rank, whole.result().iterations_per_rank);
    EXPECT_EQ(pieced.result().residual, whole.result().residual);
    EXPECT_EQ(pieced.result().steps.size(), whole.result().steps.size());
    EXPECT_EQ(pieced.result().history.size(), whole.result().history.size());
  }
}

TEST_P(Resume, OtherRanksAndAnotherMethodFinishAStepToItsTolerance) {
  std::vector<Options> ways{{Method::jacobi}, {Method::red_black, Exchange::asynchronous}, {}};
  if (!obstacle::petsc_version().empty()) ways.push_back({Method::petsc});
  const Problem problem = ripples(13);
  for (const Options& before : ways) {
    Solver first(MPI_COMM_WORLD, device, problem, before);
    for (int i = 0; i < 2; ++i) first.advance();
    const State state = saved(comm, first.pause());
    for (const Options& after : ways) {
      const Solver second = solve_from(state, MPI_COMM_SELF, Device::cpu(1), problem, after);
      EXPECT_EQ(second.result().status, Status::converged);
      EXPECT_LE(Reference(problem).relative_residual(own_solution(second)), after.tolerance);
      EXPECT_GE(second.result().iterations, first.result().iterations);
    }
  }
}

TEST_P(Resume, AnAsynchronousRunThatIsAlwaysPausedStillConverges) {
  const Problem problem = ripples(13);
  const Solver solver =
      solve_in_relay(comm, device, problem, {Method::jacobi, Exchange::asynchronous});
  EXPECT_EQ(solver.result().status, Status::converged);
  EXPECT_LE(Reference(problem).relative_residual(whole_solution(comm, solver, problem.grid)), 1e-8);
}

TEST_P(Resume, AFinishedRunGoesOnToMoreStepsButNotToFewer) {
  Problem problem = ripples(11);
  problem.steps = {3, 0.01};
  const State state = saved(comm, solve(MPI_COMM_WORLD, device, problem).pause());
  EXPECT_TRUE(Solver(MPI_COMM_WORLD, device, problem, {}, state).finished());
  problem.steps = {5, 0.01};
  const Solver longer = solve_from(state, MPI_COMM_WORLD, device, problem, {});
  EXPECT_EQ(longer.result().status, Status::converged);
  EXPECT_EQ(longer.result().steps.size(), 5);
  EXPECT_EQ(own_solution(longer).values,
            own_solution(solve(MPI_COMM_WORLD, device, problem)).values);
  problem.steps = {2, 0.01};
  EXPECT_THROW(Solver(MPI_COMM_WORLD, device, problem, {}, state), CollectiveError);
}

TEST_P(Resume, AHigherLimitOrATighterToleranceTakesUpTheLastStep) {
  const Problem problem = ripples(11);
  for (const Options& first : {Options{.method = Method::jacobi, .max_iterations = 10},
                               Options{.method = Method::jacobi, .tolerance = 1e-3}}) {
    const State state = saved(comm, solve(MPI_COMM_WORLD, device, problem, first).pause());
    const Solver solver = solve_from(state, MPI_COMM_WORLD, device, problem, {Method::jacobi});
    EXPECT_EQ(solver.result().status, Status::converged);
    EXPECT_EQ(solver.result().steps.size(), 1U);
    EXPECT_LE(Reference(problem).relative_residual(whole_solution(comm, solver, problem.grid)),
              1e-8);
  }
}

TEST_P(Resume, TheStateOfAnotherGridIsRefused) {
  const State state = saved(comm, solve(MPI_COMM_WORLD, device, dome(9)).pause());
  EXPECT_THROW(Solver(MPI_COMM_WORLD, device, dome(11), {}, state), CollectiveError);
}

}  // namespace
}  // namespace halostep::test
