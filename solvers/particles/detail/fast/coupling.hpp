#pragma once
// Between the particles and the sums of the nbody layer, which give the field of the masses and
// that of the charges in scaled units. On a GPU the work is queued.

#include <halostep/solvers/particles/detail/state/particle_state.hpp>

namespace halostep::particles {

/// One of the two mutual forces.
struct Coupling {
  bool is_electric;
  double strength_unit;
  /// The acceleration in a field whose sum is 1, for a specific charge of 1 if it is electric.
  double acceleration_unit;
  double mean_strength;  ///< in magnitude, in that unit
  /// Where forces cancel, errors are measured against this field instead.
  double least_field = 0;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double of(const Body& body) const {
    return is_electric ? acceleration_unit * body.specific_charge() : acceleration_unit;
  }
  [[nodiscard]] nbody::Strided strengths(const ParticleArrays& particles) const {
    return particles.member(is_electric ? offsetof(Body, charge) : offsetof(Body, mass));
  }
};

/// The size of the field that would cause each particle's last acceleration; see
/// nbody::ErrorBudget.
void find_field_sizes(const Device& device, const Coupling& coupling,
                      const ParticleArrays& particles, double* sizes);

/// Turns sums into accelerations and potentials per unit mass, and adds them to `totals` unless
/// those are the same arrays. `length_unit` is the ratio of their units. Each particle's strength
/// times `own_term` is first taken from its scalar.
void apply_coupling(const Device& device, const Coupling& coupling, double length_unit,
                    double own_term, const ParticleArrays& particles, const nbody::Sums& sums,
                    const nbody::Sums& totals);

/// Whether any particle has had an acceleration. Collective.
bool has_accelerations(const Communicator& comm, const ParticleState& state);
/// Makes these the particles' last accelerations. The check of encounters looks only at later ones.
void store_accelerations(const Device& device, const Vector3* accelerations,
                         const ParticleArrays& particles);

/// Sets the first component of each vector to its scalar. Without scalars, it becomes NaN.
void store_potentials(const Device& device, const double* scalars, int count, Vector3* vectors);

}  // namespace halostep::particles
