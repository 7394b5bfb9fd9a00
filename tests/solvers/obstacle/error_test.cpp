#include <numbers>

#include "solvers/obstacle/direct_solution.hpp"
#include "solvers/obstacle/problem_family.hpp"
#include "support/on_each_device.hpp"
#include "support/saved_state.hpp"

namespace halostep::test {
namespace {

constexpr std::array sweeping_methods{Method::jacobi, Method::red_black};

HALOSTEP_DEVICE_SUITE(ErrorEstimate);

/// Only the far end holds the solution 1, against the flow: the level decays like exp(-speed).
Problem inflow(double speed) {
  return {.grid = {{33, 17, 1}},
          .convection = {speed, 0, 0},
          .boundary = 1.0,
          .exact = 1.0,
          .zero_flux = {{{true, false}, {true, true}}}};
}

/// A bump on a large constant decays in a sheet whose cells are very thin.
Problem thin_sheet(double offset) {
  return {.grid = {{33, 9, 1}, {0, 0, 0}, {1, 1e-6, 0}},
          .obstacle = no_obstacle,
          .boundary = offset,
          .initial = Formula(std::to_string(offset) + " + 0.4*sin(pi*x)"),
          .exact = offset,
          .steps = obstacle::TimeSteps{40, 0.01},
          .zero_flux = {{{false, false}, {true, true}}}};
}

/// What implicit Euler leaves of a unit sine wave on [0, 1].
double decayed_sine(int nodes, const obstacle::TimeSteps& steps) {
  const double eigenvalue =
      std::pow(2 * (nodes - 1) * std::sin(std::numbers::pi / 2 / (nodes - 1)), 2);
  return std::pow(1 + steps.dt * eigenvalue, -static_cast<double>(steps.count));
}

TEST_P(ErrorEstimate, LiesBetweenHalfAndThirtyTimesTheErrorOnAFamily) {
  for (int seed = comm.rank(); seed < 216; seed += comm.size()) {
    SCOPED_TRACE(seed);
    const FamilyMember member(seed);
    const DirectSolution exact(member.problem);
    const Solver solver = solve(MPI_COMM_SELF, device, member.problem, member.options);
    const Result& result = solver.result();
    const double error = exact.error_of(own_solution(solver));
    EXPECT_GE(result.error_estimate, error / 2);
    EXPECT_LE(result.error_estimate, 30 * error + 1e-13 * exact.size());
    if (result.status == Status::converged && !result.error_is_large && exact.size() > 0) {
      EXPECT_LE(error, 0.02 * exact.size());
    }
  }
}

TEST_P(ErrorEstimate, DoesNotDependOnTheSplit) {
  for (const Method method : {Method::multigrid, Method::jacobi}) {
    const Options options{.method = method, .max_iterations = method == Method::jacobi ? 500 : 2};
    const double split =
        solve(MPI_COMM_WORLD, device, ripples(19), options).result().error_estimate;
    EXPECT_GT(split, 0);
    EXPECT_EQ(split, solve(MPI_COMM_SELF, device, ripples(19), options).result().error_estimate);
  }
}

TEST_P(ErrorEstimate, MultigridFindsALevelThatOnlyTheOutflowHolds) {
  for (const double speed : {15, 25, 60}) {
    const Result result = solve(MPI_COMM_WORLD, device, inflow(speed)).result();
    EXPECT_EQ(result.status, Status::converged);
    EXPECT_LT(error_of(result).max, 1e-6);
  }
}

TEST_P(ErrorEstimate, SweepsThatCannotFindThatLevelSaySoAtOnce) {
  for (const double speed : {15, 25, 60}) {
    const Exchange exchange = speed == 25 ? Exchange::asynchronous : Exchange::synchronous;
    const Result result =
        solve(MPI_COMM_WORLD, device, inflow(speed), {Method::red_black, exchange}).result();
    EXPECT_EQ(result.status, speed == 15 ? Status::stalled : Status::ill_conditioned);
    EXPECT_GE(result.error_estimate, error_of(result).max / 2);
    EXPECT_LE(result.error_estimate, error_of(result).max * 30);
    EXPECT_TRUE(exchange == Exchange::asynchronous || result.iterations < 10'000);
  }
}

TEST_P(ErrorEstimate, SeesALevelThatShouldRiseToTheTopOfAnObstacle) {
  // Upstream of the dome, the solution is as high as its top.
  Problem problem = inflow(60);
  problem.boundary = 0.0;
  problem.obstacle = Formula("0.3 - 4*(x - 0.5)^2 - 4*(y - 0.5)^2");
  for (const Method method : {Method::multigrid, Method::jacobi}) {
    const Solver solver = solve(MPI_COMM_WORLD, device, problem, {method});
    const double error = 0.3 - whole_solution(comm, solver, problem.grid)[{0, 8, 0}];
    EXPECT_GE(solver.result().error_estimate, std::abs(error) / 2);
    EXPECT_TRUE(solver.result().status != Status::converged || std::abs(error) < 0.003);
  }
}

TEST_P(ErrorEstimate, ObstaclesInTheFlowDoNotHideAWrongLevel) {
  for (int seed = comm.rank(); seed < 24; seed += comm.size()) {
    SCOPED_TRACE(seed);
    const Problem problem = obstacles_in_a_flow(seed);
    const Options options{.method = seed % 3 == 0 ? Method::red_black : Method::multigrid,
                          .max_iterations = seed % 3 == 0 ? 20'000 : 60};
    const Solver solver = solve(MPI_COMM_SELF, device, problem, options);
    const DirectSolution exact(problem);
    const double error = exact.error_of(own_solution(solver));
    EXPECT_GE(solver.result().error_estimate, error / 2);
    EXPECT_TRUE(solver.result().status != Status::converged || error <= 0.02 * exact.size());
  }
}

TEST_P(ErrorEstimate, JudgesTheLevelUpstreamOnALongLine) {
  struct Case {
    double speed;
    const char *lower, *upper, *source;
    double initial, level;
    Status status;
  };
  // The level is the top of the highest bump, or the floor if a sink pulls on it.
  for (const auto& [speed, lower, upper, source, initial, level, status] :
       {Case{60, "max(0.5 - 30*x^2, 0.9 - 30*(x - 0.625)^2)", "9", "0", 0, 0.9,
             Status::ill_conditioned},
        Case{100, "0.9 - 30*(x - 0.625)^2", "0.3 + 100*(x - 0.87)^2", "0", 0, 0.9,
             Status::ill_conditioned},
        Case{60, "0", "9", "-2000*max(x - 0.7, 0)", 1, 0, Status::ill_conditioned},
        Case{1e4, "0.5 - 4*x^2", "9", "0", 0, 0.5, Status::converged}}) {
    SCOPED_TRACE(lower);
    Problem problem{.grid = {{257, 1, 1}},
                    .convection = {speed, 0, 0},
                    .obstacle = Formula(lower),
                    .source = Formula(source),
                    .initial = initial,
                    .zero_flux = {{{true, false}}}};
    problem.upper_obstacle = Formula(upper);
    const Solver solver = solve(MPI_COMM_SELF, device, problem, {Method::red_black});
    EXPECT_EQ(solver.result().status, status);
    EXPECT_GE(solver.result().error_estimate, std::abs(own_solution(solver).values[0] - level) / 2);
  }
}

TEST_P(ErrorEstimate, ALevelThatNothingHoldsIsNotCalledConverged) {
  // At a cell Peclet number of exactly 2, no node depends on the one downstream.
  EXPECT_EQ(solve(MPI_COMM_WORLD, device, inflow(64)).result().status, Status::ill_conditioned);
}

TEST_P(ErrorEstimate, AcceptsRightAnswersToProblemsThatAreNearlySingular) {
  Problem thin = thin_sheet(0);
  thin.steps.reset();
  thin.grid.last[1] = 2e-8;
  thin.source = 2.0;
  thin.exact = Formula("x*(1 - x)");
  const Problem long_steps{.grid = {{17, 17, 1}},
                           .initial = Formula("1 + cos(pi*x)"),
                           .exact = 1.0,
                           .steps = obstacle::TimeSteps{3, 1e12},
                           .zero_flux = {{{true, true}, {true, true}}}};
  const Problem underflow{
      .grid = {{9, 9, 1}}, .initial = 1.0, .exact = 0.0, .steps = obstacle::TimeSteps{60, 1e5}};
  for (const Problem& problem : {thin, long_steps, underflow}) {
    const Result result = solve(MPI_COMM_WORLD, device, problem).result();
    EXPECT_EQ(result.status, Status::converged);
    EXPECT_LT(error_of(result).max, 1e-7);
  }
}

TEST_P(ErrorEstimate, ALooseToleranceKeepsItsStopAndIsFlagged) {
  const Options options{.method = Method::red_black, .tolerance = 1e-6};
  const Result result = solve(MPI_COMM_WORLD, device, inflow(25), options).result();
  EXPECT_EQ(result.status, Status::converged);
  EXPECT_TRUE(result.error_is_large);
  EXPECT_FALSE(solve(MPI_COMM_WORLD, device, dome(9), options).result().error_is_large);
}

TEST_P(ErrorEstimate, AnErrorToleranceIsMetOrRefused) {
  const Problem problem = ripples(9);
  const DirectSolution exact(problem);
  for (const Method method : {Method::multigrid, Method::jacobi, Method::red_black}) {
    Options options{.method = method, .tolerance = 0.1, .error_tolerance = 1e-11};
    const Solver solver = solve(MPI_COMM_WORLD, device, problem, options);
    EXPECT_EQ(solver.result().status, Status::converged);
    EXPECT_LE(solver.result().error_estimate, 1e-11);
    EXPECT_LE(exact.error_of(whole_solution(comm, solver, problem.grid)), 1e-11);
    options.error_tolerance = 1e-20;
    EXPECT_EQ(solve(MPI_COMM_WORLD, device, problem, options).result().status,
              Status::ill_conditioned);
  }
}

TEST_P(ErrorEstimate, ASolutionOfZeroIsReachedFromAnyGuess) {
  const Problem problem{.grid = {{17, 17, 1}}, .obstacle = no_obstacle, .initial = 1.0};
  for (const Method method : {Method::multigrid, Method::jacobi})
    EXPECT_EQ(solve(MPI_COMM_WORLD, device, problem, {method}).result().status, Status::converged);
}

TEST_P(ErrorEstimate, StepsResolveTheirChangeOnTopOfAnyConstant) {
  for (const double offset : {0.0, 300.0, 1e6}) {
    const Problem problem = thin_sheet(offset);
    const Result result = solve(MPI_COMM_WORLD, device, problem).result();
    EXPECT_EQ(result.status, Status::converged);
    EXPECT_NEAR(error_of(result).max, 0.4 * decayed_sine(33, {40, 0.01}), 1e-5);
  }
  for (const Method method : sweeping_methods) {
    EXPECT_EQ(solve(MPI_COMM_WORLD, device, thin_sheet(300), {method}).result().status,
              Status::ill_conditioned);
  }
}

TEST_P(ErrorEstimate, OfManyStepsCoversThemAllEvenAtASteadyState) {
  const obstacle::TimeSteps steps{60, 0.1};
  const Problem problem{.grid = {{17, 1, 1}},
                        .boundary = 7.0,
                        .initial = Formula("7 + sin(pi*x)"),
                        .exact = 7.0,
                        .steps = steps};
  for (const Method method : {Method::multigrid, Method::jacobi, Method::red_black}) {
    Solver solver(MPI_COMM_WORLD, device, problem, {method});
    while (!solver.finished()) {
      const std::size_t closed = solver.result().steps.size();
      solver.advance();
      if (solver.result().steps.size() == closed) continue;
      const double exact = 7 + decayed_sine(17, {std::ssize(solver.result().steps), steps.dt});
      const double middle = whole_solution(comm, solver, problem.grid)[{8, 0, 0}];
      EXPECT_LE(std::abs(middle - exact), solver.result().error_estimate);
    }
    EXPECT_EQ(solver.result().status, Status::converged);
    EXPECT_LT(solver.result().error_estimate, 1e-4);
  }
}

TEST_P(ErrorEstimate, TimeStepsShareAnErrorTolerance) {
  Problem problem = ripples(9);
  problem.steps = {5, 0.1};
  const Result result =
      solve(MPI_COMM_WORLD, device, problem, {.tolerance = 0.1, .error_tolerance = 1e-10}).result();
  EXPECT_EQ(result.status, Status::converged);
  EXPECT_LE(result.error_estimate, 1e-10);
}

TEST_P(ErrorEstimate, SurvivesAPauseAfterEveryAdvance) {
  for (const Method method : {Method::multigrid, Method::red_black}) {
    Problem problem = ripples(9);
    problem.steps = {2, 1};
    const Options options{.method = method, .tolerance = 0.1, .error_tolerance = 1e-9};
    Solver solver(MPI_COMM_WORLD, device, problem, options);
    while (!solver.finished()) {
      solver.advance();
      solver = Solver(MPI_COMM_WORLD, device, problem, options, saved(comm, solver.pause()));
    }
    const Result whole = solve(MPI_COMM_WORLD, device, problem, options).result();
    EXPECT_EQ(solver.result().iterations, whole.iterations);
    EXPECT_EQ(solver.result().error_estimate, whole.error_estimate);
  }
}

}  // namespace
}  // namespace halostep::test
