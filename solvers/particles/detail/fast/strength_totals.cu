#include <halostep/core/detail/parallel/reduce_list.hpp>
#include <halostep/solvers/particles/detail/fast/strength_totals.hpp>

namespace halostep::particles {
namespace {

struct TotalsOf {
  const Body* bodies;

  HALOSTEP_HOST_DEVICE StrengthTotals operator()(int i) const {
    const Body& body = bodies[i];
    const double size = std::fabs(body.charge);
    return {1,    body.mass > 0 ? 1.0 : 0.0,         body.mass, body.charge,
            size, std::fabs(body.specific_charge()), size};
  }
};

struct AddTotals {
  HALOSTEP_HOST_DEVICE StrengthTotals operator()(const StrengthTotals& a,
                                                 const StrengthTotals& b) const {
    return {a.particles + b.particles,
            a.sources + b.sources,
            a.mass + b.mass,
            a.charge + b.charge,
            a.absolute_charge + b.absolute_charge,
            std::min(a.least_specific_charge, b.least_specific_charge),
            std::min(a.least_charge, b.least_charge)};
  }
};

}  // namespace

StrengthTotals totals_of(const Communicator& comm, const ParticleState& state) {
  const ParticleArrays own = state.arrays();
  const StrengthTotals none{0, 0, 0, 0, 0, Bounds::far, Bounds::far};
  return comm.all_reduce(
      reduce_list(state.device(), own.count, none, AddTotals{}, TotalsOf{own.bodies}), AddTotals{});
}

}  // namespace halostep::particles
