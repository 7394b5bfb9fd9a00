#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/core/detail/parallel/widest_simd.hpp>
#include <halostep/nbody/fmm/downward_pass.hpp>
#include <halostep/nbody/fmm/shifts.hpp>

namespace halostep::nbody {
namespace {

/// Horner's scheme in x, then y, then z, for the value and the gradient of a polynomial at `Width`
/// points at once.
template <int Width>
struct Horner {
  using Lanes = std::array<double, Width>;

  std::array<Lanes, 3> at;

  /// The gradient's three components, and the value. A GPU unrolls the loops of the low orders.
  HALOSTEP_HOST_DEVICE std::array<Lanes, 4> operator()(int order, const double* next) const {
#ifdef __CUDA_ARCH__
    if (order == 5) return evaluate<5>(order, next);
    if (order == 6) return evaluate<6>(order, next);
    if (order == 7) return evaluate<7>(order, next);
    if (order == 8) return evaluate<8>(order, next);
#endif
    return evaluate<0>(order, next);
  }

  template <int FixedOrder>
  HALOSTEP_HOST_DEVICE std::array<Lanes, 4> evaluate(int order, const double* next) const {
    if (FixedOrder > 0) order = FixedOrder;
    std::array<Lanes, 4> in_z{};
    HALOSTEP_GPU_UNROLL
    for (int z = order; z >= 0; --z) {
      std::array<Lanes, 3> in_y{};
      HALOSTEP_GPU_UNROLL
      for (int y = order - z; y >= 0; --y) {
        std::array<Lanes, 2> in_x{};
        in_x[1].fill(*next++);
        HALOSTEP_GPU_UNROLL
        for (int x = order - z - y; x > 0; --x) {
          const double coefficient = *next++;
          step(in_x[0], 0, in_x[1]);
          for (int i = 0; i < Width; ++i)
            in_x[1][i] = multiply_add(in_x[1][i], at[0][i], coefficient);
        }
        step(in_y[0], 1, in_x[0]);
        step(in_y[1], 1, in_y[2]);
        step(in_y[2], 1, in_x[1]);
      }
      step(in_z[0], 2, in_y[0]);
      step(in_z[1], 2, in_y[1]);
      step(in_z[2], 2, in_z[3]);
      step(in_z[3], 2, in_y[2]);
    }
    return in_z;
  }

  HALOSTEP_HOST_DEVICE void step(Lanes& sum, int axis, const Lanes& added) const {
    for (int i = 0; i < Width; ++i) sum[i] = multiply_add(sum[i], at[axis][i], added[i]);
  }
};

struct Descend : DownwardPass {
  [[maybe_unused]] static constexpr int resident_warps = 32;

  int first;

  HALOSTEP_HOST_DEVICE void operator()(int job, std::int64_t* memory) const {
    const int index = first + job;
    const Cell cell = targets.cells[index];
    auto* total = reinterpret_cast<double*>(memory);
    double* scratch = total + terms.count();
    warp::each(terms.count(), [&](int k) { total[k] = locals.load(index, k); });
    if (terms.is_harmonic) unfold(total);
    if (cell.parent < 0 && outer != nullptr)
      warp::each(terms.count(), [&](int k) { total[k] += outer[k]; });
    if (cell.parent >= 0 && !targets.are_single()) {
      Shifter(terms, scratch)
          .add_local(
              targets.cells[cell.parent], cell, [&](int k) { return locals.load(cell.parent, k); },
              total);
    }
    if (!cell.is_leaf())
      return warp::each(terms.count(), [&](int k) { locals.store(index, k, total[k]); });

    warp::each(terms.count(), [&](int k) {
      scratch[terms.terms[k].horner_place] = k > 0 ? total[k] / terms.terms[k].factorial : 0;
    });
    with_widest_simd_on_cpu([&] { evaluate(index, cell, total[0], scratch); });
  }

  /// See TermView::is_harmonic. The terms that are not active start from zero, or from a derivative
  /// of the Laplacian; see SofteningTerms.
  HALOSTEP_HOST_DEVICE void unfold(double* total) const {
    for (int z = 2; z <= terms.order; ++z) {
      // The terms of one z have the numbers (x, y) of a triangle, whose rows pair up into a
      // rectangle.
      const int side = terms.order - z + 1;
      warp::each(side * (side + 1) / 2, [&](int i) {
        const int x = i % (side + 1);
        const int y = i / (side + 1);
        const Index3 n = x < side - y ? Index3{x, y, z} : Index3{side - x, side - 1 - y, z};
        total[index_of(n)] -=
            total[index_of(n + Index3{2, 0, -2})] + total[index_of(n + Index3{0, 2, -2})];
      });
    }
  }

  HALOSTEP_HOST_DEVICE void evaluate(int index, const Cell& cell, double constant,
                                     const double* coefficients) const {
    constexpr int width = warp::lanes == 1 ? 8 : 1;  // the CPU vectorises over targets
    const LeafTargets leaf = targets.leaf(index);
    const double scale = per_radius(cell);
    // The exponential form's vector is its gradient divided by minus the decay.
    const bool is_exponential = kernel.form == KernelForm::exponential;
    const double sign = !is_exponential ? -1 : kernel.decay > 0 ? -1 / kernel.decay : 0;
    warp::each(divide_up(leaf.count(), width), [&](int batch) {
      Horner<width> horner{};
      std::array<std::int64_t, width> slots{};
      for (int i = 0; i < width; ++i) {
        const Target target = leaf.at(leaf.node(std::min(batch * width + i, leaf.count() - 1)));
        slots[i] = target.slot;
        for (int axis = 0; axis < 3; ++axis)
          horner.at[axis][i] = (target.position[axis] - cell.centre[axis]) * scale;
      }
      const auto values = horner(terms.order, coefficients);
      for (int i = 0; i < width && batch * width + i < leaf.count(); ++i) {
        for (int axis = 0; axis < 3; ++axis) sums.add(slots[i], axis, sign * values[axis][i]);
        sums.add(slots[i], scalar_output, constant + cell.radius * values[3][i]);
      }
    });
  }
};

}  // namespace

void DownwardPass::run(const Device& device, Range cells) const {
  const int doubles = terms.count() + Shifter::scratch_size(terms.order);
  for_each_warp(device, cells.count, {doubles * int{sizeof(double)}}, Descend{*this, cells.first});
}

}  // namespace halostep::nbody
