#pragma once
// The arithmetic of pair interactions on a GPU. pair_math_simd.inc defines the same functions for
// the CPU's vectors, so that each pair formula is written once for both.

#include <halostep/core/detail/math/multiply_add.hpp>

namespace halostep::pair_math {

__device__ inline float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
using halostep::multiply_add;

/// Single precision uses the hardware's approximation, whose error grows with |x|.
__device__ inline float exponential(float x) { return __expf(x); }
__device__ inline double exponential(double x) { return exp(x); }

/// 1/sqrt(x) to about the rounding error, for a positive normal x. Unlike the library's rsqrt, it
/// spends no instructions on denormal arguments, which count as zero.
__device__ inline float inverse_sqrt(float x) {
  float root = 0;  // NOLINT(misc-const-correctness)
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}

__device__ inline double inverse_sqrt(double x) {
  double root = 0;  // NOLINT(misc-const-correctness)
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(root) : "d"(x));
  // The estimate y has about 20 correct bits. With the defect e = 1 - x y^2, the exact value is
  // y (1 - e)^(-1/2) = y (1 + e/2 + 3 e^2/8 + O(e^3)), so these three terms give all 53.
  const double defect = fma(-x, root * root, 1.0);
  return fma(fma(defect, 0.375, 0.5), defect * root, root);
}

}  // namespace halostep::pair_math
