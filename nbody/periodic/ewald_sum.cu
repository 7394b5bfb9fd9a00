#include <bit>
#include <numbers>

#include <halostep/core/detail/math/multiply_add.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/core/detail/parallel/widest_simd.hpp>
#include <halostep/nbody/periodic/ewald_sum.hpp>

namespace halostep::nbody {
namespace {

HALOSTEP_HOST_DEVICE int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

struct ShortRange {
  [[maybe_unused]] static constexpr int resident_warps = 24;
  static constexpr int block_size = 64;  // the bits of a word
  using Values = std::array<double, 4>;

  PairSums job;
  Vector3 per_period;
  double alpha;
  double cutoff;
  Index3 images;   ///< on each side of the nearest one
  double at_zero;  ///< minus the smooth part of a source on its target

  HALOSTEP_HOST_DEVICE void operator()(int index, std::int64_t* /*scratch*/) const {
    if (!job.has_work(index)) return;
    const LeafTargets leaf = job.targets.leaf(job.cell_of(index));
    const Range sources = job.range_of(index);
    warp::each(leaf.count(), [&](int i) {
      const Index3 node = leaf.node(i);
      const Target target = leaf.at(node);
      Values values{};
      for (int first = sources.first; first < sources.end(); first += block_size) {
        add_block(target.position, {first, std::min(sources.end() - first, +block_size)},
                  job.excludes_self ? node.x : -1, values);
      }
      for (int output = 0; output < 4; ++output)
        job.sums.add(job.first_slot(index) + target.slot, output, values[output]);
    });
  }

  /// From the nearest image of a source. It has no branch, so that a loop over it is vectorised.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Vector3 offset(const Vector3& target,
                                                    std::int64_t source) const {
    constexpr double rounder = 0x1.8p52;  // a sum with this has no fraction
    const auto along = [&](int axis) {
      const double plain = target[axis] - job.sources.positions(axis, source);
      const double boxes = multiply_add(plain, per_period[axis], rounder) - rounder;
      return multiply_add(boxes, -job.kernel.period[axis], plain);
    };
    return {along(0), along(1), along(2)};
  }

  /// A bit for each source whose shifted image lies within the cutoff.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::uint64_t in_range(const Vector3& target, Range block,
                                                            const Vector3& shift) const {
    std::uint64_t bits = 0;
    with_widest_simd_on_cpu([&] {
      std::uint64_t found = 0;
      for (std::int64_t i = 0; i < block.count; ++i) {
        const Vector3 d = offset(target, block.first + i) + shift;
        found |= (dot(d, d) < cutoff * cutoff ? std::uint64_t{1} : 0) << i;
      }
      bits = found;
    });
    return bits;
  }

  /// Few sources are in range, and they differ from one target to the next. Finding them first lets
  /// the lanes of a warp evaluate the costly terms together.
  HALOSTEP_HOST_DEVICE void add_block(const Vector3& target, Range block, int self,
                                      Values& values) const {
    const Vector3& period = job.kernel.period;
    for (int z = -images.z; z <= images.z; ++z) {
      for (int y = -images.y; y <= images.y; ++y) {
        for (int x = -images.x; x <= images.x; ++x) {
          const Vector3 shift{x * period[0], y * period[1], z * period[2]};
          for (std::uint64_t bits = in_range(target, block, shift); bits != 0; bits &= bits - 1) {
            const int source = block.first + lowest_bit(bits);
            const Vector3 d = offset(target, source) + shift;
            add_image(d, job.sources.strengths(0, source), source == self && dot(d, d) == 0,
                      values);
          }
        }
      }
    }
  }

  HALOSTEP_HOST_DEVICE void add_image(const Vector3& d, double strength, bool is_self,
                                      Values& values) const {
    const double squared = dot(d, d) + job.kernel.squared_softening;
    if (is_self || squared <= job.kernel.coincidence_threshold<double>()) {
      values[scalar_output] += strength * at_zero;
      return;
    }
    const double distance = std::sqrt(squared);
    const double scalar = std::erfc(alpha * distance) / distance;
    const double radial =
        (scalar + 2 * std::numbers::inv_sqrtpi * alpha * std::exp(-alpha * alpha * squared)) /
        squared;
    for (int axis = 0; axis < 3; ++axis) values[axis] += strength * radial * d[axis];
    values[scalar_output] += strength * scalar;
  }
};

Index3 images_within(const Vector3& period, double cutoff) {
  const auto most = [&](int axis) { return static_cast<int>(std::lround(cutoff / period[axis])); };
  return {most(0), most(1), most(2)};
}

}  // namespace

// Both sums fall off as exp(-s^2), with s = alpha distance = wave_number / (2 alpha).
EwaldCutoffs EwaldCutoffs::choose(const Vector3& period, double accuracy, double sources,
                                  double targets) {
  // What each step costs, in pairs.
  constexpr double per_test = 4;
  constexpr double per_image = 80;
  constexpr double per_wave_and_source = 2;
  constexpr double per_wave_and_target = 7;
  // The distances that are tried, in units of the box's mean side.
  constexpr double shortest = 0.05;
  constexpr double growth = 1.1;
  constexpr int tries = 50;

  const double s = std::sqrt(-std::log(accuracy));
  const double volume = period[0] * period[1] * period[2];
  const auto ball = [](double radius) { return 4 * std::numbers::pi / 3 * std::pow(radius, 3); };
  EwaldCutoffs best{};
  for (int i = 0; i < tries; ++i) {
    const double distance = shortest * std::pow(growth, i) * std::cbrt(volume);
    const double wave_number = 2 * s * s / distance;
    const Index3 images = images_within(period, distance);
    const auto tests = static_cast<double>((images + images + Index3{1, 1, 1}).product());
    const double waves = ball(wave_number / (2 * std::numbers::pi)) * volume / 2;
    const double cost =
        sources * targets * (per_test * tests + per_image * ball(distance) / volume) +
        (sources * per_wave_and_source + targets * per_wave_and_target) * waves;
    if (i == 0 || cost <= best.cost) best = {distance, wave_number, s / distance, cost};
  }
  return best;
}

EwaldSum::EwaldSum(Device device, const ScaledKernel& kernel, const EwaldCutoffs& cutoffs)
    : device_(std::move(device)),
      split_{cutoffs.alpha, kernel.period, kernel.squared_softening},
      cutoff_(cutoffs.distance),
      series_(device_, split_, cutoffs.wave_number) {}

void EwaldSum::add_short_range(const PairSums& job) const {
  const double softening = std::sqrt(split_.squared_softening);
  const double at_zero = softening > 0 ? -std::erf(split_.alpha * softening) / softening
                                       : -2 * std::numbers::inv_sqrtpi * split_.alpha;
  if (job.jobs() == 0) return;
  for_each_warp(device_, job.jobs(), {},
                ShortRange{job,
                           {1 / split_.period[0], 1 / split_.period[1], 1 / split_.period[2]},
                           split_.alpha,
                           cutoff_,
                           images_within(split_.period, cutoff_),
                           at_zero});
}

}  // namespace halostep::nbody
