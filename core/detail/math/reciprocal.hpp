#pragma once

#include <halostep/core/portability.hpp>

namespace halostep {

// 1/x for a normal x, to within a few units in the last place. On a GPU, an exact division has a
// branch for its rare cases, which makes a thread wait for all the loads before it.

HALOSTEP_HOST_DEVICE inline float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  return __fdividef(1, x);
#else
  return 1 / x;
#endif
}

HALOSTEP_HOST_DEVICE inline double reciprocal(double x) {
#ifdef __CUDA_ARCH__
  double y = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double error = fma(-x, y, 1.0);  // about 2^-20, which this step cubes
  return fma(y, fma(error, error, error), y);
#else
  return 1 / x;
#endif
}

}  // namespace halostep
