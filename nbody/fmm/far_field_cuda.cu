// The translations of far_field.hpp on a GPU.

#include <utility>

#include <halostep/core/detail/math/pair_math.cuh>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/nbody/fmm/far_field.hpp>

namespace halostep::nbody {
namespace {

using namespace pair_math;
template <class V, class Number>
__device__ __forceinline__ V constant(Number value) {
  return static_cast<V>(value);
}
#define HALOSTEP_PAIR_FUNCTION __device__ __forceinline__
#include <halostep/nbody/fmm/far_terms.inc>

constexpr int lanes = warp::gpu_lanes;

/// The offset of a target's centre from a source's, and the source's radius.
template <class Real>
struct Placement {
  std::array<Real, 3> offset;
  Real radius;
  int cell;

  __device__ __forceinline__ static Placement of(const FarField& job, const Cell& target,
                                                 Entry entry) {
    const Cell& source = job.far.sources[entry.cell];
    Placement placement{{}, static_cast<Real>(source.radius), entry.cell};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      double offset = target.centre[axis] - source.centre[axis];
      if (job.kernel.is_periodic()) offset -= job.far.images[entry.image][axis];
      placement.offset[axis] = static_cast<Real>(offset);
    }
    return placement;
  }
};

/// Reads a cell's multipoles with one wide load for each group.
template <class Real, bool Harmonic>
struct GroupReader {
  struct alignas(16) Group {
    std::array<Real, Expansions::group_size> values;
  };

  const Real* first;
  Group group;

  template <int M>
  __device__ __forceinline__ Real get() {
    constexpr int place = M % Expansions::group_size;
    if constexpr (place == 0 || !is_active(M - 1, Harmonic))
      group = *reinterpret_cast<const Group*>(first + Expansions::offset_of(M - place));
    return group.values[place];
  }
};

/// All lanes of a warp must call it.
template <class Real>
__device__ __forceinline__ void store_softening(const FarField& job, int index,
                                                const SofteningTerms<Real>& terms) {
  std::array<double, 4> totals{};
#pragma unroll
  for (int i = 0; i < 4; ++i) totals[i] = warp::sum(terms.sums[i]);
  warp::once([&] { SofteningTerms<Real>::store(job.locals, index, totals); });
}

template <int Order, bool Harmonic>
constexpr auto active_terms() {
  std::array<int, Harmonic ? (Order + 1) * (Order + 1) : term_count(Order)> terms{};
  for (int term = 0, count = 0; term < term_count(Order); ++term) {
    if (is_active(term, Harmonic)) terms[count++] = term;
  }
  return terms;
}

/// A warp takes one cell of targets. Each lane sums its share of the list in registers, and reads
/// its next cell while it works on one. At the end the lanes' sums are transposed through shared
/// memory, so that each lane adds up one coefficient.
template <class Real, int Order, bool Harmonic, bool VectorOnly = false>
__global__ void __launch_bounds__(lanes, term_count(Order) * sizeof(Real) < 256 ? 12 : 8)
    unrolled_kernel(const __grid_constant__ FarField job) {
  const int index = job.cells.first + static_cast<int>(blockIdx.x);
  const List list = job.far.lists[index];
  if (list.count == 0) return;
  const auto lane = static_cast<int>(threadIdx.x);
  const Cell& target = job.targets[index];
  const auto radius = static_cast<Real>(target.radius);

  using Translation = UnrolledTranslation<Real, Order, Harmonic, VectorOnly>;
  typename Translation::Coefficients local{};
  SofteningTerms<Real> softening;
  ListReader reader(job.far.chunks, list);
  Placement<Real> next{};
  if (lane < list.count) next = Placement<Real>::of(job, target, reader(lane));
  for (int i = lane; i < list.count; i += lanes) {
    const Placement<Real> source = next;
    if (i + lanes < list.count) next = Placement<Real>::of(job, target, reader(i + lanes));
    Translation translation;
    translation.separation.measure(job, Order, source.offset, source.radius, radius);
    GroupReader<Real, Harmonic> multipoles{job.multipoles.of<Real>(source.cell), {}};
    if (Harmonic) {
      softening.add(translation.separation, multipoles.first[0],
                    multipoles.first[Expansions::offset_of(zz_term)] *
                        translation.separation.source_scale[2]);
    }
    translation.add(multipoles, local);
  }

  constexpr auto active = active_terms<Order, Harmonic>();
  constexpr int count = active.size();
  __shared__ std::array<std::array<Real, lanes + 1>, lanes> transposed;
#pragma unroll
  for (int first = 0; first < count; first += lanes) {
    __syncwarp();
#pragma unroll
    for (int k = 0; k < lanes; ++k) {
      if (first + k < count) transposed[k][lane] = local[active[first + k]];
    }
    __syncwarp();
    if (first + lane >= count) continue;
    Real sum = 0;
#pragma unroll
    for (int other = 0; other < lanes; ++other) sum += transposed[lane][other];
    job.locals.add(index, Harmonic ? job.terms.active[first + lane].index : first + lane, sum);
  }
  if (Harmonic && job.neglects_softening()) store_softening(job, index, softening);
}

/// A block takes one cell of targets, and its list in batches whose coefficients fit in shared
/// memory. A thread works on one cell of the batch, and on a share of the terms.
class TabledTranslation {
 public:
  static constexpr int block_threads = 256;

  /// The sums, a Separation for each cell of a batch, and two arrays of their derivatives.
  static std::size_t shared_bytes(const TermView& terms, int batch) {
    return terms.active_up_to[terms.order] * sizeof(double) +
           batch * (sizeof(Separation<double, max_order>) +
                    2 * terms.steps_up_to[terms.order] * sizeof(double));
  }

  __device__ TabledTranslation(const FarField& job, int batch, double* shared)
      : job_(job),
        terms_(job.terms),
        batch_(batch),
        member_(static_cast<int>(threadIdx.x) % batch),
        share_(static_cast<int>(threadIdx.x) / batch),
        shares_(block_threads / batch),
        active_(terms_.active_up_to[terms_.order]),
        sums_(shared),
        separations_(reinterpret_cast<Separation<double, max_order>*>(shared + active_)),
        derivatives_(reinterpret_cast<double*>(separations_ + batch) + member_),
        spare_(derivatives_ + terms_.steps_up_to[terms_.order] * batch) {}

  __device__ void run(int index) {
    const List list = job_.far.lists[index];
    const Cell& target = job_.targets[index];
    for (auto n = static_cast<int>(threadIdx.x); n < active_; n += block_threads) sums_[n] = 0;
    ListReader reader(job_.far.chunks, list);
    SofteningTerms<double> softening;
    for (int first = 0; first < list.count; first += batch_) {
      // A batch that is not full repeats its last cell, without multipoles.
      const Entry entry = reader(min(first + member_, list.count - 1));
      if (share_ == 0) {
        const auto source = Placement<double>::of(job_, target, entry);
        separations_[member_].measure(job_, terms_.order, source.offset, source.radius,
                                      target.radius);
      }
      __syncthreads();
      derive();
      load_multipoles(entry.cell, first + member_ < list.count);
      if (share_ == 0 && first + member_ < list.count) {
        const Separation<double, max_order>& separation = separations_[member_];
        softening.add(separation, spare_[0],
                      job_.multipoles.load(entry.cell, zz_term) * separation.source_scale[2]);
      }
      contract();
    }
    for (auto n = static_cast<int>(threadIdx.x); n < active_; n += block_threads)
      job_.locals.add(index, terms_.active[n].index, sums_[n]);
    __syncthreads();
    if (threadIdx.x < lanes && job_.neglects_softening()) store_softening(job_, index, softening);
  }

 private:
  /// The sum over the cells of a batch.
  [[nodiscard]] __device__ double over_batch(double value) const {
    for (int gap = batch_ / 2; gap > 0; gap /= 2)
      value += __shfl_xor_sync(warp::all_lanes, value, gap);
    return value;
  }

  __device__ void derive() {
    const Separation<double, max_order>& separation = separations_[member_];
    for (int degree = 0; degree <= terms_.order; ++degree) {
      double* next = spare_;
      for (int k = share_; k < terms_.steps_up_to[degree]; k += shares_) {
        next[k * batch_] =
            k == 0 ? separation.radial[terms_.order - degree]
                   : derivative_by(terms_.steps[k], separation.direction, derivatives_, batch_);
      }
      spare_ = derivatives_;
      derivatives_ = next;
      __syncthreads();
    }
  }

  __device__ void load_multipoles(int cell, bool exists) {
    const double* multipoles = job_.multipoles.of<double>(cell);
    for (int m = share_; m < active_; m += shares_) {
      const ActiveTerm term = terms_.active[m];
      const double scale = exists ? separations_[member_].source_scale[term.degree] : 0;
      spare_[m * batch_] = scale * multipoles[Expansions::offset_of(term.index)];
    }
    __syncthreads();
  }

  /// The first terms have the longest sums, so every other round deals the terms out backwards.
  __device__ void contract() {
    for (int first = 0; first < active_; first += shares_) {
      const int n = first + (first / shares_ % 2 == 0 ? share_ : shares_ - 1 - share_);
      double sum = 0;
      if (n < active_) {
        const ActiveTerm term = terms_.active[n];
        sum = separations_[member_].target_scale[term.degree] *
              contraction(terms_, term, derivatives_, spare_, batch_);
      }
      sum = over_batch(sum);
      if (member_ == 0 && n < active_) sums_[n] += sum;
    }
    __syncthreads();
  }

  const FarField& job_;
  const TermView& terms_;
  int batch_;
  int member_;
  int share_;
  int shares_;
  int active_;
  double* sums_;
  Separation<double, max_order>* separations_;
  double* derivatives_;
  double* spare_;
};

__global__ void __launch_bounds__(TabledTranslation::block_threads, 4)
    tabled_kernel(const __grid_constant__ FarField job, int batch) {
  extern __shared__ double tabled_memory[];  // NOLINT(modernize-avoid-c-arrays)
  const int index = job.cells.first + static_cast<int>(blockIdx.x);
  if (job.far.lists[index].count > 0) TabledTranslation(job, batch, tabled_memory).run(index);
}

using UnrolledKernel = void (*)(FarField);

/// Null if the order is not unrolled.
UnrolledKernel unrolled_for(const FarField& job) {
  const int order = job.terms.order;
  if (!job.locals.is_single)
    return order == min_order ? unrolled_kernel<double, 5, false> : nullptr;
  HALOSTEP_ASSERT(job.terms.is_harmonic == (order > 6));
  const std::array<UnrolledKernel, max_single_gpu_order - min_order + 1> kernels{
      unrolled_kernel<float, 5, false>, unrolled_kernel<float, 6, false>,
      job.is_vector_only ? unrolled_kernel<float, 7, true, true> : unrolled_kernel<float, 7, true>,
      job.is_vector_only ? unrolled_kernel<float, 8, true, true> : unrolled_kernel<float, 8, true>};
  return kernels.at(order - min_order);
}

}  // namespace

void translate_on_gpu(const Device& device, const FarField& job) {
  if (const UnrolledKernel kernel = unrolled_for(job)) {
    kernel<<<job.cells.count, lanes, 0, device.stream()>>>(job);
    return gpu::check_launch();
  }
  constexpr std::size_t max_shared_bytes = 48 << 10;
  int batch = lanes;
  while (TabledTranslation::shared_bytes(job.terms, batch) > max_shared_bytes) batch /= 2;
  tabled_kernel<<<job.cells.count, TabledTranslation::block_threads,
                  TabledTranslation::shared_bytes(job.terms, batch), device.stream()>>>(job, batch);
  gpu::check_launch();
}

}  // namespace halostep::nbody
