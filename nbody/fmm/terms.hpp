#pragma once
// The fast method expands the kernel g in a Cartesian Taylor series (Dehnen 2002). For a source at
// b + y and a target at a + x, with multi-indices m and n and the derivatives D_k of g,
//
//   q g(a + x - b - y) = sum over |n| + |m| <= p of  (x^n / n!) D_(n+m)(a - b) q (-y)^m / m!.
//
// This holds for any kernel that depends only on the distance, with or without softening. A cell of
// sources has the multipoles M_m = sum of q (-y)^m / m!, and a cell of targets has the local
// expansion L_n = sum over cells of sources and m of D_(n+m) M_m.
//
// So that they fit single precision in cells of any size, the coefficients are stored in units of
// the cell's radius r: M_m / r^|m| (or r^(|m|-1) for dipoles), L_0, and L_n r^(|n|-1).

#include <array>
#include <cstdint>

#include <halostep/core/box.hpp>
#include <halostep/core/detail/device/buffer.hpp>

namespace halostep::nbody {

/// The limit of p, which sets the size of the kernels' scratch memory.
inline constexpr int max_order = 16;

/// The number of multi-indices with |n| <= order.
HALOSTEP_HOST_DEVICE constexpr int term_count(int order) {
  return (order + 1) * (order + 2) * (order + 3) / 6;
}

/// Terms are numbered by their degree, then by z, and then by y.
HALOSTEP_HOST_DEVICE constexpr int index_of(Index3 n) {
  const int degree = n.x + n.y + n.z;
  return term_count(degree - 1) + n.z * (2 * degree + 3 - n.z) / 2 + n.y;
}

/// The term z^2, which is the first that is not active for a harmonic kernel.
inline constexpr int zz_term = index_of({0, 0, 2});

HALOSTEP_HOST_DEVICE constexpr int degree_of(int index) {
  int degree = 0;
  while (term_count(degree) <= index) ++degree;
  return degree;
}

HALOSTEP_HOST_DEVICE constexpr Index3 exponents_of(int index) {
  const int degree = degree_of(index);
  int y = index - term_count(degree - 1);
  int z = 0;
  while (y > degree - z) y -= degree - z++ + 1;
  return {degree - y - z, y, z};
}

/// See TermView::is_harmonic.
HALOSTEP_HOST_DEVICE constexpr bool is_active(int index, bool is_harmonic) {
  return !is_harmonic || exponents_of(index).z <= 1;
}
HALOSTEP_HOST_DEVICE constexpr bool needs_derivative(int index, bool is_harmonic) {
  return !is_harmonic || exponents_of(index).z <= 2;
}

struct Term {
  std::array<std::int16_t, 3> exponents;
  std::int16_t degree;
  std::array<std::int16_t, 3> lower;  ///< the term with one exponent less on each axis, or -1
  std::array<std::int16_t, 3> upper;  ///< the term with one more, or -1
  std::int16_t horner_place;          ///< its place when z, y and x descend in nested loops
  double factorial;                   ///< n!
};

/// One step of the recurrence of McMurchie and Davidson (1978) for the derivatives of a radial
/// function. With R^j_0 = (1/r d/dr)^j g and the unit multi-index e of an axis,
///
///   R^j_(k+e) = x_e R^(j+1)_k + k_e R^(j+1)_(k-e),   and   D_k = R^0_k.
struct DerivativeStep {
  std::int16_t axis;
  std::int16_t once;    ///< the step of k
  std::int16_t twice;   ///< the step of k - e, or 0 if there is none
  std::int16_t factor;  ///< k_e
};

/// The step that gives the derivative n, which must not be zero, with steps numbered like terms. It
/// lowers the smallest exponent, which leaves the fewest factors other than 0 and 1.
HALOSTEP_HOST_DEVICE constexpr DerivativeStep step_to(Index3 n) {
  int axis = -1;
  for (int other = 0; other < 3; ++other) {
    if (n[other] > 0 && (axis < 0 || n[other] < n[axis])) axis = other;
  }
  const int factor = --n[axis];
  const int once = index_of(n);
  --n[axis];
  return {static_cast<std::int16_t>(axis), static_cast<std::int16_t>(once),
          static_cast<std::int16_t>(factor > 0 ? index_of(n) : 0),
          static_cast<std::int16_t>(factor)};
}

/// A term that takes part in the translation from multipoles to a local expansion.
struct ActiveTerm {
  std::int16_t index;
  std::int16_t degree;
  int first_sum;  ///< where the steps of n + m start, for each active m with |n| + |m| <= p
};

/// What loops over terms need to know, for an order that is chosen at run time.
struct TermView {
  int order = 0;
  /// If g obeys Laplace's equation, then D_(k+2z) = -D_(k+2x) - D_(k+2y). The multipoles can then
  /// be folded onto the terms whose z is 0 or 1, and the rest of a local expansion follows from
  /// those. Only those are active, which makes a translation cost O(p^4) instead of O(p^6).
  bool is_harmonic = false;
  const Term* terms = nullptr;
  const DerivativeStep* steps = nullptr;  ///< one for each derivative that is needed
  const ActiveTerm* active = nullptr;
  const std::int16_t* sums = nullptr;
  std::array<std::int16_t, max_order + 1> steps_up_to{};   ///< their number, by degree
  std::array<std::int16_t, max_order + 1> active_up_to{};  ///< likewise

  [[nodiscard]] HALOSTEP_HOST_DEVICE int count() const { return term_count(order); }
};

/// Owns the tables of a TermView on a device.
class TermTables {
 public:
  TermTables() = default;
  TermTables(const Device& device, int order, bool is_harmonic);

  [[nodiscard]] const TermView& view() const { return view_; }

 private:
  Buffer<Term> terms_;
  Buffer<DerivativeStep> steps_;
  Buffer<ActiveTerm> active_;
  Buffer<std::int16_t> sums_;
  TermView view_;
};

}  // namespace halostep::nbody
