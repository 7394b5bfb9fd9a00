// The compiler vectorises the passes for the same instruction set as the solver's kernel.

#include "bench/corners_variants.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/corners_variants_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace halostep::bench::HWY_NAMESPACE {
namespace {

struct Sweep {
  template <Stage stage>
  HWY_FLATTEN void operator()(const Pass<stage> pass) const {
    const auto [lower, upper] = pass.pixels();
    for (int y = lower.y; y < upper.y; ++y) {
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int x = lower.x; x < upper.x; ++x) pass({x, y});
    }
  }
};

void run_passes(Fusion fusion, const Planes& planes) { for_each_pass(fusion, planes, Sweep()); }

}  // namespace
}  // namespace halostep::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halostep::bench {

HWY_EXPORT(run_passes);

void run_variant_on_cpu(Fusion fusion, const Planes& planes) {
  HWY_DYNAMIC_DISPATCH(run_passes)(fusion, planes);
}

}  // namespace halostep::bench
#endif
