#include <cfloat>
#include <cmath>

#include <halostep/core/detail/constants.hpp>
#include <halostep/core/detail/for_each.hpp>
#include <halostep/solvers/gradient/detail/slopes.hpp>

namespace halostep::gradient {
namespace {

struct Node {
  double x;
  double y;
  double value;
};

/// Two doubles that a GPU stores at once.
struct alignas(16) AlignedSlope {
  double x;
  double y;
};

template <bool Geographic>
struct SlopeKernel {
  const Patch* patches;
  AlignedSlope* slopes;
  std::uint8_t* degenerate;

  HALOSTEP_HOST_DEVICE static Node node_at(const Patch& patch, Corner corner) {
    const NodeRun run = patch.runs[corner / NodeRun::most_nodes];
    const Position position = run.positions[corner % NodeRun::most_nodes];
    return {position.x, position.y, run.values[corner % NodeRun::most_nodes]};
  }

  /// Only differences enter the formula, so coordinates far from their origin lose nothing.
  HALOSTEP_HOST_DEVICE static Node edge(const Node& from, const Node& to) {
    double east = to.x - from.x;
    if (Geographic && std::fabs(east) > 180) east -= 360 * std::rint(east / 360);
    return {east, to.y - from.y, to.value - from.value};
  }

  /// x counts a patch's triangles, and y the patches.
  HALOSTEP_HOST_DEVICE void operator()(Index3 at) const {
    const Patch patch = patches[at.y];
    if (at.x >= patch.triangles) return;
    const Corner* corners = patch.corners + 3 * at.x;
    const Node a = node_at(patch, corners[0]);
    const Node b = edge(a, node_at(patch, corners[1]));
    const Node c = edge(a, node_at(patch, corners[2]));

    const double twice_area = b.x * c.y - c.x * b.y;
    const double width = std::fabs(b.x) + std::fabs(c.x);
    const double height = std::fabs(b.y) + std::fabs(c.y);
    const double rounding =
        DBL_EPSILON * ((std::fabs(a.x) + width) * height + (std::fabs(a.y) + height) * width);
    const bool is_degenerate = std::fabs(twice_area) <= rounding;
    Position divisor{twice_area, twice_area};
    if constexpr (Geographic) {
      constexpr double degree = std::numbers::pi / 180;
      divisor.y *= 1000 * constants::earth_radius_in_km * degree;
      divisor.x = divisor.y * std::cos((a.y + (b.y + c.y) / 3) * degree);
    }
    slopes[patch.first + at.x] = is_degenerate
                                     ? AlignedSlope{NAN, NAN}
                                     : AlignedSlope{(b.value * c.y - c.value * b.y) / divisor.x,
                                                    (c.value * b.x - b.value * c.x) / divisor.y};
    if (degenerate != nullptr) degenerate[patch.first + at.x] = is_degenerate ? 1 : 0;
  }
};

}  // namespace

void find_slopes(const Device& device, const Batch& batch, bool geographic, Slope* slopes,
                 std::uint8_t* degenerate) {
  const Box all{{}, {batch.most_triangles, batch.count, 1}};
  auto* to = reinterpret_cast<AlignedSlope*>(slopes);
  if (geographic) return for_each(device, all, SlopeKernel<true>{batch.patches, to, degenerate});
  for_each(device, all, SlopeKernel<false>{batch.patches, to, degenerate});
}

}  // namespace halostep::gradient
