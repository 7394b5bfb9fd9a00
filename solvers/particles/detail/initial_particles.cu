#include <atomic>
#include <bit>
#include <cstring>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/detail/parallel/find.hpp>
#include <halostep/solvers/particles/detail/initial_particles.hpp>
#include <halostep/solvers/particles/validation.hpp>

namespace halostep::particles {
namespace {

using Triple = std::array<double, 3>;

struct Largest {
  HALOSTEP_HOST_DEVICE Triple operator()(const Triple& a, const Triple& b) const {
    return {std::fmax(a[0], b[0]), std::fmax(a[1], b[1]), std::fmax(a[2], b[2])};
  }
};

struct SignedPosition {
  const Vector3* positions;
  double sign;

  HALOSTEP_HOST_DEVICE Triple operator()(Index3 at) const { return sign * positions[at.x]; }
};

struct DistanceMassAndCharge {
  DeviceParticles particles;

  HALOSTEP_HOST_DEVICE Triple operator()(Index3 at) const {
    const Vector3& position = particles.positions[at.x];
    return {std::hypot(std::hypot(position[0], position[1]), position[2]), particles.masses[at.x],
            particles.charges != nullptr ? std::fabs(particles.charges[at.x]) : 0};
  }
};

struct IsInvalid {
  DeviceParticles particles;

  HALOSTEP_HOST_DEVICE bool operator()(Index3 at) const {
    const double mass = particles.masses[at.x];
    const double charge = particles.charges != nullptr ? particles.charges[at.x] : 0;
    bool is_finite = std::isfinite(mass) && std::isfinite(charge);
    for (int axis = 0; axis < 3; ++axis) {
      is_finite =
          is_finite && std::isfinite(particles.positions[at.x][axis]) &&
          (particles.velocities == nullptr || std::isfinite(particles.velocities[at.x][axis]));
    }
    return !is_finite || !is_valid_mass(mass, charge);
  }
};

/// Enters a particle into a hash table of positions with linear probing, and says whether its
/// position was there already. A slot holds 1 plus the index of a particle, or 0 if it is free.
struct MeetsTwin {
  const Vector3* positions;
  int* slots;
  int slot_bits;

  [[nodiscard]] HALOSTEP_HOST_DEVICE std::uint64_t first_slot(const Vector3& position) const {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::uint64_t hash = 0;
    for (const double coordinate : position) {
      const double unsigned_at_zero = coordinate == 0 ? 0 : coordinate;
      std::uint64_t bits = 0;
      std::memcpy(&bits, &unsigned_at_zero, sizeof bits);
      // Round numbers differ only in their high bits, which a product would not spread.
      hash ^= bits;
      hash = (hash ^ hash >> 32) * golden_ratio;
      hash = (hash ^ hash >> 32) * golden_ratio;
    }
    return hash >> (64 - slot_bits);
  }

  /// The slot's earlier content.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int claim(std::uint64_t slot, int entry) const {
#ifdef __CUDA_ARCH__
    return atomicCAS(&slots[slot], 0, entry);
#else
    int earlier = 0;
    std::atomic_ref(slots[slot]).compare_exchange_strong(earlier, entry);
    return earlier;
#endif
  }

  HALOSTEP_HOST_DEVICE bool operator()(Index3 at) const {
    const Vector3& own = positions[at.x];
    const std::uint64_t mask = (std::uint64_t{1} << slot_bits) - 1;
    for (std::uint64_t slot = first_slot(own);; slot = (slot + 1) & mask) {
      const int earlier = claim(slot, at.x + 1);
      if (earlier == 0) return false;
      const Vector3& other = positions[earlier - 1];
      if (own[0] == other[0] && own[1] == other[1] && own[2] == other[2]) return true;
    }
  }
};

Box list_of(const DeviceParticles& particles) { return {{}, {particles.count, 1, 1}}; }

}  // namespace

ParticleScales scales_of(const Device& device, const Problem& problem) {
  const DeviceParticles particles = problem.on_device.value_or(DeviceParticles{
      static_cast<int>(problem.size()), problem.positions.data(), nullptr, problem.masses.data(),
      problem.charges.empty() ? nullptr : problem.charges.data()});
  const auto largest = [&](const auto& values) {
    return reduce(problem.on_device ? device : Device::cpu(1), list_of(particles), Bounds().upper,
                  Largest{}, values);
  };
  const Bounds bounds{-1.0 * largest(SignedPosition{particles.positions, -1}),
                      largest(SignedPosition{particles.positions, 1})};
  const auto [farthest, mass, charge] = largest(DistanceMassAndCharge{particles});
  return {bounds, farthest, mass, charge};
}

bool are_valid(const Device& device, const DeviceParticles& particles, bool must_differ) {
  if (find_first(device, list_of(particles), IsInvalid{particles})) return false;
  if (!must_differ) return true;
  // The table is at most half full.
  const int slot_bits =
      1 + static_cast<int>(std::bit_width(static_cast<unsigned>(particles.count)));
  const Buffer<int> slots(device, std::size_t{1} << slot_bits);
  return !find_first(device, list_of(particles),
                     MeetsTwin{particles.positions, slots.data(), slot_bits});
}

}  // namespace halostep::particles
