// The step of stencil.hpp on the CPU, one row at a time. The first pass sums the three or nine rows
// around it into a buffer, with aligned loads. The second applies the weights of x to that buffer.
// A single asset needs only the second pass, and its whole grid stays in the L1 cache.

#include <hwy/aligned_allocator.h>
#include <omp.h>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/device/denormals.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/option/detail/stepping/step.hpp>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "halostep/solvers/option/detail/stepping/step_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace halostep::option::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A DistributedArray pads its rows to this many values, and has as many before and after it.
constexpr int line = memory_alignment / sizeof(double);
using Tag = hn::CappedTag<double, line>;
using Vector = hn::Vec<Tag>;

/// Writes the values beyond both ends of a row.
HWY_INLINE void extrapolate(double* row, int count, double growth, double decay) {
  row[-1] = row[0] + (row[0] - row[1]) * decay;
  row[count] = row[count - 1] + (row[count - 1] - row[count - 2]) * growth;
}

/// SmoothPasting::next_premium for a vector.
HWY_INLINE Vector next_premiums(const SmoothPasting& pasting, Vector expected, Vector cost) {
  const Tag tag;
  const Vector excess = hn::NegMulAdd(hn::Set(tag, 0.5), cost, expected);
  const auto is_near =
      hn::And(hn::Gt(excess, hn::Zero(tag)),
              hn::Gt(hn::MulSub(hn::Set(tag, pasting.limit), cost, expected), hn::Zero(tag)));
  const Vector sum = hn::MulAdd(hn::Set(tag, pasting.steepness), excess, cost);
  const Vector root = hn::Sqrt(hn::IfThenElseZero(is_near, hn::Mul(sum, cost)));
  const Vector square = hn::NegMulAdd(hn::Set(tag, 2), root, hn::Add(sum, cost));
  return hn::Max(hn::IfThenElse(is_near, hn::Mul(hn::Set(tag, pasting.scale), square),
                                hn::Sub(expected, cost)),
                 hn::Zero(tag));
}

/// The second pass over a row: X smooth + Dx cross, and then the exercise if there is a cost.
template <bool HasCross>
struct RowPass {
  Weights along_x;
  SmoothPasting pasting;
  const double* smooth;
  const double* cross;
  const double* cost;
  double* to;

  [[nodiscard]] HWY_INLINE Vector expectation(std::int64_t x) const {
    const Tag tag;
    Vector sum = hn::Mul(hn::Set(tag, along_x[1]), hn::Load(tag, smooth + x));
    sum = hn::MulAdd(hn::Set(tag, along_x[0]), hn::LoadU(tag, smooth + x - 1), sum);
    sum = hn::MulAdd(hn::Set(tag, along_x[2]), hn::LoadU(tag, smooth + x + 1), sum);
    if constexpr (!HasCross) return sum;
    const Vector rise = hn::Sub(hn::LoadU(tag, cross + x + 1), hn::LoadU(tag, cross + x - 1));
    return hn::MulAdd(hn::Set(tag, 0.5), rise, sum);
  }

  /// Takes the plain step, and gives a vector that is positive where that is not enough.
  [[nodiscard]] HWY_INLINE Vector plain_premiums(std::int64_t x) const {
    const Tag tag;
    const Vector expected = expectation(x);
    const Vector costs = hn::Load(tag, cost + x);
    hn::Store(hn::Max(hn::Sub(expected, costs), hn::Zero(tag)), tag, to + x);
    return hn::Min(hn::NegMulAdd(hn::Set(tag, 0.5), costs, expected),
                   hn::MulSub(hn::Set(tag, pasting.limit), costs, expected));
  }

  HWY_INLINE void paste_if_near(Vector nearness, std::int64_t x) const {
    const Tag tag;
    if (!hn::AllFalse(tag, hn::Gt(nearness, hn::Zero(tag))))
      hn::Store(next_premiums(pasting, expectation(x), hn::Load(tag, cost + x)), tag, to + x);
  }

  /// It fills whole vectors. Few of them lie on the exercise boundary, and a test for that costs as
  /// much as the step, so four vectors share one.
  HWY_INLINE void run(std::int64_t count) const {
    const Tag tag;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
    std::int64_t x = 0;
    if (cost == nullptr) {
      for (; x < count; x += lanes) hn::Store(expectation(x), tag, to + x);
      return;
    }
    for (; x + 3 * lanes < count; x += 4 * lanes) {
      const Vector first = plain_premiums(x);
      const Vector second = plain_premiums(x + lanes);
      const Vector third = plain_premiums(x + 2 * lanes);
      const Vector fourth = plain_premiums(x + 3 * lanes);
      const Vector nearest = hn::Max(hn::Max(first, second), hn::Max(third, fourth));
      if (HWY_LIKELY(hn::AllFalse(tag, hn::Gt(nearest, hn::Zero(tag))))) continue;
      paste_if_near(first, x);
      paste_if_near(second, x + lanes);
      paste_if_near(third, x + 2 * lanes);
      paste_if_near(fourth, x + 3 * lanes);
    }
    for (; x < count; x += lanes) paste_if_near(plain_premiums(x), x);
  }
};

void step_line(const Step& step, int count) {
  const AxisStencil axis = step.stencil.axes[0];
  const SmoothPasting pasting = step.stencil.pasting;
  const double decay = 1 / axis.growth;
  double* from = step.from.data;
  double* to = step.to.data;
  for (int i = 0; i < count; ++i, std::swap(from, to)) {
    extrapolate(from, step.shape.x, axis.growth, decay);
    RowPass<false>{axis.expectation, pasting, from, nullptr, step.cost.data, to}.run(step.shape.x);
  }
}

/// `Planes` is 1 for two assets and 3 for three.
template <int Planes, bool HasCross>
void step_row(const Step& step, const RowWeights& weights, Index3 first, double* smooth,
              double* cross) {
  const Tag tag;
  const Index3 shape = step.shape;
  constexpr int lowest = 1 - Planes / 2;
  std::array<const double*, std::size_t{3} * Planes> rows{};
  for (int i = 0; i < 3 * Planes; ++i)
    rows[i] = step.from.data + neighbour(first.y, i % 3, shape.y) * step.from.row +
              neighbour(first.z, lowest + i / 3, shape.z) * step.from.plane;
  const RowWeights own = weights;  // the stores cannot change a copy
  for (int x = 0; x < shape.x; x += static_cast<int>(hn::Lanes(tag))) {
    Vector sum = hn::Zero(tag);
    Vector cross_sum = hn::Zero(tag);
#pragma GCC unroll 9
    for (int i = 0; i < 3 * Planes; ++i) {
      const int k = lowest + i / 3;
      const Vector value = hn::Load(tag, rows[i] + x);
      sum = hn::MulAdd(hn::Set(tag, own.smooth[k][i % 3]), value, sum);
      if (HasCross && (k == 1 || i % 3 == 1))
        cross_sum = hn::MulAdd(hn::Set(tag, own.cross[k][i % 3]), value, cross_sum);
    }
    hn::Store(sum, tag, smooth + x);
    if constexpr (HasCross) hn::Store(cross_sum, tag, cross + x);
  }
  const AxisStencil& axis = step.stencil.axes[0];
  extrapolate(smooth, shape.x, axis.growth, 1 / axis.growth);
  if constexpr (HasCross) extrapolate(cross, shape.x, axis.growth, 1 / axis.growth);
  const std::int64_t offset = first.y * step.to.row + first.z * step.to.plane;
  const double* cost = step.cost.data != nullptr ? step.cost.data + offset : nullptr;
  RowPass<HasCross>{axis.expectation,     step.stencil.pasting, smooth, cross, cost,
                    step.to.data + offset}
      .run(shape.x);
}

template <int Planes, bool HasCross>
void step_rows(const Step& step, int first, int end, double* buffer) {
  const Index3 shape = step.shape;
  const RowWeights inner(step.stencil, shape, 1, Planes / 2);
  for (int row = first; row < end; ++row) {
    const Index3 node{0, row % shape.y, row / shape.y};
    const bool is_inner =
        node.y > 0 && node.y + 1 < shape.y && (Planes == 1 || (node.z > 0 && node.z + 1 < shape.z));
    step_row<Planes, HasCross>(
        step, is_inner ? inner : RowWeights(step.stencil, shape, node.y, node.z), node,
        buffer + line, buffer + step.from.row + 3 * std::int64_t{line});
  }
}

/// All the steps for one of the threads of a team, which share the rows.
void step_share(Step step, int count, int thread, int threads) {
  const FlushDenormals flush;
  if (step.shape.y == 1) return step_line(step, count);
  // Smaller covariances than this are rounding errors.
  constexpr double negligible = 1e-14;
  const bool has_cross = std::abs(step.stencil.xy) + std::abs(step.stencil.xz) > negligible;
  const auto for_two = has_cross ? step_rows<1, true> : step_rows<1, false>;
  const auto for_three = has_cross ? step_rows<3, true> : step_rows<3, false>;
  const Box rows = slice({{}, {step.shape.y * step.shape.z, 1, 1}}, 0, thread, threads);
  const std::int64_t length = 2 * (step.from.row + 2 * std::int64_t{line});
  const auto buffer = hwy::AllocateAligned<double>(length);
  std::fill_n(buffer.get(), length, 0.0);
  for (int i = 0; i < count; ++i, std::swap(step.from, step.to)) {
    (step.shape.z == 1 ? for_two : for_three)(step, rows.lower.x, rows.upper.x, buffer.get());
    if (threads > 1) {
#pragma omp barrier
    }
  }
}

}  // namespace
}  // namespace halostep::option::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halostep::option {
namespace {

HWY_EXPORT(step_share);

}  // namespace

void take_steps_on_cpu(int threads, const Step& step, int count) {
  const auto useful =
      static_cast<int>(std::min<std::int64_t>(step.shape.product() / min_parallel_nodes, threads));
  if (useful <= 1 || step.shape.y == 1) return HWY_DYNAMIC_DISPATCH(step_share)(step, count, 0, 1);
#pragma omp parallel num_threads(useful)
  HWY_DYNAMIC_DISPATCH(step_share)(step, count, omp_get_thread_num(), omp_get_num_threads());
}

}  // namespace halostep::option
#endif
