// Every method on random problems with varying coefficients, and the aggregation multigrid.

#include "solvers/obstacle/varying_cases.hpp"
#include "solvers/obstacle/varying_problems.hpp"
#include "support/on_each_device.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(Varying);

TEST_P(Varying, EveryMethodFindsTheDirectSolution) {
  const std::array<Options, 4> ways{Options{Method::multigrid},
                                    {Method::jacobi},
                                    {.method = Method::red_black, .over_relax = true},
                                    {Method::red_black, Exchange::asynchronous}};
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 100 * comm.size());
    Options options = ways[seed % 4];
    options.process_grid = random.process_grid(comm.size());
    options.tolerance = 1e-12;
    const Problem problem =
        random_varying_problem(random, random_shape(random, *options.process_grid, {5, 3, 2}),
                               seed < 8 ? Wall::none : Wall::given);
    const Solver solver = solve(MPI_COMM_WORLD, device, problem, options);
    const double error =
        distance_inside(own_solution(solver), VaryingReference(problem).solution());
    EXPECT_EQ(solver.result().status, Status::converged);
    EXPECT_LT(error, 1e-8);
    EXPECT_GE(solver.result().error_estimate + 1e-14, error / 2);
  }
}

TEST_P(Varying, ADiffusionOnTheLinksPlacesAnInterfaceBetweenTheNodes) {
  // The diffusion is 1 before 0.43 and 50 beyond, so the flux is 1. The link from 0.4 to 0.5 is
  // cut.
  for (int axis = 0; axis < 3; ++axis) {
    const auto along = [&](std::string text) {
      std::ranges::replace(text, '#', "xyz"[axis]);
      return Formula(text);
    };
    const Formula exact = along("# < 0.43 ? # : 0.43 + (# - 0.43)/50");
    Problem problem{.grid = {{11, 11, 11}},
                    .obstacle = no_obstacle,
                    .boundary = exact,
                    .exact = exact,
                    .has_link_diffusion = true};
    // A flow along the layers changes nothing, but gives each node all its own links.
    problem.convection[(axis + 1) % 3] = axis;
    problem.axis_diffusion[axis] = along("# < 0.35 ? 1 : # < 0.45 ? 1/(0.3 + 0.7/50) : 50");
    const Result result = solve(MPI_COMM_WORLD, device, problem, {.tolerance = 1e-12}).result();
    EXPECT_LT(result.error.value_or(obstacle::ErrorNorms{1, 1}).max, 1e-10);
    problem.level_set = -1.0;
    EXPECT_THROW(Solver(MPI_COMM_WORLD, device, problem), CollectiveError);
  }
}

TEST_P(Varying, PetscFindsMultigridsSolutionOfEveryKindOfProblem) {
  if (obstacle::petsc_version().empty()) GTEST_SKIP() << "this build has no PETSc";
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 100 * comm.size());
    const Index3 parts = random.process_grid(comm.size());
    Problem problem =
        random_varying_problem(random, random_shape(random, parts, {20, 14, 10}),
                               static_cast<Wall>(seed % 4), seed % 3 == 0 ? 1e6 : 100);
    if (problem.steps) problem.steps = {3, problem.steps->dt, random.coin(), 2};
    const Solver oracle =
        solve(MPI_COMM_WORLD, device, problem,
              {.method = Method::petsc, .tolerance = 1e-11, .process_grid = parts});
    const Solver ours =
        solve(MPI_COMM_WORLD, device, problem, {.tolerance = 1e-11, .process_grid = parts});
    EXPECT_EQ(oracle.result().status, Status::converged);
    EXPECT_EQ(ours.result().status, Status::converged);
    EXPECT_LT(distance_inside(own_solution(ours), own_solution(oracle)), 1e-8);
  }
}

TEST_P(Varying, SweepsGiveTheSameBitsOnAnyRanksAndAgreeWithACpu) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 100 * comm.size());
    const Index3 parts = random.process_grid(comm.size());
    const Problem problem = random_varying_problem(
        random, random_shape(random, parts, {70, 34, 12}), static_cast<Wall>(seed / 2));
    Options options{.method = seed % 2 == 0 ? Method::jacobi : Method::red_black,
                    .max_iterations = 5};
    const Field<> alone = own_solution(solve(MPI_COMM_SELF, device, problem, options));
    if (device.is_gpu()) {
      EXPECT_LT(distance_inside(
                    own_solution(solve(MPI_COMM_SELF, Device::cpu(1), problem, options)), alone),
                1e-11);
    }
    options.process_grid = parts;
    const Device other = device.is_gpu() ? device : Device::cpu(2);
    EXPECT_EQ(distance_inside(own_solution(solve(MPI_COMM_WORLD, other, problem, options)), alone),
              0);
  }
}

TEST_P(Varying, ConstantsGivenAsFieldsSolveTheSameProblem) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 100 * comm.size());
    const Options options{.tolerance = 1e-12, .process_grid = random.process_grid(comm.size())};
    Problem problem =
        random_problem(random, random_shape(random, *options.process_grid, {14, 10, 6}));
    if (seed % 2 == 0) problem.convection = {};
    const Solver constant = solve(MPI_COMM_WORLD, device, problem, options);
    problem.varying_diffusion = problem.diffusion;
    const Solver varying = solve(MPI_COMM_WORLD, device, problem, options);
    EXPECT_TRUE(varying.result().used_aggregation);
    EXPECT_LT(distance(own_solution(varying), own_solution(constant)), 1e-9);
    EXPECT_LT(distance({varying.owned(), varying.multiplier()},
                       {constant.owned(), constant.multiplier()}),
              1e-6);
    const auto ours = varying.result().integrals.value_or(obstacle::Integrals{});
    const auto theirs = constant.result().integrals.value_or(obstacle::Integrals{});
    EXPECT_NEAR(ours.u, theirs.u, 1e-8);
    EXPECT_NEAR(ours.contact_volume, theirs.contact_volume, 1e-8);
    EXPECT_NEAR(ours.contact_force, theirs.contact_force, 1e-6);
    if (seed % 2 == 0) {
      EXPECT_NEAR(ours.energy, theirs.energy, 1e-7);
    }
  }
}

TEST_P(Varying, ARunPausedAtEveryChanceRepeatsTheBitsOfAnUnbrokenOne) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 100 * comm.size());
    const Options options{.method = seed < 4 ? Method::multigrid : Method::red_black,
                          .process_grid = random.process_grid(comm.size()),
                          .integrate_each_step = true};
    Problem problem =
        random_varying_problem(random, random_shape(random, *options.process_grid, {12, 8, 4}),
                               static_cast<Wall>(seed % 4), seed < 4 ? 1e4 : 3);
    if (seed % 2 == 1) {
      problem.steps = {3, 0.05, random.coin(), 2};
      problem.source = Formula("10*sin(5*t + x)");
      if (seed == 1) problem.varying_diffusion = Formula("max(0, 1.5 + sin(3*x) - 5*t)");
    }
    const Solver whole = solve(MPI_COMM_WORLD, device, problem, options);
    const Solver pieced = solve_in_relay(comm, device, problem, options);
    EXPECT_EQ(pieced.result().status, Status::converged);
    EXPECT_EQ(distance_inside(own_solution(pieced), own_solution(whole)), 0);
    EXPECT_EQ(distance({pieced.owned(), pieced.multiplier()}, {whole.owned(), whole.multiplier()}),
              0);
    EXPECT_EQ(pieced.result().iterations, whole.result().iterations);
    EXPECT_EQ(pieced.result().steps.front().integrals.u, whole.result().steps.front().integrals.u);
  }
}

TEST_P(Varying, TheHardCasesTakeFewCycles) {
  for (const std::string name : hard_case_names) {
    for (const bool has_dome : {false, true}) {
      const Index3 shape = has_dome ? Index3{33, 33, 33} : Index3{130, 130, 1};
      const Result result =
          solve(MPI_COMM_WORLD, device, hard_case(name, shape, has_dome)).result();
      EXPECT_EQ(result.status, Status::converged) << name;
      EXPECT_LE(result.iterations, 32) << name;
    }
  }
}

TEST_P(Varying, TheEstimateIsAFewTimesTheErrorWhereverARunStops) {
  const std::array<Options, 5> ways{
      Options{},
      {.max_iterations = 2},
      {.tolerance = 1e-3},
      {.method = Method::jacobi, .max_iterations = 10},
      {.method = Method::red_black, .tolerance = 1e-4, .max_iterations = 300}};
  for (const std::string name : {"beads", "ball", "vortex"}) {
    const Problem problem = hard_case(name, {33, 33, 1}, name != "ball");
    const Field<> exact = VaryingReference(problem).solution();
    for (const Options& options : ways) {
      const Solver solver = solve(MPI_COMM_WORLD, device, problem, options);
      const double error = comm.max(distance_inside(own_solution(solver), exact));
      EXPECT_GT(solver.result().error_estimate, error / 2) << name;
      EXPECT_LT(solver.result().error_estimate, 30 * error + 1e-13) << name;
    }
  }
}

TEST_P(Varying, AFloatingBodyIsNotLeftWhereItsResidualIsTiny) {
  Problem problem{.grid = {{33, 33, 1}, {-1, -1, 0}, {1, 1, 0}},
                  .obstacle = no_obstacle,
                  .source = 1.0,
                  .varying_diffusion = Formula("r < 0.3 ? 1e9 : 1")};
  const Field<> exact = VaryingReference(problem).solution();
  // The solution of the same problem with the body held 1% too high.
  Problem lifted = problem;
  lifted.obstacle = Formula("r < 0.3 ? " + std::to_string(1.01 * exact[{16, 16, 0}]) + " : -1");
  problem.initial = VaryingReference(lifted).solution().reader();
  const Solver solver = solve(MPI_COMM_WORLD, device, problem);
  EXPECT_LT(solver.result().history.front().residual, 1e-8);
  EXPECT_EQ(solver.result().status, Status::converged);
  EXPECT_LT(distance(own_solution(solver), exact), 1e-8);
}

TEST_P(Varying, TheEstimateSeesTheSlowErrorOfAFlowOutOfAClosedFace) {
  for (const double speed : {10.0, 25.0}) {
    Problem problem{.grid = {{65, 33, 1}},
                    .convection = {speed, 0, 0},
                    .obstacle = no_obstacle,
                    .source = Formula("sin(7*y)*exp(-" + std::to_string(speed) + "*(1 - x))"),
                    .boundary = 1.0,
                    .zero_flux = {{{true, false}, {true, true}}}};
    const DirectSolution exact(problem);
    problem.varying_diffusion = 1.0;
    const Solver solver = solve(MPI_COMM_WORLD, device, problem);
    EXPECT_GT(solver.result().error_estimate,
              exact.error_of(whole_solution(comm, solver, problem.grid)) / 2);
    EXPECT_TRUE(speed > 10 || solver.result().status == Status::converged);
  }
}

TEST_P(Varying, AWeakReactionUnderConvectionConvergesAndAnUnstableOneDoesNot) {
  const Problem weak{.grid = {{33, 33, 1}},
                     .convection = {3, 0, 0},
                     .obstacle = no_obstacle,
                     .source = Formula("10*sin(5*x) - 0.97"),
                     .zero_flux = {{{true, true}, {true, true}}},
                     .varying_reaction = 0.001};
  const Solver solver = solve(MPI_COMM_WORLD, device, weak);
  EXPECT_EQ(solver.result().status, Status::converged);
  EXPECT_LT(distance(own_solution(solver), VaryingReference(weak).solution()),
            1e-3);  // of thousands

  // The lowest eigenvalue of the diffusion is 2 pi^2.
  const Problem unstable{
      .grid = weak.grid, .obstacle = no_obstacle, .source = 1.0, .varying_reaction = -25.0};
  EXPECT_EQ(solve(MPI_COMM_WORLD, device, unstable).result().status, Status::diverged);
}

TEST_P(Varying, AStalledGeometricCycleGoesOverToAggregationAndResumesThere) {
  const Problem problem{.grid = {{65, 65, 1}, {}, {1, 1, 0}},
                        .reaction = -19.7,
                        .source = Formula("(2*pi^2 - 19.7)*sin(pi*x)*sin(pi*y)")};
  const Solver whole = solve(MPI_COMM_WORLD, device, problem);
  EXPECT_EQ(whole.result().status, Status::converged);
  EXPECT_TRUE(whole.result().fell_back && whole.result().used_aggregation);
  EXPECT_LT(whole.result().iterations, 100);
  // The source is an eigenvector of the discrete operator.
  const double eigenvalue = 8 * 64 * 64 * std::pow(std::sin(std::numbers::pi / 128), 2);
  const double height = (2 * std::numbers::pi * std::numbers::pi - 19.7) / (eigenvalue - 19.7);
  EXPECT_NEAR((whole_solution(comm, whole, problem.grid)[{32, 32, 0}]), height, 1e-6);
  EXPECT_EQ(own_solution(solve_in_relay(comm, device, problem, {})).values,
            own_solution(whole).values);
}

}  // namespace
}  // namespace halostep::test
