// The terms that the wall and the faces of the box add to a row.

#include <halostep/solvers/obstacle/detail/domain/first_fault.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_loops.hpp>

namespace halostep::obstacle {
namespace {

using Point = std::array<double, 3>;
/// The integral and the energy of AssemblyReport, and the code of a fault.
using Terms = Totals<2, 1>;

/// Not inlined, since the interpreter is large and few nodes need it.
__attribute__((noinline)) HALOSTEP_HOST_DEVICE double evaluate_at(
    std::span<const Instruction> program, Point point, double time) {
  return evaluate(program, PointRow<1>{{point[0]}, point[1], point[2], time})[0];
}

/// The data at a point that lies `shift` away from a node.
HALOSTEP_HOST_DEVICE double value_near(const Grid& grid, const PointData& data, Index3 node,
                                       Point shift) {
  if (data.program.empty()) return data.values[node];
  for (int axis = 0; axis < 3; ++axis) shift[axis] += grid.coordinate(axis, node[axis]);
  return evaluate_at(data.program, shift, data.time);
}

/// Where the wall cuts the link from a node inside to one outside, at a fraction theta of its
/// length, the given value takes the neighbour's place and the link is divided by theta (Gibou,
/// Fedkiw, Cheng and Kang 2002). The matrix stays symmetric, and the error of second order.
struct GivenWall {
  /// This moves a wall that passes through a node by a millionth of the spacing.
  static constexpr double min_fraction = 1e-6;

  Assembly a;
  PointData values;
  Obstacles obstacles;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_cut(Index3 node, std::int64_t at, int side) const {
    return a.geometry.has_neighbour(node, side) &&
           (a.geometry.level[a.geometry.beside(at, side)] < 0) != (a.geometry.level[at] < 0);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE double fraction(std::int64_t at, int side) const {
    const double* level = a.geometry.level;
    return level[at] / (level[at] - level[a.geometry.beside(at, side)]);
  }
  /// The diffusion outside counts only if it is a smooth continuation of that inside.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double diffusion_on(std::int64_t at, int side) const {
    const double inner = value_at(a.diffusion[side / 2], at);
    const double outer = value_at(a.diffusion[side / 2], a.geometry.beside(at, side));
    return outer > inner / 2 && outer < 2 * inner ? diffusion_between(inner, outer) : inner;
  }
  /// The given value at a fraction of a link. Stored data may be missing at one of its ends.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double value_on(Index3 node, int side, double theta) const {
    if (values.values.is_array()) {
      const double near = values.values[node];
      const double far = values.values[neighbour_of(node, side)];
      if (std::isnan(near) || std::isnan(far)) return std::isnan(near) ? far : near;
      return near + theta * (far - near);
    }
    const double step = side % 2 == 0 ? -theta : theta;
    const auto along = [&](int axis) {
      return axis == side / 2 ? step * a.geometry.spacing[axis] : 0;
    };
    return value_near(a.grid, values, node, {along(0), along(1), along(2)});
  }

  /// The wall's position is known only to second order, so a value counts as beyond an obstacle
  /// only if that is so on the whole link.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Fault fault_of(Index3 node, int side, double value) const {
    constexpr double slack = 2e-7;  // the rounding of single precision
    if (!std::isfinite(value)) return Fault::value_not_finite;
    const Index3 other = neighbour_of(node, side);
    const double lower = std::min(obstacles.lower[node], obstacles.lower[other]);
    const double upper = std::max(obstacles.upper[node], obstacles.upper[other]);
    if (value >= lower && value <= upper) return Fault::none;
    const double near = value_on(node, side, 0);
    const double far = value_on(node, side, 1);
    const double margin = slack * std::fabs(value) + std::fabs(far - near) + 1e-14;
    if (value + margin < lower - std::fabs(obstacles.lower[node] - obstacles.lower[other]))
      return Fault::below_obstacle;
    if (value - margin > upper + std::fabs(obstacles.upper[node] - obstacles.upper[other]))
      return Fault::above_upper_obstacle;
    return Fault::none;
  }

  /// The equations give a node inside a whole cell, and one outside none. The integrals of u, and
  /// of the reaction and the source in the energy, need the open parts. The difference is a thin
  /// layer, in which u has the wall's value.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Terms terms_of_cut_cell(Index3 node, std::int64_t at) const {
    const bool is_inside = a.geometry.level[at] < 0;
    const double open = a.geometry.cells.open[at];
    const double missing = open - (is_inside ? a.geometry.cells.trapezoid[node] : 0);
    double values_sum = 0;
    double energies = 0;
    int count = 0;
    for (int side = 0; side < 6 && missing != 0; ++side) {
      if (!is_cut(node, at, side)) continue;
      const std::int64_t inner = is_inside ? at : a.geometry.beside(at, side);
      const double value = value_on(node, side, fraction(at, side));
      const double energy =
          value * (value_at(a.reaction, inner) * value / 2 - value_at(a.source, inner));
      if (!a.is_used(inner) || !std::isfinite(energy)) continue;
      values_sum += value;
      energies += energy;
      ++count;
    }
    const double weight = count > 0 ? missing / count : 0;
    return {{is_inside ? 0 : weight * values_sum, weight * energies, fault_code(Fault::none, at)}};
  }

  HALOSTEP_HOST_DEVICE Terms operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    Terms terms = terms_of_cut_cell(node, at);
    if (!a.is_unknown(node, at)) return terms;
    Sides<double> links{};
    Sides<double> wall_values{};
    double leak = a.leak[at];
    double load = a.load[at];
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side) {
      if (!is_cut(node, at, side)) continue;
      const int axis = side / 2;
      const double theta = std::max(fraction(at, side), +min_fraction);
      const auto [before, after] = axis_coupling(
          diffusion_on(at, side), value_at(a.convection[axis], at), a.geometry.spacing[axis]);
      links[side] = a.geometry.aperture(node, side) * (side % 2 == 0 ? before : after) / theta;
      wall_values[side] = value_on(node, side, theta);
      leak += links[side];
      load += links[side] * wall_values[side];
      terms = terms + Terms{{0, 0, fault_code(fault_of(node, side, wall_values[side]), at)}};
    }
    const bool completes_square = leak > 2 * std::fabs(a.leak[at]);
    const double centre = completes_square ? load / leak : 0;
    terms.values[1] += centre * (a.leak[at] * centre / 2 - a.load[at]);
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side)
      terms.values[1] +=
          links[side] * (centre - wall_values[side]) * (centre - wall_values[side]) / 2;
    a.kinds[at] = (a.kinds[at] & ~node_kind::at_wall) | (completes_square ? node_kind::at_wall : 0);
    a.leak[at] = leak;
    a.load[at] = load;
    return terms;
  }
};

HALOSTEP_HOST_DEVICE Fault fault_of(double flux, double transfer) {
  if (!std::isfinite(flux)) return Fault::flux_not_finite;
  if (!std::isfinite(transfer)) return Fault::transfer_not_finite;
  return transfer < 0 ? Fault::transfer_negative : Fault::none;
}

/// What flows in through a facet of area S is S (g - a u_wall) (Papac, Gibou and Ratsch 2010). The
/// wall lies a distance d beyond the node, so u_wall = u + d du/dn, and the inflow is
///
///     S (g - a u) (1 - b.n d / k) / (1 + a d / k).
///
/// The second factor is the convection between the node and the wall. Without these two, a wall
/// that is parallel to the grid would have an error of first order.
struct FluxWall {
  /// If a h / k or b h / k is over about 1, either factor could reach zero.
  static constexpr double min_factor = 0.25;

  Assembly a;
  FluxData data;

  HALOSTEP_HOST_DEVICE Terms operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    const WallFacet facet = a.is_unknown(node, at) ? a.geometry.facet(node) : WallFacet{};
    if (facet.area == 0) return {{0, 0, fault_code(Fault::none, at)}};
    Point shift{};
    double diffusion = 0;
    double outflow = 0;
    HALOSTEP_GPU_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      shift[axis] = a.geometry.is_mask ? 0 : facet.distance * facet.normal[axis];
      diffusion += facet.normal[axis] * facet.normal[axis] * value_at(a.diffusion[axis], at);
      outflow += facet.normal[axis] * value_at(a.convection[axis], at);
    }
    const double flux = value_near(a.grid, data.flux, node, shift);
    const double transfer = value_near(a.grid, data.transfer, node, shift);
    const double resistance = diffusion > 0 ? facet.distance / diffusion : 0;
    const double area = facet.area *
                        std::clamp(1 - outflow * resistance, +min_factor, 2 - min_factor) /
                        std::max(1 + transfer * resistance, +min_factor);
    a.leak[at] += area * transfer;
    a.load[at] += area * flux;
    return {{0, 0, fault_code(fault_of(flux, transfer), at)}};
  }
};

/// The node beyond the face has the value of its mirror image plus 2 h (g - a u) / k. The row holds
/// the mirror image already, and this adds the rest, times the coupling to that node.
struct FluxFace {
  Assembly a;
  ArrayOrConstant diffusion, convection;  ///< across the face
  double spacing;
  int side;
  FluxData data;
  const double* u;

  HALOSTEP_HOST_DEVICE Terms operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    const double aperture = a.is_used(at) ? a.geometry.aperture(node, side) : 0;
    if (aperture == 0) return {{0, 0, fault_code(Fault::none, at)}};
    const double flux = value_near(a.grid, data.flux, node, {});
    const double transfer = value_near(a.grid, data.transfer, node, {});
    if (!a.unknowns.contains(node)) {
      const double energy = aperture / spacing * u[at] * (transfer * u[at] / 2 - flux);
      return {{0, std::isfinite(energy) ? energy : 0, fault_code(Fault::none, at)}};
    }
    const std::int64_t inner = a.geometry.beside(at, opposite(side));
    const double k = a.is_used(inner)
                         ? diffusion_between(value_at(diffusion, at), value_at(diffusion, inner))
                         : 0;
    const auto [before, after] = axis_coupling(k, value_at(convection, at), spacing);
    const double outer = k > 0 ? (side % 2 == 0 ? before : after) / (k / (spacing * spacing)) : 1;
    a.leak[at] += aperture / spacing * outer * transfer;
    a.load[at] += aperture / spacing * outer * flux;
    return {{0, 0, fault_code(fault_of(flux, transfer), at)}};
  }
};

template <class Function>
AssemblyReport add_terms(const Device& device, const Box& box, const Function& function) {
  const auto [integral, energy, code] = reduce(device, box, Terms::none(), Sum{}, function).values;
  AssemblyReport report = report_of(function.a.geometry.layout, code);
  report.integral = integral;
  report.energy = energy;
  return report;
}

}  // namespace

AssemblyReport add_given_wall(const Device& device, const Assembly& assembly,
                              const PointData& values, const Obstacles& obstacles) {
  return add_terms(device, assembly.owned, GivenWall{assembly, values, obstacles});
}

AssemblyReport add_flux_wall(const Device& device, const Assembly& assembly, const FluxData& data) {
  return add_terms(device, assembly.owned, FluxWall{assembly, data});
}

AssemblyReport add_flux_face(const Device& device, const Assembly& assembly, int side,
                             const Box& face, const FluxData& data, const double* u) {
  const int axis = side / 2;
  return add_terms(device, face & assembly.owned,
                   FluxFace{assembly, assembly.diffusion[axis], assembly.convection[axis],
                            assembly.geometry.spacing[axis], side, data, u});
}

}  // namespace halostep::obstacle
