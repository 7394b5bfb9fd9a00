// Curved domains, flux conditions and closed regions, against closed forms.

#include <numbers>

#include <gmock/gmock.h>

#include <halostep/solvers/obstacle/detail/domain/cut_cells.hpp>

#include "solvers/obstacle/varying_problems.hpp"
#include "support/on_each_device.hpp"

namespace halostep::test {
namespace {

using obstacle::Integrals;
using obstacle::Solvability;

HALOSTEP_DEVICE_SUITE(Domains);

Grid square_grid(int nodes) { return {{nodes, nodes, 1}, {-1, -1, 0}, {1, 1, 0}}; }
Integrals integrals_of(const Solver& solver) {
  return solver.result().integrals.value_or(Integrals{});
}

TEST(CutCells, TheShareBelowAPlaneIsThatOfItsSampledPoints) {
  constexpr int count = 200;
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::array<double, 3> rises{random.real(-1, 1), random.real(-1, 1), random.real(0.1, 1)};
    if (trial % 4 >= 2) rises[0] *= trial % 2 * 1e-12;
    if (trial % 8 == 7) rises[1] = 0;
    const double value = random.real(-1, 1);
    // The share of each column along z is exact.
    double sum = 0;
    each_node({{}, {count, count, 1}}, [&](Index3 n) {
      const double middle =
          value + rises[0] * ((n.x + 0.5) / count - 0.5) + rises[1] * ((n.y + 0.5) / count - 0.5);
      sum += std::clamp(0.5 - middle / rises[2], 0.0, 1.0);
    });
    EXPECT_NEAR(obstacle::share_below(value, rises), sum / count / count, 1e-4) << trial;
  }
}

/// With k = 1 + r^2 and f = -3, u leaves the obstacle 0 at r = 0.6.
TEST_P(Domains, ABallHasErrorsOfSecondOrderUnderEveryCondition) {
  const std::string radial = "(log(1 + s^2)/2 + 0.216*(1/s + atan(s)))";
  const auto at = [&](const std::string& radius) {
    std::string text;
    for (const char letter : radial) text += letter == 's' ? radius : std::string(1, letter);
    return text;
  };
  const Formula exact(at("max(r, 0.6)") + " - " + at("0.6"));
  const double value = exact(0.9, 0, 0, 0);
  const double flux = 0.9 - 0.216 / 0.81;
  const std::array<std::optional<FluxCondition>, 3> walls{std::nullopt, FluxCondition{flux},
                                                          FluxCondition{flux + value, 1.0}};
  const double volume = 4 * std::numbers::pi / 3 * std::pow(0.9, 3);
  for (const auto& wall : walls) {
    std::vector<double> errors;
    for (const int nodes : {17, 33, 65}) {
      const Problem problem{.grid = dome(nodes).grid,
                            .source = -3.0,
                            .boundary = value,
                            .exact = exact,
                            .varying_diffusion = Formula("1 + r^2"),
                            .level_set = Formula("r - 0.9"),
                            .wall_flux = wall};
      const Solver solver = solve(MPI_COMM_WORLD, device, problem);
      errors.push_back(error_of(solver.result()).l2 / std::sqrt(volume));
      // The obstacle carries the load within r = 0.6.
      EXPECT_NEAR(integrals_of(solver).contact_force, 4 * std::numbers::pi * 0.216,
                  30.0 / nodes / nodes);
    }
    EXPECT_GT(errors[0] / errors[2], 12);
    EXPECT_LT(errors[2], wall ? 8e-5 : 4e-5);
  }
}

TEST_P(Domains, LayersThatMeetBetweenNodesHaveOnlyTheErrorOfTheFreeBoundary) {
  const Formula exact("max(0, x + 0.6)^2 - (1 - 1e-6)*(min(max(x + 0.6, 0.6), 1)^2 - 0.36)");
  for (const auto& [nodes, error] : {std::pair{16, 4.44e-3}, {46, 4.94e-4}, {136, 5.49e-5}}) {
    const Problem problem{.grid = {{nodes, 1, 1}, {-1, 0, 0}, {1, 0, 0}},
                          .source = -2.0,
                          .boundary = exact,
                          .exact = exact,
                          .varying_diffusion = Formula("x > 0 && x < 0.4 ? 1e6 : 1")};
    EXPECT_NEAR(error_of(solve(MPI_COMM_WORLD, device, problem).result()).max, error,
                0.003 * error);
  }
}

TEST_P(Domains, ALinearSolutionIsExactWhereverAFlatWallLies) {
  // Through nodes, just beside them, on the faces of the cells, and in between.
  for (const std::string place :
       {"0.5", "0.5 + 1e-13", "0.5 - 1e-13", "0.5625", "0.5625 + 1e-8", "0.53", "0.6"}) {
    Problem problem{.grid = square_grid(17),
                    .obstacle = no_obstacle,
                    .boundary = Formula("2 + x"),
                    .exact = Formula("2 + x"),
                    .zero_flux = {{{}, {true, true}}},
                    .level_set = Formula("x - (" + place + ")")};
    const Options options{.tolerance = 1e-13};
    EXPECT_LT(error_of(solve(MPI_COMM_WORLD, device, problem, options).result()).max, 1e-11)
        << place;
    problem.wall_flux = FluxCondition{Formula("1 + 3*(2 + x)"), 3.0};
    EXPECT_LT(error_of(solve(MPI_COMM_WORLD, device, problem, options).result()).max, 1e-9)
        << place;
    problem.convection = {3, 0, 0};
    problem.source = 3.0;
    EXPECT_LT(error_of(solve(MPI_COMM_WORLD, device, problem, options).result()).max, 1e-9)
        << place;
  }
}

TEST_P(Domains, AnInsulatedDomainKeepsItsTotalAndAFluxAddsToIt) {
  Problem problem{.grid = square_grid(41),
                  .obstacle = no_obstacle,
                  .initial = Formula("exp(-9*(x - 0.3)^2)"),
                  .steps = obstacle::TimeSteps{5, 0.01, true},
                  .varying_diffusion = Formula("(1 + t)*exp(2*y)"),
                  .level_set = Formula("r - 0.83"),
                  .wall_flux = FluxCondition{}};
  const auto gain = [&] {
    const Result result =
        solve(MPI_COMM_WORLD, device, problem, {.tolerance = 1e-12, .integrate_each_step = true})
            .result();
    return result.steps.back().integrals.u - result.steps.front().integrals.u;
  };
  EXPECT_NEAR(gain(), 0, 1e-11);
  problem.wall_flux = FluxCondition{1.0};
  const double inflow = 0.04 * 2 * std::numbers::pi * 0.83;
  EXPECT_NEAR(gain(), inflow, 0.002 * inflow);

  // A staircase would be 27% longer than the circle.
  Field<> mask(problem.grid.nodes());
  each_node(mask.box,
            [&](Index3 n) { mask[n] = std::hypot(n.x - 20, n.y - 20) < 0.83 * 20 ? 1 : 0; });
  problem.level_set = mask.reader();
  EXPECT_NEAR(gain(), inflow, 0.04 * inflow);
}

TEST_P(Domains, AnInsulatedWallBesideAFaceKeepsThatFacesValuesOut) {
  for (const char* shape : {"r - 1", "r - 0.99"}) {
    const Problem problem{.grid = square_grid(33),
                          .reaction = 1,
                          .source = 1.0,
                          .exact = 1.0,
                          .level_set = Formula(shape),
                          .wall_flux = FluxCondition{}};
    EXPECT_LT(error_of(solve(MPI_COMM_WORLD, device, problem).result()).max, 1e-7) << shape;
  }
}

/// u = C + x has the energy of half its area.
TEST_P(Domains, ALargeConstantDoesNotSpoilTheEnergyAtAWallThroughNodes) {
  const Problem problem{
      .grid = square_grid(41), .boundary = Formula("1e6 + x"), .level_set = Formula("r - 0.5")};
  const Solver solver = solve(MPI_COMM_WORLD, device, problem, {.tolerance = 1e-13});
  EXPECT_NEAR(integrals_of(solver).energy, std::numbers::pi / 8, 0.01);
}

/// u = 2 - r^2 in the unit disc has f = 4, the integral 3 pi / 2, and the energy pi - 6 pi.
TEST_P(Domains, IntegralsOverADiscAreAccurate) {
  const Problem problem{.grid = {{100, 100, 1}, {-1.1, -1.13, 0}, {1.1, 1.07, 0}},
                        .source = 4.0,
                        .boundary = 1.0,
                        .level_set = Formula("r - 1")};
  const Integrals integrals = integrals_of(solve(MPI_COMM_WORLD, device, problem));
  EXPECT_NEAR(integrals.u, 1.5 * std::numbers::pi, 1e-3);
  EXPECT_NEAR(integrals.energy, -5 * std::numbers::pi, 1e-2);
  EXPECT_EQ(integrals.contact_volume, 0);
}

/// A disc of radius 0.4 on the left, one on the right, and a speck that holds no node.
Problem islands(const std::string& source) {
  return {.grid = square_grid(41),
          .obstacle = no_obstacle,
          .source = Formula(source),
          .level_set = Formula(
              "min(sqrt((abs(x) - 0.5)^2 + y^2) - 0.4, sqrt((x - 0.01)^2 + (y - 0.8)^2) - 0.005)"),
          .wall_flux = FluxCondition{}};
}

TEST_P(Domains, EachClosedRegionGetsZeroMean) {
  for (const Method method : {Method::multigrid, Method::red_black}) {
    Problem problem = islands("8*y");
    problem.initial = Formula("x");
    problem.exact = Formula("y*(0.48 - (abs(x) - 0.5)^2 - y^2)");
    const Result result =
        solve(MPI_COMM_WORLD, device, problem, {.method = method, .over_relax = true}).result();
    EXPECT_EQ(result.status, Status::converged);
    EXPECT_EQ(result.solvability, Solvability::zero_mean);
    EXPECT_LT(error_of(result).max, 3e-3);
  }
}

TEST_P(Domains, AClosedRegionWithANetSourceNeedsAnObstacleOrAReaction) {
  Problem problem = islands("x > 0 ? -1 : 0");
  const Result result = solve(MPI_COMM_WORLD, device, problem).result();
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_EQ(result.solvability, Solvability::none);
  const auto point = result.closed_region.value_or(std::array<double, 3>{});
  EXPECT_LT(std::hypot(point[0] - 0.5, point[1]), 0.45);

  // The region falls from far above onto a single peak, which then carries its whole load.
  problem.obstacle = Formula("-20*sqrt((x - 0.6)^2 + y^2)");
  problem.initial = 5.0;
  const Solver pressed = solve(MPI_COMM_WORLD, device, problem);
  EXPECT_EQ(pressed.result().status, Status::converged);
  EXPECT_NEAR(integrals_of(pressed).contact_force, std::numbers::pi * 0.16, 2e-3);

  problem = islands("x > 0 ? -1 : 0");
  problem.varying_reaction = Formula("x > 0 ? 2 : 0");
  problem.exact = Formula("x > 0 ? -0.5 : 0");
  EXPECT_LT(error_of(solve(MPI_COMM_WORLD, device, problem).result()).max, 1e-7);
}

TEST_P(Domains, ANearlyBalancedRegionFindsADistantObstacle) {
  // The load is -0.001, and a flow weights it towards x = 0.
  for (const double speed : {0.0, 1.0}) {
    const Problem problem{.grid = {{33, 33, 1}, {}, {1, 1, 0}},
                          .convection = {speed, 0, 0},
                          .obstacle = -100.0,
                          .source = Formula("x - 0.501"),
                          .zero_flux = {{{true, true}, {true, true}}},
                          .varying_diffusion = Formula("y > 0.7 ? 1e6 : 1 + x")};
    const Solver solver = solve(MPI_COMM_WORLD, device, problem);
    EXPECT_EQ(solver.result().status, Status::converged);
    EXPECT_LT(distance(own_solution(solver), VaryingReference(problem).solution()), 1e-5);
  }
}

TEST_P(Domains, AStiffRegionsImbalanceIsNotTakenForRounding) {
  const Problem problem{.grid = square_grid(17),
                        .source = 1.0,
                        .zero_flux = {{{false, true}, {true, true}}},
                        .varying_diffusion = Formula("x < 0.5 ? x < 0.2 : 1e12")};
  const Result result = solve(MPI_COMM_WORLD, device, problem, {Method::red_black}).result();
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_EQ(result.solvability, Solvability::none);
}

TEST_P(Domains, ThePoresOfARandomScanNeedNoCare) {
  Random random(3);
  Field<> mask(Box{{}, {24, 20, 12}});
  std::ranges::generate(mask.values, [&] { return random.real(0, 1) < 0.4 ? 1 : 0; });
  const Problem problem{.grid = {mask.box.shape()},
                        .source = -3.0,
                        .boundary = 1.0,
                        .level_set = mask.reader(),
                        .wall_flux = FluxCondition{}};
  Problem as_diffusion{
      .grid = problem.grid, .source = -3.0, .boundary = 1.0, .varying_diffusion = mask.reader()};
  const Solver solver = solve(MPI_COMM_WORLD, device, problem);
  EXPECT_EQ(solver.result().status, Status::converged);
  EXPECT_EQ(solver.result().solvability, Solvability::unique);
  // A tiny reaction leaves no region closed.
  as_diffusion.reaction = 1e-7;
  EXPECT_LT(distance_inside(own_solution(solver), VaryingReference(as_diffusion).solution()), 1e-6);
}

TEST_P(Domains, BadDataGetsAMessageThatNamesTheCause) {
  const Grid grid = square_grid(9);
  const std::vector<std::pair<Problem, std::string>> cases{
      {{.grid = grid, .varying_diffusion = Formula("0.6 - x")}, "diffusion is -0.15 at x = 0.75"},
      {{.grid = grid, .axis_diffusion = {std::nullopt, Formula("1/abs(x)")}},
       "diffusion along y is infinite at x = 0,"},
      {{.grid = grid, .varying_diffusion = Formula("x > 0 ? 1 : 1e-30")},
       "less than 1e-24 of its largest"},
      {{.grid = grid, .varying_diffusion = 0.0}, "the domain is empty"},
      {{.grid = grid, .varying_reaction = Formula("-1000*x")}, "without a positive diagonal"},
      {{.grid = grid, .level_set = Formula("r + 1")}, "the domain is empty"},
      {{.grid = grid, .steps = obstacle::TimeSteps{1, 1}, .level_set = Formula("r - t")},
       "cannot move"},
      {{.grid = grid, .boundary = -1.0, .level_set = Formula("r - 0.7")},
       "wall is below the obstacle"},
      {{.grid = grid,
        .level_set = Formula("r - 0.7"),
        .wall_flux = FluxCondition{0.0, Formula("x")}},
       "is negative at"},
      {{.grid = grid, .wall_flux = FluxCondition{}}, "no level set"},
      {{.grid = grid, .face_flux = {{{FluxCondition{Formula("log(y)")}}}}},
       "flux through x0 is not finite"},
      {{.grid = grid, .zero_flux = {{{true}}}, .periodic = {true}}, "its axis is periodic"}};
  for (const auto& [problem, cause] : cases) {
    const auto construct = [&, &bad = problem] {
      const Solver solver(MPI_COMM_WORLD, device, bad);
    };
    EXPECT_THAT(construct, testing::ThrowsMessage<CollectiveError>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace halostep::test
