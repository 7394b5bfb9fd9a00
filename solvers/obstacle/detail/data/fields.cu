#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/obstacle/detail/data/fields.hpp>

namespace halostep::obstacle {
namespace {

/// Whether a node has a bit of node_kind.hpp. Without kinds, every node has.
HALOSTEP_HOST_DEVICE bool has_kind(View<const std::uint8_t> kinds, Index3 node, std::uint8_t bit) {
  return kinds.data == nullptr || (kinds[node] & bit) != 0;
}

struct Reference {
  ArrayOrConstant obstacle;
  View<double> to;

  /// The obstacle may be NaN or infinite outside the domain.
  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const double value = obstacle[node];
    to[node] = value > 0 && value <= std::numeric_limits<double>::max() ? value : 0;
  }
};

struct SecondOrderStart {
  BackwardDifference difference;
  View<double> u, older, rhs;
  bool has_masses;
  CellWeights cells;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const double last = u[node];
    const double before = older[node];
    const double mass = has_masses ? cells.mass(node, u.offset(node)) : 1;
    rhs[node] += mass * (difference.last * last - difference.older * before);
    u[node] = last + difference.growth * (last - before);
    older[node] = last;
  }
};

struct ZeroIfUndefined {
  View<double> u;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    if (!std::isfinite(u[node])) u[node] = 0;
  }
};

struct Clear {
  View<float> values;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { values[node] = 0; }
};

struct FillCorner {
  Box unknowns;
  View<double> u, next;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    if (is_read(node, unknowns) || std::isfinite(u[node])) return;
    Index3 from = node;
    for (int axis = 0; !is_read(from, unknowns); ++axis)
      from[axis] = std::clamp(from[axis], unknowns.lower[axis], unknowns.upper[axis] - 1);
    u[node] = next[node] = u[from];
  }
};

struct AddConstant {
  View<double> u;
  double constant;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { u[node] += constant; }
};

struct Difference {
  Box owned;
  View<const std::uint8_t> kinds;
  View<const double> u;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const bool counts = owned.contains(node) && has_kind(kinds, node, node_kind::inside);
    to[node] = counts && std::isfinite(to[node]) ? to[node] - u[node] : 0;
  }
};

struct Value {
  ArrayOrConstant values;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { to[node] = values[node]; }
};

struct ValueInside {
  View<const std::uint8_t> kinds;
  View<const double> u;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    constexpr double missing = std::numeric_limits<double>::quiet_NaN();
    to[node] = has_kind(kinds, node, node_kind::inside) ? u[node] : missing;
  }
};

struct Inside {
  View<const std::uint8_t> kinds;
  View<std::int8_t> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    to[node] = has_kind(kinds, node, node_kind::inside) ? 1 : 0;
  }
};

struct Contact {
  View<const std::uint8_t> kinds;
  View<const double> u;
  Obstacles obstacles;
  View<std::int8_t> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const double value = u[node];
    const int above = value >= obstacles.upper[node] ? 1 : 0;
    const int side = value <= obstacles.lower[node] ? -1 : above;
    to[node] = static_cast<std::int8_t>(has_kind(kinds, node, node_kind::inside) ? side : 0);
  }
};

}  // namespace

void put_reference_in_next(const FineGrid& fine_grid, const ArrayOrConstant& obstacle) {
  for_each(fine_grid.device(), fine_grid.block().stored & fine_grid.unknowns(),
           Reference{obstacle, fine_grid.next().view()});
}

void start_second_order_step(const FineGrid& fine_grid, const BackwardDifference& difference,
                             View<double> older, View<double> rhs) {
  const VaryingOperator* varying = fine_grid.varying_operator();
  for_each(fine_grid.device(), fine_grid.block().stored & fine_grid.unknowns(),
           SecondOrderStart{difference, fine_grid.current().view(), older, rhs, varying != nullptr,
                            varying != nullptr ? varying->cells() : CellWeights{}});
}

void zero_undefined(const FineGrid& fine_grid, const Box& box) {
  for_each(fine_grid.device(), box, ZeroIfUndefined{fine_grid.current().view()});
  for_each(fine_grid.device(), box, ZeroIfUndefined{fine_grid.next().view()});
}

void clear(const Device& device, View<float> values, const Box& box) {
  for_each(device, box, Clear{values});
}

void fill_undefined_corners(const FineGrid& fine_grid) {
  const FillCorner fill{fine_grid.unknowns(), fine_grid.current().view(), fine_grid.next().view()};
  for (const Box& face : difference(fine_grid.block().stored, fine_grid.unknowns()))
    for_each(fine_grid.device(), face, fill);
}

void add_to_iterate(const FineGrid& fine_grid, double constant) {
  for_each(fine_grid.device(), fine_grid.block().stored & fine_grid.unknowns(),
           AddConstant{fine_grid.current().view(), constant});
}

void subtract_iterate_from_next(const FineGrid& fine_grid) {
  for_each(fine_grid.device(), fine_grid.block().stored,
           Difference{fine_grid.block().owned, fine_grid.linear_operator().kinds(),
                      fine_grid.current().view(), fine_grid.next().view()});
}

void write_values(const FineGrid& fine_grid, const ArrayOrConstant& values, const Box& box,
                  View<double> to) {
  const ProfileRange range("obstacle: read values");
  for_each(fine_grid.device(), box, Value{values, to});
}

void write_solution(const FineGrid& fine_grid, const Box& box, View<double> to) {
  const ProfileRange range("obstacle: read values");
  for_each(fine_grid.device(), box,
           ValueInside{fine_grid.linear_operator().kinds(), fine_grid.current().view(), to});
}

void write_inside(const FineGrid& fine_grid, const Box& box, View<std::int8_t> to) {
  for_each(fine_grid.device(), box, Inside{fine_grid.linear_operator().kinds(), to});
}

void write_contact(const FineGrid& fine_grid, const Obstacles& obstacles, const Box& box,
                   View<std::int8_t> to) {
  zero(fine_grid.device(), to.data, box.size());
  for_each(fine_grid.device(), box & fine_grid.unknowns(),
           Contact{fine_grid.linear_operator().kinds(), fine_grid.current().view(), obstacles, to});
}

void read_values(const FineGrid& fine_grid, const ArrayOrConstant& values, const Box& box,
                 std::span<double> to) {
  HALOSTEP_ASSERT(std::ssize(to) == box.size());
  download(fine_grid.device(), box, to,
           [&](View<double> packed) { write_values(fine_grid, values, box, packed); });
}

}  // namespace halostep::obstacle
