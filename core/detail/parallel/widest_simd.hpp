#pragma once
// Compiles a loop that the compiler can vectorise once for each width of x86's vectors, and picks
// the widest at run time. Unlike Highway's dispatch, it takes any template and works in *.cu files.

#include <halostep/core/portability.hpp>

namespace halostep {

#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#ifdef __clang__
#define HALOSTEP_AVX512 "avx512f,avx512vl,avx512dq,avx512bw"
#else
#define HALOSTEP_AVX512 "avx512f,avx512vl,avx512dq,avx512bw,prefer-vector-width=512"
#endif

// The work is a copy, so that the compiler sees that no store changes it.
template <class Work>
__attribute__((target(HALOSTEP_AVX512), flatten)) void run_with_avx512(const Work work) {
  work();
}
template <class Work>
__attribute__((target("avx2"), flatten)) void run_with_avx2(const Work work) {
  work();
}

template <class Work>
void with_widest_simd(const Work& work) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    run_with_avx512(work);
  } else if (__builtin_cpu_supports("avx2")) {
    run_with_avx2(work);
  } else {
    work();
  }
}
#else
template <class Work>
void with_widest_simd(const Work& work) {
  work();
}
#endif

/// The same in a function that may run on a GPU, where it just does the work.
template <class Work>
HALOSTEP_HOST_DEVICE void with_widest_simd_on_cpu(const Work& work) {
#ifdef __CUDA_ARCH__
  work();
#else
  with_widest_simd(work);
#endif
}

}  // namespace halostep

/// Promises that no iteration of the next loop reads what another writes.
#if defined(__clang__) || defined(__CUDA_ARCH__)
#define HALOSTEP_INDEPENDENT_LOOP
#else
#define HALOSTEP_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif
