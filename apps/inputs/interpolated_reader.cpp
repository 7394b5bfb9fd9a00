#include <halostep/apps/inputs/interpolated_reader.hpp>

#include <cmath>

#include <fmt/format.h>

#include <halostep/core/detail/grid/described_reader.hpp>
#include <halostep/core/detail/grid/view.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep {
namespace {

/// A smooth wall needs three, the steps to the far corner of a cell. One more reaches into cusps.
constexpr int extension_layers = 4;

template <class Visit>
void visit_nodes(const Box& box, const Visit& visit) {
  for (int z = box.lower.z; z < box.upper.z; ++z) {
    for (int y = box.lower.y; y < box.upper.y; ++y) {
      for (int x = box.lower.x; x < box.upper.x; ++x) visit(Index3{x, y, z});
    }
  }
}

/// Leaves out NaNs.
class WeightedMean {
 public:
  void add(double value, double weight) {
    if (std::isnan(value)) return;
    sum_ += weight * value;
    weights_ += weight;
  }
  [[nodiscard]] double value_or(double none) const { return weights_ > 0 ? sum_ / weights_ : none; }

 private:
  double sum_ = 0;
  double weights_ = 0;
};

/// Gives each NaN the mean of its neighbours that are not NaN. Returns whether any has changed.
bool extend_by_a_layer(View<double> values, const Box& box) {
  std::vector<std::pair<Index3, double>> layer;
  visit_nodes(box, [&](Index3 node) {
    if (!std::isnan(values[node])) return;
    WeightedMean mean;
    for (int side = 0; side < 6; ++side) {
      Index3 neighbour = node;
      neighbour[side / 2] += side % 2 == 0 ? -1 : 1;
      if (box.contains(neighbour)) mean.add(values[neighbour], 1);
    }
    if (const double value = mean.value_or(NAN); !std::isnan(value))
      layer.emplace_back(node, value);
  });
  for (const auto& [node, value] : layer) values[node] = value;
  return !layer.empty();
}

/// The one or two coarse nodes that a fine node lies between, on one axis.
struct CoarseInterval {
  int lower;
  int upper;  ///< one past the last
  double fraction;

  [[nodiscard]] double weight(int index) const { return index == lower ? 1 - fraction : fraction; }
};

/// In integers, so that a node of both grids keeps its value exactly.
CoarseInterval coarse_interval(int index, int coarse_nodes, int fine_nodes) {
  const auto [whole, rest] =
      std::div(std::int64_t{index} * (coarse_nodes - 1), std::int64_t{std::max(fine_nodes - 1, 1)});
  const auto lower = static_cast<int>(whole);
  if (rest == 0) return {lower, lower + 1, 0};
  return {lower, lower + 2, static_cast<double>(rest) / (fine_nodes - 1)};
}

struct MultilinearReader {
  GridArray coarse;
  Index3 shape;
  double far_from_data;

  void operator()(const Box& box, std::span<double> values) const {
    if (box.empty()) return;
    std::array<std::vector<CoarseInterval>, 3> intervals;
    for (int axis = 0; axis < 3; ++axis) {
      for (int index = box.lower[axis]; index < box.upper[axis]; ++index)
        intervals[axis].push_back(coarse_interval(index, coarse.shape[axis], shape[axis]));
    }

    const Box piece = coarse_nodes_for(box, coarse.shape, shape);
    std::vector<double> stored(piece.size());
    coarse.read(piece, stored);
    const View<double> known = packed_view(stored.data(), piece);
    for (int layer = 0; layer < extension_layers; ++layer) {
      if (!extend_by_a_layer(known, piece)) break;
    }

    auto value = values.begin();
    visit_nodes({{}, box.shape()}, [&](Index3 node) {
      const CoarseInterval& x = intervals[0][node.x];
      const CoarseInterval& y = intervals[1][node.y];
      const CoarseInterval& z = intervals[2][node.z];
      WeightedMean mean;
      visit_nodes({{x.lower, y.lower, z.lower}, {x.upper, y.upper, z.upper}}, [&](Index3 corner) {
        mean.add(known[corner], x.weight(corner.x) * y.weight(corner.y) * z.weight(corner.z));
      });
      *value++ = mean.value_or(far_from_data);
    });
  }
};

}  // namespace

bool is_coarser(Index3 coarse, Index3 fine) {
  for (int axis = 0; axis < 3; ++axis) {
    if (coarse[axis] > fine[axis] || coarse[axis] < std::min(fine[axis], 2)) return false;
  }
  return coarse != fine;
}

Box coarse_nodes_for(const Box& box, Index3 coarse, Index3 fine) {
  if (box.empty()) return {};
  Box corners;
  for (int axis = 0; axis < 3; ++axis) {
    corners.lower[axis] = coarse_interval(box.lower[axis], coarse[axis], fine[axis]).lower;
    corners.upper[axis] = coarse_interval(box.upper[axis] - 1, coarse[axis], fine[axis]).upper;
  }
  return corners.grown(extension_layers) & Box{{}, coarse};
}

BoxReader<double> interpolated_reader(GridArray coarse, Index3 shape, double far_from_data) {
  const std::string cause = fmt::format("the data on the {} grid has no value within {} nodes",
                                        shape_text(coarse.shape), extension_layers);
  return DescribedReader{MultilinearReader{std::move(coarse), shape, far_from_data},
                         [cause](Index3) { return cause + " of that point"; }};
}

}  // namespace halostep
