#include <halostep/solvers/particles/detail/validate_problem.hpp>

#include <algorithm>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/particles/detail/initial_particles.hpp>
#include <halostep/solvers/particles/validation.hpp>

namespace halostep::particles {
namespace {

void validate_particles(const Problem& problem) {
  const std::size_t count = problem.positions.size();
  require_points(problem.positions, "particle");
  const auto fits = [&](const auto& list) { return list.empty() || list.size() == count; };
  require(problem.masses.size() == count && fits(problem.velocities) && fits(problem.charges),
          "{} particles need as many masses, and as many velocities and charges or none", count);
  require_finite<Vector3>(problem.velocities, "the velocity of particle");
  require_finite<double>(problem.masses, "the mass of particle");
  require_finite<double>(problem.charges, "the charge of particle");
  for (std::size_t i = 0; i < count; ++i) {
    require(is_valid_mass(problem.masses[i], problem.charges.empty() ? 0 : problem.charges[i]),
            "particle {}, counted from 0, has a mass of {}; it must be positive, or zero for a "
            "tracer without charge",
            i, problem.masses[i]);
  }
  if (const auto pair =
          problem.softening == 0 ? find_coincident(problem.positions) : std::nullopt) {
    throw input_error(
        fmt::format("particles {} and {}, counted from 0, are at the same position; move one, or "
                    "give a softening",
                    (*pair)[0], (*pair)[1]));
  }
}

/// The particles come to the host only if they have a fault, so that it can be named.
void validate_on_device(const Device& device, const Problem& problem,
                        const DeviceParticles& particles) {
  require(problem.positions.empty() && problem.velocities.empty() && problem.masses.empty() &&
              problem.charges.empty(),
          "give the particles either as vectors or on the device, not as both");
  require(particles.count > 0 && particles.count <= max_points_in_list &&
              particles.positions != nullptr && particles.masses != nullptr,
          "on the device, there must be from 1 to {} particles, with positions and masses",
          max_points_in_list);
  if (are_valid(device, particles, problem.softening == 0)) return;
  const auto on_host = [&]<class T>(const T* values) {
    return to_host(device, std::span(values, values != nullptr ? particles.count : 0));
  };
  validate_particles({.positions = on_host(particles.positions),
                      .velocities = on_host(particles.velocities),
                      .masses = on_host(particles.masses),
                      .charges = on_host(particles.charges),
                      .softening = problem.softening});
}

}  // namespace

void validate(const Device& device, const Problem& problem) {
  if (problem.on_device)
    validate_on_device(device, problem, *problem.on_device);
  else
    validate_particles(problem);
  require_steps(problem.steps, problem.dt);
  require(is_finite(problem.start_time), "the start time must be a finite number");
  require_not_negative(problem.softening, "the softening");
  require_not_negative(problem.gravitational_constant.value_or(0), "the gravitational constant");
  const auto is_finite_dipole = [](const Dipole& dipole) {
    return is_finite(dipole.position) && is_finite(dipole.moment);
  };
  require(is_finite(problem.electric_field) && is_finite(problem.magnetic_field) &&
              is_finite_dipole(problem.dipole.value_or(Dipole{})) &&
              std::ranges::all_of(problem.dipoles, is_finite_dipole),
          "the external fields must be finite");
}

}  // namespace halostep::particles
