#pragma once
// A sequential algorithm with short inner loops, written once for a CPU thread and a GPU warp.
// All 32 lanes of a warp follow the algorithm with the same values, and share out the inner loops.
// On the CPU a "warp" has one lane. CUB's warp primitives have no such CPU form, so they are not
// used here.

#include <algorithm>
#include <concepts>
#include <cstdint>

#include <halostep/core/portability.hpp>

namespace halostep::warp {

inline constexpr int gpu_lanes = 32;
inline constexpr unsigned all_lanes = ~0U;

#ifdef __CUDA_ARCH__
inline constexpr int lanes = gpu_lanes;
__device__ inline int lane() { return static_cast<int>(threadIdx.x % gpu_lanes); }
__device__ inline void sync() { __syncwarp(); }
__device__ inline unsigned ballot(bool mine) { return __ballot_sync(all_lanes, mine); }
__device__ inline int popcount(unsigned mask) { return __popc(mask); }
__device__ inline int lowest_bit(unsigned bits) { return __ffs(static_cast<int>(bits)) - 1; }
/// Only the lowest five bits of `source` count.
template <class T>
__device__ T shuffle(int source, T mine) {
  return __shfl_sync(all_lanes, mine, source);
}

__device__ inline int max(int mine) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, mine);
#else
  for (int gap = 1; gap < lanes; gap *= 2) mine = ::max(mine, shuffle(lane() ^ gap, mine));
  return mine;
#endif
}
__device__ inline std::int64_t max(std::int64_t mine) {
  const int high = max(static_cast<int>(mine >> 32));
  const int low = max(mine >> 32 == high ? static_cast<int>(mine) ^ INT32_MIN : INT32_MIN);
  return std::int64_t{high} << 32 | static_cast<unsigned>(low ^ INT32_MIN);
}
__device__ inline std::int64_t sum(std::int64_t mine) {
  for (int gap = 1; gap < lanes; gap *= 2) mine += shuffle(lane() ^ gap, mine);
  return shuffle(0, mine);  // tells the compiler that the lanes agree
}
#else
inline constexpr int lanes = 1;
HALOSTEP_HOST_DEVICE inline int lane() { return 0; }
/// Orders the lanes' reads and writes of memory.
HALOSTEP_HOST_DEVICE inline void sync() {}
/// A bit for each lane that says yes.
HALOSTEP_HOST_DEVICE inline unsigned ballot(bool mine) { return mine ? 1 : 0; }
HALOSTEP_HOST_DEVICE inline int popcount(unsigned mask) { return static_cast<int>(mask); }
HALOSTEP_HOST_DEVICE inline int lowest_bit(unsigned bits) { return __builtin_ctz(bits); }
template <class T>
HALOSTEP_HOST_DEVICE T shuffle(int /*source*/, T mine) {
  return mine;
}
HALOSTEP_HOST_DEVICE inline int max(int mine) { return mine; }
HALOSTEP_HOST_DEVICE inline std::int64_t max(std::int64_t mine) { return mine; }
HALOSTEP_HOST_DEVICE inline std::int64_t sum(std::int64_t mine) { return mine; }
#endif

/// The same on every lane, since addition commutes.
template <std::floating_point Real>
HALOSTEP_HOST_DEVICE Real sum(Real mine) {
  for (int gap = 1; gap < lanes; gap *= 2) mine += shuffle(lane() ^ gap, mine);
  return mine;
}

/// Calls `function(i)` for each i below `count`. All lanes then see what was written.
template <class Function>
HALOSTEP_HOST_DEVICE void each(int count, const Function& function) {
  sync();
  for (int i = lane(); i < count; i += lanes) function(i);
  sync();
}

/// For a write that would be the same on every lane.
template <class Function>
HALOSTEP_HOST_DEVICE void once(const Function& function) {
  sync();
  if (lane() == 0) function();
  sync();
}

/// Calls `function(row, column)` for each pair. False means that the rest of the row is of no use.
template <class Function>
HALOSTEP_HOST_DEVICE void each_pair(int rows, int columns, const Function& function) {
  if constexpr (lanes == 1) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns && function(row, column);) ++column;
    }
  } else {
    const int reciprocal = (1 << 20) / columns + 1;  // exact for up to 64 rows and columns
    each(rows * columns, [&](int i) {
      const int row = i * reciprocal >> 20;
      function(row, i - row * columns);
    });
  }
}

/// The first i below `count` that passes the test, or -1.
template <class Test>
HALOSTEP_HOST_DEVICE int find(int count, const Test& test) {
  for (int first = 0; first < count; first += lanes) {
    const int i = first + lane();
    if (const unsigned mask = ballot(i < count && test(i))) return first + lowest_bit(mask);
  }
  return -1;
}

/// Lists, in order, the items for which `make(i, item)` returns true. Returns their number.
template <class T, class Make>
HALOSTEP_HOST_DEVICE int compact(int count, T* list, const Make& make) {
  int kept = 0;
  sync();
  for (int first = 0; first < count; first += lanes) {
    T item{};
    const bool wanted = first + lane() < count && make(first + lane(), item);
    const unsigned mask = ballot(wanted);
    if (wanted) list[kept + popcount(mask & ((1U << lane()) - 1))] = item;
    kept += popcount(mask);
  }
  sync();
  return kept;
}

/// Moves the items from `first` up to `end` one place up.
template <class T>
HALOSTEP_HOST_DEVICE void shift_up(T* list, int first, int end) {
  for (; end > first; end -= lanes) {
    const int i = std::max(end - 1 - lane(), first);
    const T item = list[i];
    sync();
    if (end - 1 - lane() >= first) list[i + 1] = item;
    sync();
  }
}

}  // namespace halostep::warp
