#include <cmath>

#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/option/detail/stepping/interpolation.hpp>

namespace halostep::option {
namespace {

/// The nodes of one axis that give the value at a position, with their weights.
struct CubicWeights {
  int first = 0;
  int count = 1;
  std::array<double, 4> weights{1};

  /// A position beyond the axis counts as its end.
  HALOSTEP_HOST_DEVICE CubicWeights(double position, int nodes) {
    if (nodes == 1) return;
    position = std::fmin(std::fmax(position, 0.0), nodes - 1.0);
    first = static_cast<int>(std::fmin(std::fmax(position - 1, 0.0), nodes - 4.0));
    count = 4;
    const double x = position - first;
    weights = {(1 - x) * (2 - x) * (3 - x) / 6, x * (2 - x) * (3 - x) / 2,
               x * (x - 1) * (3 - x) / 2, x * (x - 1) * (x - 2) / 6};
  }
};

HALOSTEP_HOST_DEVICE CubicWeights weights_of(const Embedding& embedding, int axis, int index) {
  return {embedding.offset[axis] + embedding.scale * index, embedding.coarse_shape[axis]};
}

struct Interpolate {
  Embedding embedding;
  View<const double> coarse;
  View<double> fine;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const CubicWeights x = weights_of(embedding, 0, node.x);
    const CubicWeights y = weights_of(embedding, 1, node.y);
    const CubicWeights z = weights_of(embedding, 2, node.z);
    double sum = 0;
    for (int k = 0; k < z.count; ++k) {
      for (int j = 0; j < y.count; ++j) {
        double row = 0;
        for (int i = 0; i < x.count; ++i)
          row += x.weights[i] * coarse[{x.first + i, y.first + j, z.first + k}];
        sum += z.weights[k] * y.weights[j] * row;
      }
    }
    fine[node] = sum;
  }
};

}  // namespace

Box Embedding::sources(const Box& fine) const {
  Box box;
  if (fine.empty()) return box;
  for (int axis = 0; axis < 3; ++axis) {
    const CubicWeights last = weights_of(*this, axis, fine.upper[axis] - 1);
    box.lower[axis] = weights_of(*this, axis, fine.lower[axis]).first;
    box.upper[axis] = last.first + last.count;
  }
  return box;
}

void interpolate(const Device& device, const Embedding& embedding, View<const double> coarse,
                 const Box& box, View<double> fine) {
  for_each(device, box, Interpolate{embedding, coarse, fine});
}

void undo_dividend(const Lattice& lattice, double amount, double middle_after,
                   View<const double> after, double middle_before, View<double> before) {
  const int count = lattice.grid.shape.x;
  const int middle = lattice.middle().x;
  const double log_step = lattice.loadings[0][0] * lattice.spacing;
  // Prices are taken relative to the middle, less 1, so that a tiny spacing keeps its digits.
  const auto rise_at = [&](int index) { return std::expm1(log_step * (index - middle)); };
  const double middle_rise = (middle_before - amount - middle_after) / middle_after;
  for (int index = 0; index < count; ++index) {
    const double rise =
        std::fmax(middle_rise + rise_at(index) * middle_before / middle_after, -1.0);
    const double position = middle + std::log1p(rise) / log_step;
    double value = 0;
    if (position >= 0 && position <= count - 1) {
      const CubicWeights cubic(position, count);
      for (int i = 0; i < cubic.count; ++i) value += cubic.weights[i] * after[{cubic.first + i}];
    } else {
      const int edge = position < 0 ? 0 : count - 2;
      const double fraction = std::expm1(log_step * (position - edge)) / std::expm1(log_step);
      value = after[{edge}] + (after[{edge + 1}] - after[{edge}]) * fraction;
    }
    before[{index}] = value;
  }
}

}  // namespace halostep::option
