#include <numbers>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/math/multiply_add.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/core/detail/parallel/widest_simd.hpp>
#include <halostep/nbody/periodic/fourier_series.hpp>

namespace halostep::nbody {
namespace {

/// A complex number, usually of modulus 1.
struct alignas(16) Phase {
  double cos;
  double sin;

  HALOSTEP_HOST_DEVICE static Phase of(double angle) { return {std::cos(angle), std::sin(angle)}; }
  HALOSTEP_HOST_DEVICE Phase operator*(const Phase& by) const {
    return {multiply_add(cos, by.cos, -sin * by.sin), multiply_add(sin, by.cos, cos * by.sin)};
  }
};

/// A row has the cosine and the sine of k_x x for each wave, in turn. Its structure factors are
/// these times cos(phi), and then these times sin(phi).
constexpr int values_per_row = 2 * WaveRow::length;
constexpr int factors_per_row = 2 * values_per_row;

/// The structure factors of a group of rows, over one part of the sources. The phases of a batch of
/// sources along each axis are tabulated once for all the rows.
struct SumFactors {
  [[maybe_unused]] static constexpr int resident_warps = 16;
  /// A GPU keeps one row in the registers of each lane. A CPU takes more, to repay the tables.
  static constexpr int rows_on_cpu = 128;
  static constexpr int rows_per_lane = warp::lanes == 1 ? rows_on_cpu : 1;
  using Factors = std::array<std::array<double, factors_per_row>, rows_per_lane>;

  const WaveRow* rows;
  int row_count;
  Vector3 step;
  Index3 most;
  SourceView sources;
  int source_count;
  int batch;
  int parts;
  double* partial_factors;

  /// A source's table has the phases along x, y and z in turn. Those along z include its strength.
  HALOSTEP_HOST_DEVICE static int table_start(Index3 most, int axis) {
    return (axis > 0 ? most.x + 1 : 0) + (axis > 1 ? most.y + 1 : 0) + (axis > 2 ? most.z + 1 : 0);
  }

  HALOSTEP_HOST_DEVICE void operator()(int job, std::int64_t* scratch) const {
    with_widest_simd_on_cpu([&] { sum(job, reinterpret_cast<Phase*>(scratch)); });
  }

  HALOSTEP_HOST_DEVICE void sum(int job, Phase* tables) const {
    const Box part = slice({{}, {source_count, 1, 1}}, 0, job % parts, parts);
    const int first_row = (job / parts * warp::lanes + warp::lane()) * rows_per_lane;
    const int own_rows = std::min(row_count - first_row, +rows_per_lane);
    Factors factors{};
    for (int first = part.lower.x; first < part.upper.x; first += batch) {
      const int count = std::min(part.upper.x - first, batch);
      warp::each(3 * count, [&](int i) {
        tabulate(first + i % count, i / count, tables + i % count * table_start(most, 3));
      });
      for (int i = 0; i < rows_per_lane && i < own_rows; ++i)
        accumulate(rows[first_row + i].first, tables, count, factors[i]);
    }
    for (int i = 0; i < rows_per_lane && i < own_rows; ++i) {
      double* to = partial_factors + (job % parts * row_count + first_row + i) * factors_per_row;
      HALOSTEP_GPU_UNROLL
      for (int k = 0; k < factors_per_row; ++k) to[k] = factors[i][k];
    }
  }

  HALOSTEP_HOST_DEVICE void tabulate(int source, int axis, Phase* table) const {
    const Phase rotation = Phase::of(step[axis] * sources.positions(axis, source));
    Phase phase{axis == 2 ? sources.strengths(0, source) : 1, 0};
    for (int i = table_start(most, axis); i < table_start(most, axis + 1); ++i) {
      table[i] = phase;
      phase = phase * rotation;
    }
  }

  HALOSTEP_HOST_DEVICE void accumulate(Index3 wave, const Phase* table, int count,
                                       std::array<double, factors_per_row>& factors) const {
    std::array<double, factors_per_row> sums = factors;
    for (int source = 0; source < count; ++source, table += table_start(most, 3)) {
      Phase along_y = table[table_start(most, 1) + std::abs(wave.y)];
      if (wave.y < 0) along_y.sin = -along_y.sin;
      const Phase across = along_y * table[table_start(most, 2) + wave.z];
      const auto* along_x =
          static_cast<const double*>(__builtin_assume_aligned(table + wave.x, alignof(Phase)));
      HALOSTEP_GPU_UNROLL
      for (int k = 0; k < values_per_row; ++k) {
        sums[k] = multiply_add(along_x[k], across.cos, sums[k]);
        sums[values_per_row + k] = multiply_add(along_x[k], across.sin, sums[values_per_row + k]);
      }
    }
    factors = sums;
  }
};

struct SumSeries {
  [[maybe_unused]] static constexpr int resident_warps = 16;

  const WaveRow* rows;
  int row_count;
  Vector3 step;
  const double* factors;
  PlaneView targets;
  const int* slots;
  int target_count;
  Sums sums;

  HALOSTEP_HOST_DEVICE void operator()(int batch, std::int64_t* /*scratch*/) const {
    const int first = batch * warp::gpu_lanes;
    warp::each(std::min(target_count - first, +warp::gpu_lanes), [&](int i) { add_to(first + i); });
  }

  HALOSTEP_HOST_DEVICE void add_to(int target) const {
    const Vector3 position = targets.vector(target);
    const Phase rotation = Phase::of(step[0] * position[0]);
    std::array<double, 4> values{};
    for (int row = 0; row < row_count; ++row) add_row(row, position, rotation, values);
    for (int output = 0; output < 4; ++output) sums.add(slots[target], output, values[output]);
  }

  HALOSTEP_HOST_DEVICE void add_row(int row, const Vector3& position, const Phase& rotation,
                                    std::array<double, 4>& values) const {
    const Index3 first = rows[row].first;
    const Vector3 wave{first.x * step[0], first.y * step[1], first.z * step[2]};
    const Phase across = Phase::of(wave[1] * position[1] + wave[2] * position[2]);
    Phase along = first.x == 0 ? Phase{1, 0} : Phase::of(wave[0] * position[0]);
    // The coefficients of cos(phi) and sin(phi) in the potential, and in minus its slope along x.
    std::array<double, 2> potential{};
    std::array<double, 2> slope{};
    for (int i = 0; i < WaveRow::length; ++i, along = along * rotation) {
      const double weight = rows[row].weights[i];
      for (int half = 0; half < 2; ++half) {
        const double* factor = factors + row * factors_per_row + half * values_per_row + 2 * i;
        const Phase product = along * Phase{factor[0], -factor[1]};
        potential[half] = multiply_add(weight, product.cos, potential[half]);
        slope[half] = multiply_add(weight * (wave[0] + i * step[0]), product.sin, slope[half]);
      }
    }
    const double by_phi = potential[0] * across.sin - potential[1] * across.cos;
    values[0] += slope[0] * across.cos + slope[1] * across.sin;
    values[1] += wave[1] * by_phi;
    values[2] += wave[2] * by_phi;
    values[scalar_output] += potential[0] * across.cos + potential[1] * across.sin;
  }
};

double weight_of(const EwaldSplit& split, const Vector3& wave) {
  if (wave == Vector3{}) return -split.mean();
  return (wave[0] != 0 ? 2 : 1) * (wave[1] != 0 || wave[2] != 0 ? 2 : 1) *
         split.amplitude(dot(wave, wave));
}

/// The rows that start within a sphere, with x from 0 on, and (y, z) in half of its plane.
std::vector<WaveRow> rows_within(const EwaldSplit& split, const Vector3& step, Index3 most,
                                 double radius) {
  std::vector<WaveRow> rows;
  for (int x = 0; x <= most.x; x += WaveRow::length) {
    for (int z = 0; z <= most.z; ++z) {
      for (int y = z == 0 ? 0 : -most.y; y <= most.y; ++y) {
        const Vector3 first{x * step[0], y * step[1], z * step[2]};
        if (length(first) > radius) continue;
        WaveRow& row = rows.emplace_back(WaveRow{{x, y, z}, {}});
        for (int i = 0; i < WaveRow::length; ++i)
          row.weights[i] = weight_of(split, first + Vector3{i * step[0], 0, 0});
      }
    }
  }
  return rows;
}

}  // namespace

FourierSeries::FourierSeries(Device device, const EwaldSplit& split, double max_wave_number)
    : device_(std::move(device)) {
  for (int axis = 0; axis < 3; ++axis) {
    step_[axis] = 2 * std::numbers::pi / split.period[axis];
    most_[axis] = static_cast<int>(max_wave_number / step_[axis]);
  }
  most_.x = divide_up(most_.x + 1, WaveRow::length) * WaveRow::length - 1;
  rows_ = Buffer<WaveRow>(device_, rows_within(split, step_, most_, max_wave_number));
  factors_ = Buffer<double>(device_, rows_.span().size() * factors_per_row);
}

void FourierSeries::sum_factors(const SourceView& sources, int count) {
  // Larger tables would leave a multiprocessor fewer warps, or overflow a CPU's first cache.
  constexpr int batch_bytes = 12 << 10;
  constexpr int min_sources_per_part = 64;
  const int table_bytes = SumFactors::table_start(most_, 3) * int{sizeof(Phase)};
  HALOSTEP_ASSERT(table_bytes <= WarpShape::max_block_scratch);
  const int batch = std::max(batch_bytes / table_bytes, 1);

  const auto rows = static_cast<int>(rows_.span().size());
  const int groups = divide_up(rows, device_.is_gpu() ? warp::gpu_lanes : SumFactors::rows_on_cpu);
  const int wanted_jobs = device_.is_gpu() ? 1 << 13 : 1 << 8;
  const int parts = std::max(std::min(wanted_jobs / groups, count / min_sources_per_part), 1);
  double* partial = make_room(device_, partial_factors_, parts * factors_.span().size());
  for_each_warp(
      device_, groups * parts, {batch * table_bytes},
      SumFactors{rows_.data(), rows, step_, most_, sources, count, batch, parts, partial});
  zero(device_, factors_.data(), factors_.span().size_bytes());
  add_up(device_, partial, parts, factors_.span());
}

void FourierSeries::add(const Communicator& comm, const SourceView& sources, int source_count,
                        const PlaneView& targets, const int* slots, int target_count,
                        const Sums& sums) {
  const ProfileRange range("nbody: Fourier series");
  comm.collective_try([&] { sum_factors(sources, source_count); });
  if (comm.size() > 1) {
    std::vector<double> all = to_host(device_, factors_.span());
    comm.sum_in_place(all);
    transfer(device_, all.data(), factors_.data(), factors_.span().size_bytes());
  }
  if (target_count == 0) return;
  for_each_warp(device_, divide_up(target_count, warp::gpu_lanes), {},
                SumSeries{rows_.data(), static_cast<int>(rows_.span().size()), step_,
                          factors_.data(), targets, slots, target_count, sums});
}

}  // namespace halostep::nbody
