// The links of a row. With S_ij the aperture between two nodes, w_ij is S_ij times the coupling of
// stencil.hpp, for the harmonic mean of their diffusion, or for the link's own, and for the
// convection at node i.

#include <halostep/solvers/obstacle/detail/domain/first_fault.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_loops.hpp>

namespace halostep::obstacle {
namespace {

/// The largest link that a node's own coefficients would give.
HALOSTEP_HOST_DEVICE double strength_at(const Assembly& a, std::int64_t at) {
  const auto along = [&](int axis) {
    const double h = a.geometry.spacing[axis];
    const double speed = std::fabs(value_at(a.convection[axis], at));
    return h > 0 ? value_at(a.diffusion[axis], at) * (1 / (h * h)) + speed * (1 / h) : 0;
  };
  return std::max(std::max(along(0), along(1)), along(2));
}

struct Strength {
  Assembly a;

  HALOSTEP_HOST_DEVICE Totals<0, 1> operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    return {{a.is_used(at) ? strength_at(a, at) : 0}};
  }
};

struct AssembleRow {
  Assembly a;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double link(Index3 node, std::int64_t at, int side) const {
    if (!a.is_used(at) || !a.geometry.has_neighbour(node, side)) return 0;
    const std::int64_t other = a.geometry.beside(at, side);
    if (!a.is_used(other)) return 0;
    const int axis = side / 2;
    const double h = a.geometry.spacing[axis];
    const double own = value_at(a.diffusion[axis], at);
    const double beside = value_at(a.diffusion[axis], other);
    const double of_link = side % 2 == 0 ? beside : own;
    const double k = a.has_link_diffusion ? of_link : diffusion_between(own, beside);
    const double area = a.geometry.aperture(node, side);
    if (a.is_symmetric || !a.unknowns.contains(node)) return area * k / (h * h);
    const auto [before, after] = axis_coupling(k, value_at(a.convection[axis], at), h);
    // On a face of the box, the mirror image of the inner neighbour stands beyond it.
    if (a.geometry.cells.trapezoid.ends_at(node, opposite(side)))
      return area * (before + after) / 2;
    return area * (side % 2 == 0 ? before : after);
  }

  HALOSTEP_HOST_DEVICE void along(int axis, Index3 node, std::int64_t at) const {
    if (a.geometry.spacing[axis] == 0) return;
    a.matrix.set_link(at, 2 * axis, link(node, at, 2 * axis));
    if (!a.is_symmetric) a.matrix.set_link(at, 2 * axis + 1, link(node, at, 2 * axis + 1));
  }

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    along(0, node, at);
    along(1, node, at);
    along(2, node, at);
    const bool is_unknown = a.is_unknown(node, at);
    const double mass = a.geometry.cells.mass(node, at);
    a.leak[at] = is_unknown ? mass * value_at(a.reaction, at) : +fixed_leak<double>;
    a.load[at] = is_unknown ? mass * value_at(a.source, at) : 0;
  }
};

struct EnergyOfGivenNode {
  Assembly a;
  const double* u;

  HALOSTEP_HOST_DEVICE double operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    const double density = u[at] * (value_at(a.reaction, at) * u[at] / 2 - value_at(a.source, at));
    // The reaction and the source need not be finite here.
    return a.is_used(at) && std::isfinite(density) ? a.geometry.cells.mass(node, at) * density : 0;
  }
};

struct SurveyRow {
  static constexpr float steps_per_doubling = 16;

  Assembly a;
  double inverse_dt;

  HALOSTEP_HOST_DEVICE Totals<3, 1> operator()(Index3 node) const {
    const std::int64_t at = a.geometry.layout.offset(node);
    if (!a.is_used(at)) return {{0, 0, 0, fault_code(Fault::none, at)}};
    const float stored_sum = LinkRow<float>{a.matrix.high[at], 0}.link_sum();
    const double mass = a.geometry.cells.mass(node, at);
    const double leak = a.leak[at] + mass * inverse_dt;
    const double diagonal = a.matrix.unit * stored_sum + leak;
    const double weakest = a.matrix.unit * (LinkView::largest_stored / LinkView::max_contrast);
    Fault fault = Fault::none;
    if (leak < weakest * mass && strength_at(a, at) < weakest) fault = Fault::too_weak;
    if (leak < 0 && diagonal <= 0) fault = Fault::diagonal_not_positive;
    if (!std::isfinite(diagonal) || !std::isfinite(a.load[at])) fault = Fault::overflow;
    const double is_negative = leak < 0 ? 1 : 0;
    if (stored_sum <= 0) return {{0, 0, is_negative, fault_code(fault, at)}};
    return {{1, std::rint(steps_per_doubling * std::log2(stored_sum)) / steps_per_doubling,
             is_negative, fault_code(fault, at)}};
  }
};

}  // namespace

double largest_link(const Device& device, const Assembly& assembly) {
  const auto largest = reduce(device, assembly.owned & assembly.unknowns, Totals<0, 1>::none(),
                              Sum{}, Strength{assembly});
  return std::max(largest.values[0], 0.0);
}

void assemble_rows(const Device& device, const Assembly& assembly) {
  for_each(device, assembly.owned, AssembleRow{assembly});
}

double energy_of_given_nodes(const Device& device, const Assembly& assembly, const double* u) {
  double energy = 0;
  for (const Box& face : difference(assembly.owned, assembly.unknowns))
    energy += reduce(device, face, 0.0, Sum{}, EnergyOfGivenNode{assembly, u});
  return energy;
}

RowSurvey survey_rows(const Device& device, const Assembly& assembly, double inverse_dt) {
  const auto [rows, logs, negative_leaks, code] =
      reduce(device, assembly.owned & assembly.unknowns, Totals<3, 1>::none(), Sum{},
             SurveyRow{assembly, inverse_dt})
          .values;
  return {report_of(assembly.geometry.layout, code), rows,
          logs + rows * std::log2(assembly.matrix.unit), negative_leaks};
}

}  // namespace halostep::obstacle
