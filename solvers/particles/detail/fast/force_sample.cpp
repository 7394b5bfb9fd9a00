#include <halostep/solvers/particles/detail/fast/force_sample.hpp>

#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep::particles {
namespace {

/// A check costs about a step. Ewald sums are slower, so a periodic box has a smaller sample.
constexpr int open_sample_size = 1000;
constexpr int periodic_sample_size = 400;

}  // namespace

ForceSample::ForceSample(Communicator comm, const ParticleState& state, std::int64_t particles,
                         nbody::ScaledKernel kernel, std::span<const Coupling> couplings,
                         double tolerance)
    : comm_(std::move(comm)), device_(state.device()) {
  const ProfileRange range("particles: check the forces");
  const ParticleArrays own = state.arrays();
  const nbody::Sample sample(particles,
                             kernel.is_periodic() ? periodic_sample_size : open_sample_size);
  places_ = comm_.collective_try([&] { return nbody::find_members(device_, sample, own.ids); });
  const auto gather = [&](std::size_t member, int components) {
    return nbody::gather_members(comm_, device_, places_, own.member(member), components);
  };
  const std::vector<double> positions = gather(offsetof(Body, position), 3);
  const std::vector<double> masses = gather(offsetof(Body, mass), 1);
  const std::vector<double> charges = gather(offsetof(Body, charge), 1);
  exact_.resize(sample.size);
  least_.resize(sample.size);
  for (const Coupling& coupling : couplings) {
    kernel.strength_unit = coupling.strength_unit;
    const nbody::SampleSums sums = nbody::sum_at_sample(
        comm_, device_, kernel, own.points(), coupling.strengths(own), positions, tolerance);
    for (int i = 0; i < sample.size; ++i) {
      const double factor = coupling.of({{}, masses[i], charges[i]});
      for (int axis = 0; axis < 3; ++axis) exact_[i][axis] += factor * sums.vectors[3 * i + axis];
      least_[i] = std::max(least_[i], std::abs(factor) * coupling.least_field);
    }
  }
}

double ForceSample::error_of(const Vector3* accelerations) const {
  const std::vector<double> values =
      nbody::gather_members(comm_, device_, places_, nbody::Strided::of(accelerations), 3);
  double sum = 0;
  for (std::size_t i = 0; i < exact_.size(); ++i) {
    const Vector3 value{values[3 * i], values[3 * i + 1], values[3 * i + 2]};
    if (least_[i] > 0)
      sum += std::pow(length(value - exact_[i]) / std::max(length(exact_[i]), least_[i]), 2);
  }
  return std::sqrt(sum / static_cast<double>(exact_.size()));
}

}  // namespace halostep::particles
