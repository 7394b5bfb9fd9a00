#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <halostep/comm/halo_route.hpp>
#include <halostep/core/points.hpp>
#include <halostep/core/precision.hpp>

namespace halostep::particles {

struct Dipole {
  Vector3 position;
  Vector3 moment;
};

/// Particles under their mutual gravity and Coulomb forces and under external fields, in SI units.
/// Every rank is given the whole problem.
struct Problem {
  std::vector<Vector3> positions{};
  std::vector<Vector3> velocities{};  ///< none means zero
  std::vector<double> masses{};
  std::vector<double> charges{};  ///< none means zero
  std::int64_t steps = 1;
  double dt = 0;
  double start_time = 0;
  double softening = 0;  ///< a distance r becomes sqrt(r^2 + softening^2)
  Vector3 electric_field{};
  Vector3 magnetic_field{};
  std::optional<Dipole> dipole{};
  std::optional<double> gravitational_constant{};  ///< without it, G
};

struct Options {
  /// Of the forces between pairs. Positions and velocities are always in double precision.
  Precision precision = Precision::float64;
  HaloRoute halo_route = HaloRoute::automatic;
};

}  // namespace halostep::particles
