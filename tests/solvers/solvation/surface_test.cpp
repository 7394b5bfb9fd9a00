// The solvent-excluded surface, against closed forms and against a dense sample of probes.

#include <halostep/solvers/solvation/detail/surface/surface.hpp>

#include <numbers>

#include "solvers/solvation/molecules.hpp"
#include "support/on_each_device.hpp"

namespace halostep::test::of_molecules {
namespace {

/// Places of the probe's centre, evenly spread over each atom.
struct SampledProbes {
  static constexpr int per_atom = 6000;
  /// How far a place of the probe can be from the nearest that is sampled.
  static constexpr double resolution = 0.25;

  const solvation::Problem* problem;
  std::vector<Vector3> centres;

  explicit SampledProbes(const solvation::Problem& given) : problem(&given) {
    for (const Atom& atom : given.atoms) {
      for (int i = 0; i < per_atom; ++i) {
        const double z = (2 * i + 1.0) / per_atom - 1;
        const double angle = i * std::numbers::pi * (3 - std::sqrt(5));
        const double r = std::sqrt(1 - z * z);
        const Vector3 centre =
            atom.position + (atom.radius + given.probe_radius + 1e-9) *
                                Vector3{r * std::cos(angle), r * std::sin(angle), z};
        if (fits(centre)) centres.push_back(centre);
      }
    }
  }

  [[nodiscard]] bool fits(const Vector3& centre) const {
    return std::ranges::none_of(problem->atoms, [&](const Atom& atom) {
      const Vector3 offset = centre - atom.position;
      return dot(offset, offset) < std::pow(atom.radius + problem->probe_radius, 2);
    });
  }
  /// It is never above the true level.
  [[nodiscard]] double level(const Vector3& point) const {
    double squared = fits(point) ? 0 : Bounds::far;
    for (const Vector3& centre : centres)
      squared = std::min(squared, dot(centre - point, centre - point));
    return problem->probe_radius - std::sqrt(squared);
  }
};

double level_of(const solvation::Surface& surface, const Vector3& point) {
  return surface.view().at(point, surface.view().margin).level;
}

solvation::Surface whole_surface(solvation::Problem problem) {
  problem.grid = grid_around(problem.atoms, 0.5, 5);
  return {Device::cpu(1), problem, {problem.grid.first, problem.grid.last}};
}

TEST(MolecularSurface, TwoAtomsAreJoinedByTheInsideOfATorus) {
  // Each atom is given twice, and each has a smaller one inside.
  const std::vector<Atom> pair{{{-2, 0, 0}, 0, 1.6}, {{2, 0, 0}, 0, 1.6},    {{-2, 0, 0}, 0, 1.6},
                               {{2, 0, 0}, 0, 1.6},  {{-2, 0.5, 0}, 0, 0.9}, {{2, 0, 0}, 0, 1}};
  const solvation::Surface surface = whole_surface({pair});
  const double ring = std::sqrt(3 * 3 - 2 * 2);
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const double turn = random.real(0, 7);
    const double tilt = random.real(-1, 1) * std::asin(2 / 3.0);
    const double distance = random.real(1, 1.8);
    const double r = ring - distance * std::cos(tilt);
    const Vector3 point{distance * std::sin(tilt), r * std::cos(turn), r * std::sin(turn)};
    EXPECT_NEAR(level_of(surface, point), 1.4 - distance, 1e-7);
  }
  EXPECT_NEAR(level_of(surface, {-3.8, 0, 0}), 0.2, 1e-12);
}

TEST(MolecularSurface, AProbeRestsOnFourAtomsOfASquare) {
  std::vector<Atom> lattice(16);
  for (int i = 0; i < 16; ++i) lattice[i] = {{3.0 * (i % 4), 3.0 * (i >> 2), 0}, 0, 1.6};
  const solvation::Surface surface = whole_surface({lattice});
  const double height = std::sqrt(3 * 3 - 2 * 1.5 * 1.5);
  for (const double z : {-1.0, 0.4, 0.7, 1.0})
    EXPECT_NEAR(level_of(surface, {4.5, 4.5, z}), 1.4 - height + std::abs(z), 1e-6);
}

HALOSTEP_DEVICE_SUITE(Solute);

TEST_P(Solute, IsWhatNoSampledProbeReaches) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 10 * comm.size());
    solvation::Problem problem{.atoms = random_molecule(random, 30),
                               .probe_radius = std::array{1.4, 0.0, 3.0, 0.7}[seed]};
    problem.grid = grid_around(problem.atoms, 0.6, 3);
    const SampledProbes probes(problem);
    const solvation::Surface surface = whole_surface(problem);
    const auto solver = solve(MPI_COMM_WORLD, device, problem);
    int near_surface = 0;
    for_each_node(solver, problem.grid,
                  [&](const Vector3& at, const solvation::PointValues& values) {
                    // The solver's ranks have each built the surface from their nearby atoms, on
                    // their device.
                    const double level = level_of(surface, at);
                    EXPECT_EQ(values.is_solute, level < 0);
                    if (std::abs(level) > 0.4 || random.integer(0, 4) > 0) return;
                    ++near_surface;
                    if (problem.probe_radius == 0) {
                      EXPECT_EQ(values.is_solute, !probes.fits(at));
                      return;
                    }
                    const double excess = level - probes.level(at);
                    EXPECT_TRUE(excess > -1e-6 && excess < SampledProbes::resolution) << excess;
                  });
    EXPECT_GT(comm.sum(near_surface), 100);
  }
}

TEST_P(Solute, HasSolventInACavityOnlyIfTheProbeFits) {
  for (const double room : {1.3, 1.5}) {
    solvation::Problem problem{.points = {{0.5, 0, 0}}};
    for (int i = 0; i < 27; ++i) {
      const Vector3 corner{i % 3 - 1.0, i / 3 % 3 - 1.0, std::floor(i / 9.0) - 1};
      if (i != 13) problem.atoms.push_back({(room + 2) / length(corner) * corner, 0.1, 2});
    }
    problem.grid = grid_around(problem.atoms, 0.5, 4);
    const auto solver = solve(MPI_COMM_WORLD, device, problem);
    EXPECT_EQ(solver.point_values().front().is_solute, room < problem.probe_radius);
  }
}

}  // namespace
}  // namespace halostep::test::of_molecules
