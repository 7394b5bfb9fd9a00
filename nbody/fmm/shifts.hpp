#pragma once
// Moves an expansion from one cell to another, for a warp. With d the offset of the new centre from
// the old one, the binomial theorem gives
//
//   M'_m = sum over k <= m of M_(m-k) d^k / k!     (M2M)
//   L'_n = sum over k of L_(n+k) d^k / k!          (L2L)
//
// Neither adds any error. Each is a product of three shifts along the axes, which costs O(p^4).

#include <halostep/core/detail/math/multiply_add.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/core/detail/parallel/warp.hpp>
#include <halostep/nbody/fmm/terms.hpp>
#include <halostep/nbody/tree/cell.hpp>

namespace halostep::nbody {

/// A cell of one point has the radius 0, and all offsets within it are 0 too.
HALOSTEP_HOST_DEVICE inline double per_radius(const Cell& cell) {
  return cell.radius > 0 ? 1 / cell.radius : 0;
}

/// Fills `powers[stride * j]` with `first` x^j / j!, for j up to the order.
HALOSTEP_HOST_DEVICE inline void fill_taylor_powers(int order, double first, double x,
                                                    double* powers, int stride = 1) {
  constexpr std::array<double, max_order + 1> reciprocals{
      0,       1,        1.0 / 2,  1.0 / 3,  1.0 / 4,  1.0 / 5,  1.0 / 6,  1.0 / 7, 1.0 / 8,
      1.0 / 9, 1.0 / 10, 1.0 / 11, 1.0 / 12, 1.0 / 13, 1.0 / 14, 1.0 / 15, 1.0 / 16};
  powers[0] = first;
  HALOSTEP_GPU_UNROLL
  for (int j = 1; j <= max_order; ++j) {
    if (j > order) break;
    powers[stride * j] = first *= x * reciprocals[j];
  }
}

class Shifter {
 public:
  /// In doubles.
  HALOSTEP_HOST_DEVICE static int scratch_size(int order) {
    return 2 * term_count(order) + 4 * (order + 1);
  }

  HALOSTEP_HOST_DEVICE Shifter(const TermView& terms, double* scratch)
      : terms_(terms.terms),
        order_(terms.order),
        count_(terms.count()),
        values_(scratch),
        spare_(scratch + count_),
        powers_(scratch + 2 * count_) {}

  /// Adds the multipoles of `from`, which `load(term)` gives, to those of `to`. `lowest` is the
  /// degree of the first multipoles: 1 for dipoles, and otherwise 0.
  template <class Load>
  HALOSTEP_HOST_DEVICE void add_multipoles(const Cell& from, const Cell& to, int lowest,
                                           const Load& load, double* total) {
    const double* ratios = prepare(from, to, per_radius(to), from.radius, lowest);
    warp::each(count_, [&](int k) { values_[k] = load(k) * ratios[terms_[k].degree]; });
    shift<false>();
    warp::each(count_, [&](int k) { total[k] += values_[k]; });
  }

  /// The same for a local expansion.
  template <class Load>
  HALOSTEP_HOST_DEVICE void add_local(const Cell& from, const Cell& to, const Load& load,
                                      double* total) {
    const double* ratios = prepare(from, to, per_radius(from), to.radius, 1);
    warp::each(count_, [&](int k) { values_[k] = k > 0 ? load(k) : 0; });
    shift<true>();
    warp::each(count_, [&](int k) {
      total[k] +=
          k > 0 ? values_[k] * ratios[terms_[k].degree] : load(0) + from.radius * values_[0];
    });
  }

 private:
  /// The shift is done in units of the larger cell's radius. This returns the factor for each
  /// degree that converts between those and the smaller cell's.
  HALOSTEP_HOST_DEVICE const double* prepare(const Cell& from, const Cell& to, double per_larger,
                                             double smaller, int lowest) {
    double* ratios = powers_ + 3 * (order_ + 1);
    warp::each(3, [&](int axis) {
      fill_taylor_powers(order_, 1, (to.centre[axis] - from.centre[axis]) * per_larger,
                         powers_ + axis * (order_ + 1));
    });
    warp::once([&] {
      for (int degree = 0; degree <= order_; ++degree)
        ratios[degree] = degree <= lowest ? 1 : ratios[degree - 1] * smaller * per_larger;
    });
    return ratios;
  }

  template <bool FromHigher>
  HALOSTEP_HOST_DEVICE void shift() {
    for (int axis = 0; axis < 3; ++axis) {
      const double* powers = powers_ + axis * (order_ + 1);
      warp::each(count_, [&](int k) {
        double sum = 0;
        for (int term = k, j = 0; term >= 0; ++j) {
          sum = multiply_add(values_[term], powers[j], sum);
          term = FromHigher ? terms_[term].upper[axis] : terms_[term].lower[axis];
        }
        spare_[k] = sum;
      });
      double* shifted = spare_;
      spare_ = values_;
      values_ = shifted;
    }
  }

  const Term* terms_;
  int order_;
  int count_;
  double* values_;
  double* spare_;
  double* powers_;
};

}  // namespace halostep::nbody
