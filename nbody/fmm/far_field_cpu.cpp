// The translations of far_field.hpp on the CPU. A thread takes one cell of targets at a time, and
// as many cells of its list as a vector has lanes.

#include <cstring>
#include <utility>

#include <halostep/core/detail/device/denormals.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/nbody/fmm/far_field.hpp>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "halostep/nbody/fmm/far_field_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace halostep::nbody::HWY_NAMESPACE {
namespace {

#include <halostep/core/detail/math/pair_math_simd.inc>
template <class V, class Number>
HWY_INLINE V constant(Number value) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}
#undef HALOSTEP_PAIR_FUNCTION
#define HALOSTEP_PAIR_FUNCTION HWY_INLINE
#include <halostep/nbody/fmm/far_terms.inc>

/// One vector's worth of the cells of a list.
template <class Real>
class Batch {
 public:
  using V = hn::Vec<hn::ScalableTag<Real>>;
  static constexpr hn::ScalableTag<Real> lanes{};
  static constexpr int width = hn::MaxLanes(lanes);

  Batch(const FarField& job, int index)
      : job_(&job),
        target_(&job.targets[index]),
        count_(job.far.lists[index].count),
        reader_(job.far.chunks, job.far.lists[index]) {}

  /// Moves on to the next cells, if there are any. A batch that is not full repeats its last cell.
  HWY_INLINE bool advance() {
    first_ += width;
    if (first_ >= count_) return false;
    for (int lane = 0; lane < width; ++lane) {
      const Entry entry = reader_(std::min(first_ + lane, count_ - 1));
      const Cell& source = job_->far.sources[entry.cell];
      for (int axis = 0; axis < 3; ++axis) {
        placement_[axis][lane] = static_cast<Real>(target_->centre[axis] - source.centre[axis] -
                                                   job_->far.images[entry.image][axis]);
      }
      placement_[3][lane] = static_cast<Real>(source.radius);
      multipoles_[lane] = job_->multipoles.of<Real>(entry.cell);
    }
    return true;
  }

  /// The repeated cells get derivatives of zero.
  template <int Limit>
  HWY_INLINE void measure(int order, Separation<V, Limit>& separation) const {
    const auto row = [&](int part) HWY_ATTR { return hn::Load(lanes, placement_[part].data()); };
    separation.measure(*job_, order, {row(0), row(1), row(2)}, row(3),
                       constant<V>(target_->radius));
    const auto exists = hn::FirstN(lanes, std::min(count_ - first_, width));
    for (int j = 0; j <= order; ++j)
      separation.radial[j] = hn::IfThenElseZero(exists, separation.radial[j]);
    separation.laplacian = hn::IfThenElseZero(exists, separation.laplacian);
  }

  /// Transposes the cells' multipoles into one vector for each term, in whole groups.
  HWY_INLINE void load_multipoles(int groups, V* to) const {
    constexpr int size = Expansions::group_size;
    auto* staged = reinterpret_cast<Real*>(to);
    for (int lane = 0; lane < width; ++lane) {
      for (int group = 0; group < groups; ++group) {
        std::memcpy(staged + (group * width + lane) * size,
                    multipoles_[lane] + group * Expansions::group_stride, size * sizeof(Real));
      }
    }
    for (int group = 0; group < groups; ++group) {
      std::array<V, size> terms;
      hn::LoadInterleaved4(lanes, staged + group * width * size, terms[0], terms[1], terms[2],
                           terms[3]);
      for (int k = 0; k < size; ++k)
        hn::Store(terms[k], lanes, staged + (group * size + k) * width);
    }
  }

  static HWY_INLINE double total(V sums) { return hn::GetLane(hn::SumOfLanes(lanes, sums)); }

 private:
  alignas(64) std::array<std::array<Real, width>, 4> placement_;
  std::array<const Real*, width> multipoles_;
  const FarField* job_;
  const Cell* target_;
  int count_;
  int first_ = -width;
  ListReader reader_;
};

template <class V, int Groups>
struct Transposed {
  std::array<V, Groups * Expansions::group_size> terms;

  template <int M>
  [[nodiscard]] HWY_INLINE V get() const {
    return terms[M];
  }
};

template <class Real, int Order>
HWY_NOINLINE void translate_unrolled(const FarField& job, int index) {
  using V = Batch<Real>::V;
  using Translation = UnrolledTranslation<V, Order, false>;
  constexpr int groups = divide_up(Translation::count, Expansions::group_size);
  typename Translation::Coefficients local;
  local.fill(constant<V>(0));
  for (Batch<Real> batch(job, index); batch.advance();) {
    Transposed<V, groups> multipoles;
    batch.load_multipoles(groups, multipoles.terms.data());
    Translation translation;
    batch.measure(Order, translation.separation);
    translation.add(multipoles, local);
  }
  for (int n = 0; n < Translation::count; ++n)
    job.locals.add(index, n, Batch<Real>::total(local[n]));
}

/// Its three arrays take up to 186 KiB of the stack.
template <class Real>
HWY_NOINLINE void translate_by_tables(const FarField& job, int index) {
  using V = Batch<Real>::V;
  const TermView& terms = job.terms;
  const int active = terms.active_up_to[terms.order];
  constexpr int most = term_count(max_order) + Expansions::group_size;
  std::array<V, most> local;
  std::array<V, most> multipoles;
  std::array<V, most> derivatives;
  std::fill_n(local.begin(), active, constant<V>(0));
  SofteningTerms<V> softening;

  for (Batch<Real> batch(job, index); batch.advance();) {
    batch.load_multipoles(job.multipoles.groups, multipoles.data());
    Separation<V, max_order> separation;
    batch.measure(terms.order, separation);
    for (int degree = 0; degree <= terms.order; ++degree) {
      for (int k = terms.steps_up_to[degree] - 1; k > 0; --k)
        derivatives[k] = derivative_by(terms.steps[k], separation.direction, derivatives.data(), 1);
      derivatives[0] = separation.radial[terms.order - degree];
    }
    softening.add(separation, multipoles[0], multipoles[zz_term] * separation.source_scale[2]);
    for (int m = 0; m < active; ++m) {
      const ActiveTerm term = terms.active[m];
      multipoles[m] = multipoles[term.index] * separation.source_scale[term.degree];
    }
    for (int n = 0; n < active; ++n) {
      const ActiveTerm term = terms.active[n];
      local[n] = multiply_add(contraction(terms, term, derivatives.data(), multipoles.data(), 1),
                              separation.target_scale[term.degree], local[n]);
    }
  }
  for (int n = 0; n < active; ++n)
    job.locals.add(index, terms.active[n].index, Batch<Real>::total(local[n]));
  if (!job.neglects_softening()) return;
  std::array<double, 4> totals{};
  for (int i = 0; i < 4; ++i) totals[i] = Batch<Real>::total(softening.sums[i]);
  SofteningTerms<V>::store(job.locals, index, totals);
}

/// Unrolling repays its compilation only in single precision, and with wide vectors.
void translate_cell(const FarField& job, int index) {
  if (!job.locals.is_single) return translate_by_tables<double>(job, index);
#if defined(__OPTIMIZE__) && (!HWY_ARCH_X86 || HWY_TARGET <= HWY_AVX2)
  if (job.terms.order == min_order) return translate_unrolled<float, min_order>(job, index);
#endif
  translate_by_tables<float>(job, index);
}

}  // namespace
}  // namespace halostep::nbody::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halostep::nbody {

HWY_EXPORT(translate_cell);

void translate_on_cpu(int threads, const FarField& job) {
#pragma omp parallel num_threads(threads) if (job.cells.count > 1)
  {
    // High powers of small ratios underflow, and denormal arithmetic is slow.
    const FlushDenormals flush_denormals;
#pragma omp for schedule(dynamic, 4)
    for (int index = job.cells.first; index < job.cells.end(); ++index) {
      if (job.far.lists[index].count > 0) HWY_DYNAMIC_DISPATCH(translate_cell)(job, index);
    }
  }
}

}  // namespace halostep::nbody
#endif
