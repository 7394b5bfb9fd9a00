#pragma once

#include <cmath>

#include <halostep/core/portability.hpp>

namespace halostep {

/// a b + c. A GPU fuses the two operations. A CPU rounds twice, so that all CPUs agree.
HALOSTEP_HOST_DEVICE inline double multiply_add(double a, double b, double c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

}  // namespace halostep
