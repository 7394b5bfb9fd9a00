#pragma once
// Every rank runs every benchmark, and the first reports. A benchmark times itself and, in the same
// run, the ceiling or peer that it is compared with.

#include <algorithm>
#include <array>

#include <benchmark/benchmark.h>

#include <halostep/comm/detail/communicator.hpp>
#include <halostep/core/detail/stopwatch.hpp>
#include <halostep/core/device.hpp>

namespace halostep::bench {

/// Runs a benchmark's body once, since it must not be repeated on some ranks only.
void once(benchmark::internal::Benchmark* benchmark);

/// Reports the time of one unit of work.
void report(benchmark::State& state, double seconds);

/// The median of five results of `measure`.
template <class Measure>
double median(const Measure& measure) {
  std::array<double, 5> values{};
  for (double& value : values) value = measure();
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The time of one call of `work`, warmed up, with the device's queue drained.
template <class Work>
double seconds_per_call(const Device& device, const Work& work) {
  constexpr int calls = 20;
  work();
  return median([&] {
    device.synchronize();
    const Stopwatch clock;
    for (int i = 0; i < calls; ++i) work();
    device.synchronize();
    return clock.seconds() / calls;
  });
}

}  // namespace halostep::bench
