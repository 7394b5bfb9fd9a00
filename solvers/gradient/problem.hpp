#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <halostep/core/mesh.hpp>

namespace halostep::gradient {

/// Writes a frame's value at each of this rank's nodes. It must not wait for other ranks.
using Values = std::function<void(std::int64_t frame, std::span<double>)>;

/// A field that is linear on each triangle, or a series of them.
struct Problem {
  Values values{};  ///< the nodes' third coordinates, if there are none
  std::int64_t frames = 1;
  bool geographic = false;  ///< x and y are longitude and latitude, and slopes are per metre
};

struct Options {
  /// All that a rank may take on its device. At least 1 KiB.
  std::int64_t cache_bytes = 64 << 20;
};

/// Along x and along y: east and north.
using Slope = std::array<double, 2>;

}  // namespace halostep::gradient
