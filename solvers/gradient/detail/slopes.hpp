#pragma once
// The kernel, and its view of the chunks.

#include <halostep/core/device.hpp>
#include <halostep/solvers/gradient/problem.hpp>

namespace halostep::gradient {

struct alignas(16) Position {
  double x;
  double y;
};

/// Consecutive nodes of the Hilbert order: a chunk of positions and a chunk of values.
struct alignas(16) NodeRun {
  static constexpr int most_nodes = 1 << 10;

  const Position* positions;
  const double* values;
};

/// A run among those of a patch, times NodeRun::most_nodes, plus a node of that run.
using Corner = std::uint16_t;

/// A chunk of triangles, three corners each.
struct alignas(16) Patch {
  static constexpr int most_runs = (1 << 16) / NodeRun::most_nodes;

  const Corner* corners;
  const NodeRun* runs;
  int triangles;
  int first;  ///< in the batch
};

struct Batch {
  const Patch* patches;
  int count;
  int most_triangles;  ///< of a patch
};

/// `slopes` is aligned to 16, and `degenerate` may be null. On a GPU the work is queued.
void find_slopes(const Device& device, const Batch& batch, bool geographic, Slope* slopes,
                 std::uint8_t* degenerate);

}  // namespace halostep::gradient
