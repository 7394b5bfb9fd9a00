// On the grid, one thread groups the eight nodes of a cell.

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/scan.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/grouping.hpp>

namespace halostep::obstacle::aggregation {
namespace {

constexpr int cell_nodes = 8;
/// A cell's labels take four bits for each node. This one marks a node that is in no group.
constexpr unsigned no_label = 15;

HALOSTEP_HOST_DEVICE Index3 node_of(Index3 cell, int bit) {
  return {2 * cell.x + bit % 2, 2 * cell.y + bit / 2 % 2, 2 * cell.z + bit / 4};
}

/// Numbers the cells of a box, the red ones first.
struct CellOrder {
  Box cells;

  [[nodiscard]] HALOSTEP_HOST_DEVICE int half() const {
    return divide_up(cells.shape().x, 2) * cells.shape().y * cells.shape().z;
  }
  HALOSTEP_HOST_DEVICE int operator[](Index3 cell) const {
    const Index3 within = cell - cells.lower;
    return ((cell.x + cell.y + cell.z) & 1) * half() + within.x / 2 +
           (within.y + within.z * cells.shape().y) * divide_up(cells.shape().x, 2);
  }
};

/// The nodes of a cell, and the links among them.
struct Cell {
  std::array<float, cell_nodes> weights;              ///< 0 for a node that joins no group
  std::array<std::array<float, 3>, cell_nodes> ties;  ///< to the next node along each axis

  /// A sufficient condition for the three rounds to end in one group, which most cells meet.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_one_block() const {
    float lightest = weights[0];
    float heaviest = 0;
    float weakest = std::numeric_limits<float>::max();
    HALOSTEP_GPU_UNROLL
    for (int bit = 0; bit < cell_nodes; ++bit) {
      lightest = std::min(lightest, weights[bit]);
      heaviest = std::max(heaviest, weights[bit]);
      HALOSTEP_GPU_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if ((bit >> axis & 1) == 0) weakest = std::min(weakest, ties[bit][axis]);
      }
    }
    return lightest > 0 && weakest >= first_threshold * heaviest;
  }

  /// One round, after the cell has been halved along the axes up to `last_axis`.
  HALOSTEP_HOST_DEVICE void join(int last_axis, std::array<int, cell_nodes>& leaders) {
    std::array<std::array<float, cell_nodes>, cell_nodes> between{};
    for (int bit = 0; bit < cell_nodes; ++bit) {
      for (int axis = 0; axis <= last_axis; ++axis) {
        const int one = leaders[bit];
        const int other = leaders[bit | 1 << axis];
        between[one][other] += ties[bit][axis];
        between[other][one] += ties[bit][axis];
      }
    }
    std::array<int, cell_nodes> joins{};
    for (int own = 0; own < cell_nodes; ++own) {
      joins[own] = own;
      if (weights[own] == 0) continue;
      float strongest = first_threshold * weights[own];
      for (int other = 0; other < cell_nodes; ++other) {
        const bool is_heavier =
            weights[other] > weights[own] || (weights[other] == weights[own] && other > own);
        if (!is_heavier || between[own][other] < strongest) continue;
        strongest = between[own][other];
        joins[own] = other;
      }
    }
    std::array<float, cell_nodes> sums{};
    for (int bit = 0; bit < cell_nodes; ++bit) {
      while (joins[leaders[bit]] != leaders[bit]) leaders[bit] = joins[leaders[bit]];
      sums[leaders[bit]] += weights[bit];
    }
    weights = sums;
  }
};

struct LabelCell {
  GridGraph graph;
  Layout layout;
  Box box;
  CellOrder order;
  unsigned* labels;
  int* counts;

  [[nodiscard]] HALOSTEP_HOST_DEVICE Cell read(Index3 position) const {
    Cell cell{};
    HALOSTEP_GPU_UNROLL
    for (int bit = 0; bit < cell_nodes; ++bit) {
      const Index3 node = node_of(position, bit);
      if (!box.contains(node)) continue;
      const auto at = static_cast<int>(layout.offset(node));
      float leak = graph.leak[at];
      float diagonal = leak;
      graph.for_each_link(at, [&](int other, float weight) {
        diagonal += weight;
        leak += graph.leak[other] == fixed_leak<float> ? weight : 0;
      });
      if (graph.leak[at] == fixed_leak<float> || !is_loose(leak, diagonal)) continue;
      cell.weights[bit] = diagonal;
      HALOSTEP_GPU_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const int side = 2 * axis + 1 - (bit >> axis & 1);
        cell.ties[bit & ~(1 << axis)][axis] += graph.links.sides[side][at] / 2;
      }
    }
    return cell;
  }

  HALOSTEP_HOST_DEVICE void operator()(Index3 position) const {
    const Cell as_read = read(position);
    unsigned all = 0;
    unsigned count = 1;
    if (!as_read.is_one_block()) {
      Cell cell = as_read;
      std::array<int, cell_nodes> leaders{0, 1, 2, 3, 4, 5, 6, 7};
      for (int axis = 0; axis < 3; ++axis) cell.join(axis, leaders);
      std::array<unsigned, cell_nodes> label_of{};
      count = 0;
      for (int bit = 0; bit < cell_nodes; ++bit)
        label_of[bit] = cell.weights[bit] > 0 ? count++ : +no_label;
      for (int bit = 0; bit < cell_nodes; ++bit) all |= label_of[leaders[bit]] << 4 * bit;
    }
    labels[order[position]] = all;
    counts[order[position]] = static_cast<int>(count);
  }
};

struct NumberCell {
  GridGraph graph;
  Layout layout;
  CellOrder order;
  const unsigned* labels;
  const int* firsts;
  CellMembers members;
  Index3* cells;

  HALOSTEP_HOST_DEVICE void operator()(Index3 position) const {
    const int index = order[position];
    const unsigned all = labels[index];
    for (int group = firsts[index]; group < firsts[index + 1]; ++group) {
      unsigned mask = 0;
      for (int bit = 0; bit < cell_nodes; ++bit) {
        if (static_cast<int>(all >> 4 * bit & no_label) != group - firsts[index]) continue;
        mask |= 1U << bit;
        graph.group[layout.offset(node_of(position, bit))] = group;
      }
      members.corners[group] = static_cast<int>(layout.offset(node_of(position, 0)));
      members.masks[group] = static_cast<std::uint8_t>(mask);
      cells[group] = position;
    }
  }
};

struct LeaveGroup {
  int* group;

  HALOSTEP_HOST_DEVICE void operator()(int node) const { group[node] = GroupCode::no_group; }
};

}  // namespace

GridGroups group_grid(const Device& device, const GridGraph& graph, const Layout& layout,
                      const Box& box) {
  const auto halved = [](Index3 node) { return Index3{node.x / 2, node.y / 2, node.z / 2}; };
  const CellOrder order{{halved(box.lower), halved(box.upper + Index3{1, 1, 1})}};
  const Buffer<unsigned> labels(device, std::size_t{2} * order.half());
  const Buffer<int> firsts(device, std::size_t{2} * order.half() + 1);
  for_each(device, order.cells, LabelCell{graph, layout, box, order, labels.data(), firsts.data()});

  GridGroups groups;
  groups.count = exclusive_scan(device, firsts.span());
  groups.reds = to_host(device, firsts.data() + order.half(), 1)[0];
  groups.cells = Buffer<Index3>(device, groups.count);
  groups.corners = Buffer<int>(device, groups.count);
  groups.masks = Buffer<std::uint8_t>(device, groups.count);
  for_each_index(device, static_cast<int>(layout.size()), LeaveGroup{graph.group});
  for_each(device, order.cells,
           NumberCell{graph,
                      layout,
                      order,
                      labels.data(),
                      firsts.data(),
                      {groups.corners.data(), groups.masks.data(), graph.row, graph.plane},
                      groups.cells.data()});
  return groups;
}

}  // namespace halostep::obstacle::aggregation
