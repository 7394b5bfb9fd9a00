#include <numbers>

#include <gmock/gmock.h>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/solvers/particles/solver.hpp>

#include "support/on_each_device.hpp"
#include "support/random.hpp"
#include "support/routes.hpp"
#include "support/saved_state.hpp"

namespace halostep::test {
namespace {

using particles::Problem;
using std::numbers::pi;

constexpr double gravitation = 6.67430e-11;
constexpr double coulomb = 8.9875517862e9;
constexpr double proton_mass = 1.67262192595e-27;
constexpr double proton_charge = 1.602176634e-19;

struct Outcome {
  particles::Result result;
  std::vector<Vector3> positions;
  std::vector<Vector3> velocities;
};

Outcome move(const Communicator& comm, const Device& device, const Problem& problem,
             const particles::Options& options = {}, const State& from = {},
             std::int64_t max_steps = INT64_MAX) {
  particles::Solver solver(comm.handle(), device, problem, options, from);
  while (!solver.finished()) {
    const std::int64_t before = solver.result().steps;
    solver.advance_up_to(max_steps);
    EXPECT_LE(solver.result().steps - before, max_steps);
  }
  const auto gather = [&](const BoxReader<double>& read) {
    const Box owned = solver.owned();
    std::vector<Vector3> all(problem.size());
    const std::span values(all.front().data(), 3 * all.size());
    read(owned, values.subspan(3 * owned.lower.x, 3 * owned.size()));
    comm.sum_in_place(values);
    return all;
  };
  return {solver.result(), gather(solver.positions()), gather(solver.velocities())};
}

/// Bodies at rest in a cube of side `size`, far from the origin.
Problem random_cloud(int seed, int count, double size, double mass, double charge) {
  Random random(seed);
  Problem problem{.dt = 1e-3, .softening = random.coin() ? 0.01 * size : 0};
  for (int i = 0; i < count; ++i) {
    problem.positions.push_back(
        size * Vector3{random.real(1e5, 1e5 + 1), random.real(0, 1), random.real(0, 1)});
    problem.masses.push_back(mass * random.real(0.5, 2));
    problem.charges.push_back(i % 5 == 0 ? 0 : charge * random.real(-1, 1));
  }
  return problem;
}

struct PlainSums {
  std::vector<Vector3> accelerations;
  double energy = 0;
  double energy_scale = 0;

  explicit PlainSums(const Problem& problem) : accelerations(problem.masses.size()) {
    for (std::size_t i = 0; i < accelerations.size(); ++i) {
      for (std::size_t j = 0; j < accelerations.size(); ++j) {
        if (i == j) continue;
        const Vector3 d = problem.positions[i] - problem.positions[j];
        const double r = std::sqrt(dot(d, d) + problem.softening * problem.softening);
        const double pair = (coulomb * problem.charges[i] * problem.charges[j] -
                             gravitation * problem.masses[i] * problem.masses[j]) /
                            r;
        accelerations[i] = accelerations[i] + pair / (r * r * problem.masses[i]) * d;
        energy += pair / 2;
        energy_scale += std::abs(pair) / 2;
      }
    }
  }
};

void expect_plain_forces(const Communicator& comm, const Device& device, const Problem& problem,
                         HaloRoute route) {
  const PlainSums plain(problem);
  for (const auto& [precision, tolerance] :
       {std::pair{Precision::float64, 1e-9}, std::pair{Precision::float32, 1e-3}}) {
    const Outcome outcome = move(comm, device, problem, {precision, route});
    int wrong = 0;
    for (std::size_t i = 0; i < problem.masses.size(); ++i) {
      const Vector3 expected = problem.dt * plain.accelerations[i];
      wrong += length(outcome.velocities[i] - expected) <= tolerance * length(expected) ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0) << "to " << tolerance;
    EXPECT_NEAR(outcome.result.history.front().potential_energy, plain.energy,
                std::min(tolerance, 1e-6) * plain.energy_scale);
  }
}

HALOSTEP_DEVICE_SUITE(Particles);

TEST_P(Particles, ForcesAndEnergyMatchThePlainSumsAtAnyScale) {
  for (const int count : {1, 2, 7, 64, 65, 130, 1031, 2048, 3500}) {
    SCOPED_TRACE(count);
    expect_plain_forces(comm, device, random_cloud(count, count, 3e19, 2e30, 0),
                        HaloRoute::automatic);
    expect_plain_forces(comm, device,
                        random_cloud(count + 1, count, 1e-9, proton_mass, proton_charge),
                        HaloRoute::pinned);
    expect_plain_forces(comm, device, random_cloud(count + 2, count, 1, 1, 1e-10),
                        usable_routes().back());
  }
}

TEST_P(Particles, AKeplerOrbitClosesAfterItsPeriodToSecondOrder) {
  constexpr double sun = 1.98841e30;
  constexpr double planet = 1e29;
  constexpr double axis = 1.496e11;
  constexpr double eccentricity = 0.5;
  const double period = 2 * pi * std::sqrt(axis * axis * axis / (gravitation * (sun + planet)));
  const double speed =
      std::sqrt(gravitation * (sun + planet) / axis * (1 - eccentricity) / (1 + eccentricity));
  const Vector3 start{axis * (1 + eccentricity), 0, 0};
  const auto miss = [&](int steps) {
    const Outcome outcome = move(comm, device,
                                 {.positions = {{}, start},
                                  .velocities = {{}, {0, speed, 0}},
                                  .masses = {sun, planet},
                                  .steps = steps,
                                  .dt = period / steps});
    EXPECT_LT(outcome.result.energy_drift, 1e-4);
    EXPECT_LT(outcome.result.momentum_drift, 1e-13);
    return length(outcome.positions[1] - outcome.positions[0] - start) / axis;
  };
  const double fine = miss(1000);
  EXPECT_LT(fine, 3e-4);
  EXPECT_NEAR(miss(500) / fine, 4, 0.05);
}

TEST_P(Particles, EnergyDoesNotWanderOverManyOrbits) {
  const auto drift = [&](int orbits) {
    return move(comm, device,
                {.positions = {{}, {1, 0, 0}},
                 .velocities = {{}, {0, 0.9, 0}},
                 .masses = {1, 1e-6},
                 .steps = 100 * orbits,
                 .dt = 0.05,
                 .gravitational_constant = 1})
        .result.energy_drift;
  };
  const double early = drift(4);
  EXPECT_LT(early, 0.05 * 0.05 / 4);  // of second order in the step
  EXPECT_LT(drift(40), 1.2 * early);
}

TEST_P(Particles, AProtonGyratesAtTheLarmorRadius) {
  const double radius = proton_mass * 1e5 / (proton_charge * 2);
  const Outcome outcome = move(comm, device,
                               {.positions = {{}},
                                .velocities = {{1e5, 0, 0}},
                                .masses = {proton_mass},
                                .charges = {proton_charge},
                                .steps = 200,
                                .dt = 1e-9,
                                .magnetic_field = {0, 0, 2}});
  EXPECT_EQ(outcome.result.paths.positions.size(), 201);
  for (const Vector3& position : outcome.result.paths.positions)
    EXPECT_NEAR(length(position - Vector3{0, -radius, 0}), radius, 1e-12 * radius);
  EXPECT_LT(outcome.result.energy_drift, 1e-13);

  // Each Boris push turns the velocity clockwise by 2 atan(omega dt / 2).
  const double angle = 2 * std::atan(1e5 / radius * 1e-9 / 2);
  const auto direction = [&](int steps) {
    return Vector3{std::cos(steps * angle), -std::sin(steps * angle), 0};
  };
  EXPECT_LT(length(outcome.velocities[0] - 1e5 * direction(200)), 1e-6);
  double largest_change = 0;
  for (int steps = 10; steps <= 200; steps += 10)
    largest_change = std::max(largest_change, length(direction(steps) - direction(0)));
  EXPECT_NEAR(outcome.result.momentum_drift, largest_change, 1e-11);
}

TEST_P(Particles, CrossedFieldsDriftEitherChargeAtEOverB) {
  const double period = 2 * pi * proton_mass / (proton_charge * 2);
  const Problem problem{.positions = {{}, {0, 0, 1}},
                        .masses = {proton_mass, proton_mass},
                        .charges = {proton_charge, -proton_charge},
                        .steps = 2000,
                        .dt = period / 200,
                        .electric_field = {0, 1000, 0},
                        .magnetic_field = {0, 0, 2}};
  const Outcome outcome = move(comm, device, problem);
  for (const Vector3& position : outcome.positions)
    EXPECT_NEAR(position[0] / (10 * period), 500, 0.05);
  EXPECT_LT(outcome.result.energy_drift, 1e-9);
}

TEST_P(Particles, AChargeCirclesADipoleInItsEquatorialPlane) {
  // There the field is -mu0 m / (4 pi r^3), and q v B = m v^2 / r holds at v = q B r / m.
  const double speed = proton_charge * 1e-7 * 8e3 / 8 * 2 / proton_mass;
  const Vector3 centre{5, -1, 3};
  const Outcome outcome = move(comm, device,
                               {.positions = {centre + Vector3{2, 0, 0}},
                                .velocities = {{0, speed, 0}},
                                .masses = {proton_mass},
                                .charges = {proton_charge},
                                .steps = 500,
                                .dt = pi / speed / 500,
                                .dipole = particles::Dipole{centre, {0, 0, 8e3}}});
  EXPECT_LT(length(outcome.positions[0] - centre - Vector3{0, 2, 0}), 1e-4);
}

TEST_P(Particles, TheFieldsOfSeveralDipolesAddUp) {
  // On its axis a dipole's field is mu0 m / (2 pi r^3). The Boris push turns by 2 atan(q B dt /
  // 2m).
  const double field = 2e-7 * (1e6 + 3e6 + 8e6 / 8);
  const Outcome outcome = move(comm, device,
                               {.positions = {{}},
                                .velocities = {{1e-9, 0, 0}},
                                .masses = {1},
                                .charges = {1},
                                .dt = 1,
                                .dipole = particles::Dipole{{0, 0, 1}, {0, 0, 1e6}},
                                .dipoles = {{{0, 0, -1}, {0, 0, 3e6}}, {{0, 0, 2}, {0, 0, 8e6}}}});
  const Vector3 velocity = outcome.velocities[0];
  EXPECT_NEAR(std::atan2(-velocity[1], velocity[0]), 2 * std::atan(field / 2), 1e-8);
}

/// A tracer that starts at its greatest distance, 1, from a unit mass.
Problem comet(double speed, double dt, std::int64_t steps) {
  return {.positions = {{}, {1, 0, 0}},
          .velocities = {{}, {0, speed, 0}},
          .masses = {1, 0},
          .steps = steps,
          .dt = dt,
          .gravitational_constant = 1};
}

std::pair<std::int64_t, std::int64_t> particle_and_step(const Outcome& outcome) {
  const auto found = outcome.result.unresolved_encounter.value_or(particles::Encounter{-1, 0});
  return {found.particle, found.step};
}

TEST_P(Particles, ATracersUnresolvedEncounterIsFoundEvenAcrossAPause) {
  // By Kepler's third law, it is closest after half a period, pi a^1.5 = 1.119.
  const Problem problem = comet(0.1, 0.01, 150);
  const auto found = particle_and_step(move(comm, device, problem));
  EXPECT_EQ(found.first, 1);
  EXPECT_LE(std::abs(found.second - 112), 2);
  for (const std::int64_t steps : {found.second - 1, found.second + 10}) {
    particles::Solver first(MPI_COMM_WORLD, device, problem);
    for (int step = 0; step < steps; ++step) first.advance();
    const State state = saved(comm, first.pause());
    EXPECT_EQ(particle_and_step(move(Communicator(MPI_COMM_SELF), device, problem, {}, state)),
              found);
  }
}

TEST_P(Particles, AChargeThatJumpsPastAnotherIsFoundUnlessTheyBarelyInteract) {
  Problem problem{.positions = {{-4.3, 1e-3, 0}, {}},
                  .velocities = {{1, 0, 0}, {}},
                  .masses = {1, 1e20},
                  .charges = {1e-3 / coulomb, 1},
                  .steps = 10,
                  .dt = 1,
                  .gravitational_constant = 0};
  EXPECT_EQ(particle_and_step(move(comm, device, problem)).first, 0);  // the true deflection is 90°
  problem.softening = 0.5;
  EXPECT_FALSE(move(comm, device, problem).result.unresolved_encounter);
  problem.softening = 0;
  problem.charges[0] *= 1e-6;
  EXPECT_FALSE(move(comm, device, problem).result.unresolved_encounter);
}

TEST_P(Particles, AResolvedOrbitIsNotReportedAndHasKeplersTopSpeed) {
  const particles::Result result = move(comm, device, comet(0.5, 0.01, 200)).result;
  EXPECT_FALSE(result.unresolved_encounter);
  EXPECT_NEAR(result.top_speed, 2 / 0.5 - 0.5, 0.03);
}

TEST_P(Particles, ForcesThatCancelAreNotTakenForAnEncounter) {
  // One tracer rests amid a turning ring, and another swings through its centre.
  Problem problem{.positions = {{}, {0, 0, 0.3}},
                  .velocities = {{}, {}},
                  .masses = {0, 0},
                  .steps = 100,
                  .dt = 0.02,
                  .gravitational_constant = 1};
  for (int i = 0; i < 3; ++i) {
    const double angle = 2 * pi * i / 3;
    problem.positions.push_back({std::cos(angle), std::sin(angle), 0});
    problem.velocities.push_back(std::pow(3, -0.25) *
                                 Vector3{-std::sin(angle), std::cos(angle), 0});
    problem.masses.push_back(1);
  }
  for (const Precision precision : {Precision::float32, Precision::float64})
    EXPECT_FALSE(move(comm, device, problem, {precision}).result.unresolved_encounter);
}

TEST_P(Particles, CoincidentParticlesNeedSoftening) {
  Problem problem{.positions = {{1, 0, 0}, {}, {1, 0, 0}},
                  .masses = {2, 0, 3},
                  .dt = 1,
                  .gravitational_constant = 1};
  EXPECT_THAT([&] { move(comm, device, problem); },
              testing::ThrowsMessage<CollectiveError>(testing::HasSubstr("particles 0 and 2")));
  problem.softening = 0.5;
  EXPECT_DOUBLE_EQ(move(comm, device, problem).result.history.front().potential_energy, -12);
}

TEST_P(Particles, APausedRunRepeatsAnUnbrokenOneAndGoesOnWithOtherRanks) {
  Problem problem = random_cloud(7, 41, 1, 1e6, 1e-4);
  problem.steps = 45;
  problem.magnetic_field = {0, 1e9, 0};
  const Outcome whole = move(comm, device, problem);
  EXPECT_FALSE(whole.result.diverged);
  EXPECT_EQ(whole.result.steps, problem.steps);
  for (const int steps : {0, 13, 20, 45}) {
    particles::Solver first(MPI_COMM_WORLD, device, problem);
    for (int step = 0; step < steps; ++step) first.advance();
    const State state = saved(comm, first.pause());
    const Outcome same = move(comm, device, problem, {}, state);
    EXPECT_EQ(same.positions, whole.positions);
    EXPECT_EQ(same.velocities, whole.velocities);
    EXPECT_EQ(same.result.paths.positions, whole.result.paths.positions);
    EXPECT_EQ(same.result.history.size(), whole.result.history.size());
    EXPECT_EQ(same.result.energy_drift, whole.result.energy_drift);
    const Outcome other = move(Communicator(MPI_COMM_SELF), Device::cpu(2), problem, {}, state);
    for (std::size_t i = 0; i < problem.masses.size(); ++i) {
      EXPECT_LT(length(other.positions[i] - whole.positions[i]), 1e-9);
      // The particles barely move, so their velocities are the sharper test.
      EXPECT_LT(length(other.velocities[i] - whole.velocities[i]),
                1e-7 * length(whole.velocities[i]));
    }
  }
}

/// Charges that move through a tenth of their cloud, in all kinds of external field.
Problem moving_cloud(int count, std::int64_t steps) {
  Problem problem = random_cloud(count, count, 1, 1e6, 1e-4);
  Random random(count);
  for (int i = 0; i < count; ++i)
    problem.velocities.push_back({random.real(-1, 1), random.real(-1, 1), random.real(-1, 1)});
  problem.steps = steps;
  problem.dt = 0.1 / static_cast<double>(steps);
  problem.softening = 0.05;
  problem.electric_field = {1e9, 0, 0};
  problem.magnetic_field = {0, 1e10, 0};
  problem.dipoles = {{{1e5, 0, 3}, {0, 1e18, 1e18}}};
  return problem;
}

TEST_P(Particles, StepsThatAreTakenTogetherGiveWhatSingleStepsDo) {
  // The long run records every third step, and measures every eleventh.
  for (const auto& [count, steps] :
       {std::pair{5, comm.size() > 1 ? 50 : 5003}, {37, 45}, {211, 25}}) {
    SCOPED_TRACE(count);
    const Problem problem = moving_cloud(count, steps);
    const Outcome singly = move(comm, device, problem, {}, {}, 1);
    for (const std::int64_t max_steps : {4, 1000}) {
      const Outcome together = move(comm, device, problem, {}, {}, max_steps);
      EXPECT_EQ(together.positions, singly.positions);
      EXPECT_EQ(together.velocities, singly.velocities);
      EXPECT_EQ(together.result.paths.times, singly.result.paths.times);
      EXPECT_EQ(together.result.paths.positions, singly.result.paths.positions);
      EXPECT_EQ(together.result.history.size(), singly.result.history.size());
      EXPECT_EQ(together.result.energy_drift, singly.result.energy_drift);
      EXPECT_EQ(together.result.top_speed, singly.result.top_speed);
    }
    const Outcome serial = move(Communicator(MPI_COMM_SELF), Device::cpu(1), problem, {}, {}, 1);
    ASSERT_EQ(singly.result.paths.times, serial.result.paths.times);
    double farthest = 0;
    for (std::size_t i = 0; i < serial.result.paths.positions.size(); ++i) {
      farthest = std::max(
          farthest, length(singly.result.paths.positions[i] - serial.result.paths.positions[i]));
    }
    EXPECT_LT(farthest, 1e-8);
    for (int i = 0; i < count; ++i)
      EXPECT_LT(length(singly.velocities[i] - serial.velocities[i]), 1e-10);
  }
}

/// Moves the problem's particles from copies on the device.
Outcome move_from_device(const Communicator& comm, const Device& device, const Problem& problem) {
  const Buffer<Vector3> positions(device, problem.positions);
  const Buffer<Vector3> velocities(device, problem.velocities);
  const Buffer<double> masses(device, problem.masses);
  const Buffer<double> charges(device, problem.charges);
  return move(comm, device,
              {.steps = problem.steps,
               .dt = problem.dt,
               .softening = problem.softening,
               .on_device = {{static_cast<int>(problem.size()), positions.data(), velocities.data(),
                              masses.data(), charges.data()}}},
              {Precision::float32});
}

TEST_P(Particles, ThoseOnTheDeviceMoveAsThoseOnTheHostDo) {
  for (int seed = 0; seed < 4; ++seed) {
    Random random(seed);
    Problem problem{.steps = 3, .dt = 1};
    for (int count = random.integer(1, 300); count > 0; --count) {
      problem.positions.push_back({random.real(-9, 1), random.real(0, 90), random.real(5, 6)});
      problem.masses.push_back(random.real(1, 1e6));
      if (seed % 2 == 1) problem.velocities.push_back({random.real(0, 1), 0, -1});
      if (seed / 2 == 1) problem.charges.push_back(random.real(-1e-7, 1e-7));
    }
    const Outcome expected = move(comm, device, problem, {Precision::float32});
    const Outcome outcome = move_from_device(comm, device, problem);
    EXPECT_EQ(outcome.positions, expected.positions);
    EXPECT_EQ(outcome.velocities, expected.velocities);
  }
}

TEST_P(Particles, AFaultOnTheDeviceIsNamed) {
  Problem lattice{.masses = std::vector<double>(1000, 1), .dt = 1};
  for (int i = 0; i < 1000; ++i) {
    const auto [row, x] = std::div(i, 10);
    lattice.positions.push_back({1.0 * x, 1.0 * row, 0});
  }
  const auto error_of = [&](const std::function<void(Problem&)>& spoil) -> std::string {
    Problem problem = lattice;
    spoil(problem);
    try {
      move_from_device(comm, device, problem);
      return "none";
    } catch (const CollectiveError& error) {
      return error.what();
    }
  };
  EXPECT_EQ(error_of([](Problem&) {}), "none");
  EXPECT_THAT(error_of([](Problem& p) { p.positions[977] = {-0.0, 3, 0}; }),
              testing::HasSubstr("particles 30 and 977, counted from 0, are at the same position"));
  EXPECT_THAT(error_of([](Problem& p) { p.positions[5][2] = NAN; }),
              testing::HasSubstr("position of particle 5,"));
  EXPECT_THAT(error_of([](Problem& p) { p.masses[999] = -1; }),
              testing::HasSubstr("particle 999, counted from 0, has a mass of -1"));
}

TEST_P(Particles, ACollisionEndsTheRunAndSaysSo) {
  const Problem problem{.positions = {{-1, 0, 0}, {1, 0, 0}},
                        .velocities = {{1, 0, 0}, {-1, 0, 0}},
                        .masses = {1, 1},
                        .steps = 1000,
                        .dt = 2};
  const particles::Result result = move(comm, device, problem).result;
  EXPECT_TRUE(result.diverged);
  EXPECT_LE(result.steps, 10);
}

}  // namespace
}  // namespace halostep::test
