#include <limits>

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/reduce_list.hpp>
#include <halostep/solvers/particles/detail/fast/coupling.hpp>

namespace halostep::particles {
namespace {

struct FieldSize {
  Coupling coupling;
  ParticleArrays particles;
  double* sizes;

  HALOSTEP_HOST_DEVICE void operator()(int i) const {
    const double factor = coupling.of(particles.bodies[i]);
    const Vector3 field = 1 / factor * particles.records[i].last;
    sizes[i] =
        factor != 0 ? std::max(std::sqrt(dot(field, field)), coupling.least_field) : +Bounds::far;
  }
};

struct Couple {
  Coupling coupling;
  double length_unit;
  double own_term;
  const Body* bodies;
  nbody::Sums sums;
  nbody::Sums totals;

  HALOSTEP_HOST_DEVICE void operator()(int i) const {
    const double factor = coupling.of(bodies[i]);
    const bool adds = sums.vectors != totals.vectors;
    for (int k = 3 * i; k < 3 * i + 3; ++k)
      totals.vectors[k] = (adds ? totals.vectors[k] : 0) + factor * sums.vectors[k];
    if (sums.scalars == nullptr) return;
    const double strength =
        (coupling.is_electric ? bodies[i].charge : bodies[i].mass) / coupling.strength_unit;
    totals.scalars[i] = (adds ? totals.scalars[i] : 0) +
                        factor * length_unit * (sums.scalars[i] - own_term * strength);
  }
};

struct CountAccelerated {
  const MotionRecord* records;

  HALOSTEP_HOST_DEVICE int operator()(int i) const {
    const Vector3& last = records[i].last;
    return int{last[0] != 0 || last[1] != 0 || last[2] != 0};
  }
};

struct StoreAcceleration {
  const Vector3* accelerations;
  MotionRecord* records;

  HALOSTEP_HOST_DEVICE void operator()(int i) const { records[i].last = accelerations[i]; }
};

struct StorePotential {
  const double* scalars;
  Vector3* vectors;

  HALOSTEP_HOST_DEVICE void operator()(int i) const {
    vectors[i][0] = scalars != nullptr ? scalars[i] : std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace

void find_field_sizes(const Device& device, const Coupling& coupling,
                      const ParticleArrays& particles, double* sizes) {
  for_each_index(device, particles.count, FieldSize{coupling, particles, sizes});
}

void apply_coupling(const Device& device, const Coupling& coupling, double length_unit,
                    double own_term, const ParticleArrays& particles, const nbody::Sums& sums,
                    const nbody::Sums& totals) {
  for_each_index(device, particles.count,
                 Couple{coupling, length_unit, own_term, particles.bodies, sums, totals});
}

bool has_accelerations(const Communicator& comm, const ParticleState& state) {
  const ParticleArrays own = state.arrays();
  return comm.max(reduce_list(state.device(), own.count, 0, Sum{}, CountAccelerated{own.records})) >
         0;
}

void store_accelerations(const Device& device, const Vector3* accelerations,
                         const ParticleArrays& particles) {
  for_each_index(device, particles.count, StoreAcceleration{accelerations, particles.records});
}

void store_potentials(const Device& device, const double* scalars, int count, Vector3* vectors) {
  for_each_index(device, count, StorePotential{scalars, vectors});
}

}  // namespace halostep::particles
