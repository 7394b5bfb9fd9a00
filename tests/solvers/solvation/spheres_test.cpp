// Charges in one sphere, against the closed forms of Born, of Debye and Hückel, and of Kirkwood.

#include "solvers/solvation/molecules.hpp"
#include "support/on_each_device.hpp"

namespace halostep::test::of_molecules {
namespace {

constexpr double coulomb_in_kilojoules = 1389.3546;  // per mole, times angstroms over e^2
constexpr double coulomb_in_thermal_units = 560.4593;
constexpr double water = 78.54;

double legendre(int degree, double x) {
  double older = 1;
  double value = degree == 0 ? 1 : x;
  for (int n = 1; n < degree; ++n)
    older = std::exchange(value, ((2 * n + 1) * x * value - n * older) / (n + 1));
  return value;
}

/// Kirkwood's (1934) series without salt, for a sphere at the origin, which is the first atom.
struct Kirkwood {
  const solvation::Problem* problem;

  /// Inside the sphere it leaves out the Coulomb sum. It is in e per angstrom.
  [[nodiscard]] double series(const Vector3& point) const {
    const double radius = problem->atoms.front().radius;
    const double inner = problem->solute_permittivity;
    const double r = std::max(length(point), 1e-30);
    double sum = 0;
    for (const Atom& atom : problem->atoms) {
      const double s = std::max(length(atom.position), 1e-30);
      for (int n = 0; n < 60; ++n) {
        const double radial = r < radius ? (n + 1) * (inner - water) / inner *
                                               std::pow(r * s / radius / radius, n) / radius
                                         : (2 * n + 1) * std::pow(s / r, n) / r;
        sum += atom.charge * radial / ((n + 1) * water + n * inner) *
               legendre(n, dot(point, atom.position) / (r * s));
      }
    }
    return sum;
  }
  [[nodiscard]] double energy() const {
    double sum = 0;
    for (const Atom& atom : problem->atoms) sum += atom.charge * series(atom.position);
    return coulomb_in_kilojoules * sum / 2;
  }
  [[nodiscard]] double potential(const Vector3& point) const {
    double sum = series(point);
    for (const Atom& atom : problem->atoms) {
      if (length(point) < problem->atoms.front().radius)
        sum += atom.charge / (problem->solute_permittivity * length(point - atom.position));
    }
    return coulomb_in_thermal_units * sum;
  }
  [[nodiscard]] Vector3 field(const Vector3& point) const {
    constexpr double step = 1e-6;
    const auto along = [&](const Vector3& axis) {
      return (potential(point - step * axis) - potential(point + step * axis)) / (2 * step);
    };
    return {along({1, 0, 0}), along({0, 1, 0}), along({0, 0, 1})};
  }
};

HALOSTEP_DEVICE_SUITE(Spheres);

TEST_P(Spheres, BornsIonHasItsEnergyAndPotentialWithAndWithoutSalt) {
  for (const double molar : {0.0, 0.15, 1.0}) {
    SCOPED_TRACE(molar);
    const double radius = 2.5 + molar / 2;
    const double reach = radius + 2;
    const double kappa = std::sqrt(molar) / 3.0429;
    const std::vector<Atom> ion{{{}, -2, radius}};
    // The first ion lies on a node.
    const Grid grid = grid_around(ion, 0.25, 7, molar * Vector3{0.1, 0.17, 0.03});
    const auto solver = solve(MPI_COMM_WORLD, device, {ion, grid, molar});
    const double of_salt = -kappa / (water * (1 + kappa * reach));
    const double reaction = (1 / water - 1 / 2.0) / radius + of_salt;
    const double energy = coulomb_in_kilojoules * 4 * reaction / 2;
    EXPECT_TRUE(solver.result().converged);
    // The salt's part is up to 0.7% of the energy.
    EXPECT_NEAR(solver.result().solvation_energy, energy, 3e-4 * -energy);

    const auto outside = [&](double r) {
      return r < reach ? 1 / (water * r) + of_salt
                       : std::exp(-kappa * (r - reach)) / (water * (1 + kappa * reach) * r);
    };
    double worst = 0;
    for_each_node(solver, grid, [&](const Vector3& at, const solvation::PointValues& values) {
      const double r = length(at);
      const double inside = reaction + (r > 0 ? 1 / (2 * r) : 0);
      const double exact = -2 * coulomb_in_thermal_units * (r < radius ? inside : outside(r));
      EXPECT_EQ(values.is_solute, r < radius);
      if (std::abs(r - radius) > 0.5)
        worst = std::max(worst, std::abs(values.potential / exact - 1));
    });
    EXPECT_LT(worst, 0.01);
    const double at_ions = 2 * coulomb_in_thermal_units * outside(reach);
    EXPECT_NEAR(solver.result().ion_surface_potential, at_ions, 0.1 * at_ions);
  }
}

TEST_P(Spheres, KirkwoodsChargesHaveTheirEnergy) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 10 * comm.size());
    const double radius = random.real(2, 3);
    solvation::Problem problem{.atoms = {{{}, 0, radius}},
                               .solute_permittivity = random.real(1, 4)};
    problem.grid = grid_around(problem.atoms, 0.25, radius + 3, 0.1 * random_direction(random));
    for (int charge = 0; charge <= seed; ++charge) {
      problem.atoms.push_back(
          {random.real(0.3, radius - 0.7) * random_direction(random), random.coin() ? 1.0 : -1.0});
    }
    const double energy = Kirkwood{&problem}.energy();
    EXPECT_NEAR(solve(MPI_COMM_WORLD, device, problem).result().solvation_energy, energy,
                0.01 * -energy);
  }
}

TEST_P(Spheres, PointsAndNodesOnBothSidesOfTheSurfaceHaveKirkwoodsPotentialAndField) {
  constexpr double radius = 3;
  solvation::Problem problem{.atoms = {{{}, 0, radius}, {{0.9, 0.4, -0.3}, 1}, {{-1, 0, 0.2}, 0.5}},
                             .grid = {{61, 65, 71}, {-7.9, -8, -8.1}, {8, 8, 8}}};
  Random random(comm.rank());
  const std::array radii{0.5, 2.0, radius - 0.01, radius + 0.01, 3.5, 6.0, 50.0};
  for (int i = 0; i < 70 * (comm.rank() + 1); ++i)
    problem.points.push_back(radii[i % radii.size()] * random_direction(random));
  const auto solver = solve(MPI_COMM_WORLD, device, problem);
  EXPECT_EQ(solver.result().points_beyond_grid, 5 * comm.size() * (comm.size() + 1));
  EXPECT_EQ(solver.point_values().size(), problem.points.size());

  const Kirkwood exact{&problem};
  const auto check = [&](const Vector3& point, const solvation::PointValues& values) {
    SCOPED_TRACE(length(point));
    const bool is_at_surface = std::abs(length(point) - radius) < 0.6;
    const double potential = exact.potential(point);
    const Vector3 field = exact.field(point);
    EXPECT_EQ(values.is_solute, length(point) < radius);
    EXPECT_NEAR(values.potential, potential, (is_at_surface ? 0.03 : 0.02) * potential);
    EXPECT_LT(length(values.field - field), (is_at_surface ? 0.25 : 0.05) * length(field));
  };
  for (std::size_t i = 0; i < solver.point_values().size(); ++i)
    check(problem.points[i], solver.point_values()[i]);
  for_each_node(solver, problem.grid, [&](const Vector3& at, const solvation::PointValues& values) {
    if (length(at) < 6 && random.integer(0, 200) == 0) check(at, values);
  });
}

}  // namespace
}  // namespace halostep::test::of_molecules
