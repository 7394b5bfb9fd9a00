#include <halostep/core/detail/math/multiply_add.hpp>
#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/option/detail/stepping/step.hpp>

namespace halostep::option {
namespace {

struct Combine {
  View<const double> a;
  double factor;
  View<const double> b;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { to[node] = a[node] + factor * b[node]; }
};

struct RepeatAtPeak {
  Step step;
  const PeakNode* nodes;
  const PeakLink* links;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    const PeakNode peak = nodes[index];
    double premium = std::fmax(step.expectation(peak.node) - step.cost[peak.node], 0.0);
    for (int i = peak.first; i < peak.end; ++i) {
      const PeakLink& link = links[i];
      premium = std::fmax(premium, link.bound(step.stencil, step.from[peak.node],
                                              step.from[peak.node - link.direction]));
    }
    step.to[peak.node] = premium;
  }
};

#ifdef __CUDACC__
constexpr int warp_lanes = 32;
/// The first and the last lane of a warp only serve their neighbours.
constexpr int nodes_per_warp = warp_lanes - 2;
constexpr int rows_per_block = 4;
/// A thread marches through this many planes, and loads two more.
constexpr int planes_per_block = 8;

__device__ double weighted(const Weights& w, double before, double at, double after) {
  return multiply_add(w[2], after, multiply_add(w[0], before, w[1] * at));
}

/// What a thread keeps of a plane: the value at its node, and Y and Dy of that.
struct PlaneSums {
  double value;
  double expectation;
  double difference;
};

/// A thread applies the weights of y as it loads each plane, and those of z to the three planes
/// that it holds in registers. Its neighbours in x pass it their sums by shuffles. That makes three
/// loads per node instead of 27.
__global__ void __launch_bounds__(warp_lanes* rows_per_block) step_kernel(Step step) {
  const Index3 shape = step.shape;
  const Stencil& stencil = step.stencil;
  const int lane = static_cast<int>(threadIdx.x);
  const int own_x = static_cast<int>(blockIdx.x) * nodes_per_warp + lane - 1;
  const int x = min(max(own_x, 0), shape.x - 1);
  const int y = static_cast<int>(blockIdx.y * rows_per_block + threadIdx.y);
  if (y >= shape.y) return;
  const bool writes = x == own_x && lane > 0 && lane <= nodes_per_warp;
  const Weights along_x = stencil.axes[0].expectation_at(x, shape.x);
  const Weights dx = stencil.axes[0].difference_at(x, shape.x);
  const Weights along_y = stencil.axes[1].expectation_at(y, shape.y);
  const Weights dy = stencil.axes[1].difference_at(y, shape.y);

  const auto load = [&](int z) {
    const double* __restrict__ column = step.from.data + z * step.from.plane + x;
    const double before = __ldg(column + neighbour(y, 0, shape.y) * step.from.row);
    const double at = __ldg(column + y * step.from.row);
    const double after = __ldg(column + neighbour(y, 2, shape.y) * step.from.row);
    return PlaneSums{at, weighted(along_y, before, at, after), weighted(dy, before, at, after)};
  };
  const auto across_lanes = [](const Weights& w, double own) {
    return weighted(w, __shfl_up_sync(~0U, own, 1), own, __shfl_down_sync(~0U, own, 1));
  };

  const int first = static_cast<int>(blockIdx.z) * planes_per_block;
  PlaneSums below = load(neighbour(first, 0, shape.z));
  PlaneSums here = load(first);
  for (int z = first; z < min(first + planes_per_block, shape.z); ++z) {
    const std::int64_t offset = z * step.to.plane + y * step.to.row + x;
    const double cost = step.cost.data != nullptr ? __ldg(step.cost.data + offset) : 0;
    const PlaneSums above = load(neighbour(z, 2, shape.z));
    const Weights along_z = stencil.axes[2].expectation_at(z, shape.z);
    const Weights dz = stencil.axes[2].difference_at(z, shape.z);
    const double smooth =
        multiply_add(stencil.yz, weighted(dz, below.difference, here.difference, above.difference),
                     weighted(along_z, below.expectation, here.expectation, above.expectation));
    const double cross =
        multiply_add(stencil.xz, weighted(dz, below.value, here.value, above.value),
                     stencil.xy * here.difference);
    const double expected = across_lanes(along_x, smooth) + across_lanes(dx, cross);
    if (writes)
      step.to.data[offset] =
          step.cost.data != nullptr ? stencil.pasting.next_premium(expected, cost) : expected;
    below = here;
    here = above;
  }
}
#endif

}  // namespace

void take_steps(const Device& device, const Step& step, int count) {
  if (Box{{}, step.shape}.empty()) return;
  if (!device.is_gpu()) return take_steps_on_cpu(device.threads(), step, count);
#ifdef __CUDACC__
  const dim3 blocks(divide_up(step.shape.x, nodes_per_warp),
                    divide_up(step.shape.y, rows_per_block),
                    divide_up(step.shape.z, planes_per_block));
  Step next = step;
  for (int i = 0; i < count; ++i) {
    step_kernel<<<blocks, dim3(warp_lanes, rows_per_block), 0, device.stream()>>>(next);
    std::swap(next.from, next.to);
  }
  gpu::check_launch();
#endif
}

void combine(const Device& device, const Box& box, View<const double> a, double factor,
             View<const double> b, View<double> to) {
  for_each(device, box, Combine{a, factor, b, to});
}

void repeat_at_peaks(const Device& device, const Step& step, std::span<const PeakNode> nodes,
                     const PeakLink* links) {
  for_each_index(device, static_cast<int>(nodes.size()), RepeatAtPeak{step, nodes.data(), links});
}

}  // namespace halostep::option
