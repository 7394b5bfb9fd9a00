// What must not change a molecule's energy, and the problems that are refused.

#include "solvers/solvation/molecules.hpp"

#include <gmock/gmock.h>

#include <halostep/core/error.hpp>

#include "support/on_each_device.hpp"

namespace halostep::test::of_molecules {
namespace {

HALOSTEP_DEVICE_SUITE(Molecules);

TEST_P(Molecules, KeepTheirEnergyWhenShiftedAndTurned) {
  Random random(comm.size());
  std::vector<Atom> atoms = random_molecule(random, 40);
  std::vector<double> energies;
  for (int pose = 0; pose < 4; ++pose) {
    // Two reflections make a rotation.
    for (const Vector3& normal : {random_direction(random), random_direction(random)}) {
      for (Atom& atom : atoms)
        atom.position = atom.position - 2 * dot(atom.position, normal) * normal;
    }
    for (Atom& atom : atoms) atom.position = atom.position + Vector3{pose * 1e7, -300, 0};
    const Grid grid = grid_around(atoms, 0.5, 6, 0.25 * random_direction(random));
    energies.push_back(
        solve(MPI_COMM_WORLD, device, {atoms, grid, 0.15}).result().solvation_energy);
  }
  const auto [lowest, highest] = std::ranges::minmax(energies);
  EXPECT_LT(highest - lowest, 0.005 * -lowest);
}

TEST_P(Molecules, GiveWhatOneCpuRankGivesByDirectSums) {
  for (int seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 10 * comm.size());
    solvation::Problem problem{.atoms = random_molecule(random, 25), .ionic_strength = 0.1 * seed};
    problem.grid = grid_around(problem.atoms, 0.7, 5);
    // The first rank's block then has no atom near it.
    if (seed == 0) problem.grid.first[0] -= 60;
    if (seed == 0) problem.grid.shape.x += 80;
    const Index3 parts = seed == 0 ? Index3{comm.size(), 1, 1} : random.process_grid(comm.size());
    for (int i = 0; i < 50 * comm.rank(); ++i)
      problem.points.push_back(random.real(0, 15) * random_direction(random));
    problem.points.push_back(problem.atoms[comm.rank()].position);
    const auto ours =
        solve(MPI_COMM_WORLD, device, problem,
              {1e-9, seed == 1 ? field::Method::fast : field::Method::automatic, {}, parts});
    const auto plain = solve(MPI_COMM_SELF, Device::cpu(1), problem, {1e-9, field::Method::direct});
    EXPECT_TRUE(ours.result().converged);
    EXPECT_NEAR(ours.result().solvation_energy, plain.result().solvation_energy, 1e-3);
    EXPECT_NEAR(ours.result().ion_surface_potential, plain.result().ion_surface_potential, 1e-5);
    for (std::size_t i = 0; i < problem.points.size(); ++i) {
      EXPECT_NEAR(ours.point_values()[i].potential, plain.point_values()[i].potential, 1e-2);
      EXPECT_LT(length(ours.point_values()[i].field - plain.point_values()[i].field), 1e-2);
    }
    std::vector<double> mine(ours.owned().size());
    std::vector<double> theirs(mine.size());
    ours.potential()(ours.owned(), mine);
    plain.potential()(ours.owned(), theirs);
    EXPECT_THAT(mine, testing::Pointwise(testing::DoubleNear(1e-2), theirs));
  }
}

TEST_P(Molecules, HaveNoLargeFaceValuesBesideAnIonNextToALargeSphere) {
  const auto potential_with = [&](int nodes) {
    const solvation::Problem problem{
        .atoms = {{{}, 0, 12}, {{16, 0, 0}, 1, 2}},
        .grid = {{nodes, 33, 33}, {-16, -16, -16}, {nodes - 17.0, 16, 16}},
        .ionic_strength = 1,
        .points = {{24, 0, 0}}};
    return solve(MPI_COMM_WORLD, device, problem).point_values().front().potential;
  };
  EXPECT_NEAR(potential_with(43) / potential_with(63), 1, 0.1);
}

TEST_P(Molecules, ConvergeWhereTheSaltLeavesNothingOnTheFaces) {
  const std::vector<Atom> ion{{{}, 1, 3}};
  const Grid grid = grid_around(ion, 1.5, 24);
  EXPECT_TRUE(solve(MPI_COMM_WORLD, device, {ion, grid, 5, 1}).result().converged);
}

TEST_P(Molecules, WithoutChargesHaveNoEnergy) {
  const std::vector<Atom> atoms{{{}, 0, 2}};
  const auto solver = solve(MPI_COMM_WORLD, device, {atoms, grid_around(atoms, 0.5, 5), 0.1});
  EXPECT_TRUE(solver.result().converged);
  EXPECT_EQ(solver.result().solvation_energy, 0);
}

TEST_P(Molecules, ThatCannotBeSolvedAreRefusedOnEveryRank) {
  const auto error_of = [&](std::vector<Atom> atoms, double spacing = 0.5) -> std::string {
    const Grid grid = grid_around(std::vector<Atom>(1), spacing, 8.4);
    try {
      solve(MPI_COMM_WORLD, device, {std::move(atoms), grid});
    } catch (const CollectiveError& error) {
      return error.what();
    }
    return "";
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_of({}), HasSubstr("no atom has a radius"));
  EXPECT_THAT(error_of({{{}, NAN, 1}}), HasSubstr("not finite"));
  EXPECT_THAT(error_of({{{}, 1, 2}, {{}, 1, -1}}),
              HasSubstr("atom 1, counted from 0, has a negative"));
  EXPECT_THAT(error_of({{{0, 7, 0}, 1, 2}}), HasSubstr("reaches from 5 to 9 in y"));
  EXPECT_THAT(error_of({{{}, 1, 2}, {{0, 0, 5}, 1, 0}}), HasSubstr("lies in the solvent"));
  EXPECT_THAT(error_of({{{}, 1, 0.3}}, 2), HasSubstr("finer spacing"));
  EXPECT_THAT(error_of(std::vector(5000, Atom{{}, 0, 1})), HasSubstr("in angstroms?"));
}

}  // namespace
}  // namespace halostep::test::of_molecules
