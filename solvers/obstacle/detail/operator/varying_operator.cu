#include <halostep/core/detail/grid/sample.hpp>
#include <halostep/core/detail/math/reciprocal.hpp>
#include <halostep/solvers/obstacle/detail/operator/varying_operator.hpp>
#include <halostep/solvers/obstacle/detail/sweeps/link_pass.hpp>
#include <halostep/solvers/obstacle/detail/time_steps.hpp>

namespace halostep::obstacle {
namespace {

/// u <- min(psi, max(phi, u + omega (g - A u) / diag(A)))
struct ProjectedRelaxation {
  using Value = double;

  struct Row {
    LinkRow<double> a;
    double rhs, step, lower, upper;

    [[nodiscard]] HALOSTEP_HOST_DEVICE double relaxed(double u, const Sides<double>& around) const {
      const double value = project(u + step * (rhs - a.times(u, around)), lower, upper);
      return a.is_fixed() ? u : value;
    }
  };

  LinkView matrix;
  const double* rhs;
  NodeBounds obstacles;
  double relaxation;

  struct Stored {
    LinkView::Stored a;
    double rhs, lower, upper;
  };
  template <class Offset>
  [[nodiscard]] HALOSTEP_HOST_DEVICE Stored load(Offset at) const {
    return {matrix.load(at), rhs[at], obstacles.lower[at], obstacles.upper[at]};
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Row row(const Stored& stored) const {
    const LinkRow<double> a = matrix.row(stored.a);
    return {a, stored.rhs, relaxation * reciprocal(matrix.divisor(a)), stored.lower, stored.upper};
  }
  /// Those that are worth fetching ahead.
  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each_array(const Visit& visit) const {
    for (int side = 1; side < 6; side += 2) {
      visit(matrix.high.sides[side]);
      visit(matrix.low.sides[side]);
    }
    visit(matrix.leak);
    visit(rhs);
    if (obstacles.lower.factor != 0) visit(obstacles.lower.data);
  }
};

struct VaryingNorms {
  LinkView matrix;
  const double* rhs;
  NodeBounds obstacles;
  const double* u;
  double scale;

  HALOSTEP_HOST_DEVICE Totals<2, 3> operator()(Index3 /*node*/, const Offsets& at) const {
    constexpr double nothing = -std::numeric_limits<double>::infinity();
    const LinkRow<double> a = matrix[at.centre];
    const double value = u[at.centre];
    const double defect =
        (a.times(value, at.around(u)) - rhs[at.centre]) * reciprocal(matrix.divisor(a));
    const double projected =
        project(defect, value - obstacles.upper[at.centre], value - obstacles.lower[at.centre]);
    const bool is_fixed = a.is_fixed();
    const double residual = is_fixed ? 0 : projected;
    const auto square = [&](double x) { return (scale * x) * (scale * x); };
    return {{square(residual), square(is_fixed ? 0 : value), std::fabs(residual),
             is_fixed ? nothing : -value, is_fixed ? nothing : value}};
  }
};

/// In units of a cell's volume. Each node brings the energy of its links to the nodes before it.
struct VaryingIntegrands {
  LinkView matrix;
  const double* steady_leak;
  const std::uint8_t* kinds;
  CellWeights cells;
  NodeValues rhs;
  NodeBounds obstacles;
  const double* load;
  const double* u;

  HALOSTEP_HOST_DEVICE Totals<6, 0> operator()(Index3 node, const Offsets& at) const {
    const std::int64_t i = at.centre;
    if ((kinds[i] & node_kind::used) == 0) return {};
    const LinkRow<double> a = matrix[i];
    const double value = u[i];
    const Sides<double> around = at.around(u);
    const double volume = cells.volume(node, i);
    const auto stretch = [&](int side) {
      return a.links[side] * (value - around[side]) * (value - around[side]) / 2;
    };
    const double links = stretch(0) + stretch(2) + stretch(4);
    if (a.is_fixed()) return {{volume * value, links}};
    const double slope = steady_leak[i] * value - load[i];
    const bool is_at_wall = (kinds[i] & node_kind::at_wall) != 0;
    const double energy =
        links + (is_at_wall ? slope * slope / steady_leak[i] : value * (slope - load[i])) / 2;
    if (!obstacles.touch(value, i)) return {{volume * value, energy, 0, 0, 0, 1}};
    const double force = a.times(value, around) - rhs[i];
    return {{volume * value, energy, volume, force, 1, 1}};
  }
};

struct VaryingMultiplier {
  LinkView matrix;
  Layout layout;
  const std::uint8_t* kinds;
  CellWeights cells;
  NodeValues rhs;
  NodeBounds obstacles;
  const double* u;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const Offsets at = layout.offsets(node);
    const std::int64_t i = at.centre;
    const LinkRow<double> a = matrix[i];
    const bool in_contact =
        (kinds[i] & node_kind::inside) != 0 && !a.is_fixed() && obstacles.touch(u[i], i);
    to[node] = in_contact ? (a.times(u[i], at.around(u)) - rhs[i]) / cells.mass(node, i) : 0;
  }
};

struct AddInverseDt {
  Layout layout;
  CellWeights cells;
  double inverse_dt;
  const double* steady_leak;
  double* leak;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t at = layout.offset(node);
    leak[at] = steady_leak[at] + cells.mass(node, at) * inverse_dt;
  }
};

struct DiagonalOverLeak {
  LinkView matrix;

  HALOSTEP_HOST_DEVICE Totals<0, 1> operator()(Index3 /*node*/, const Offsets& at) const {
    const LinkRow<double> a = matrix[at.centre];
    const double ratio = a.diagonal() / a.leak;
    const double bound = a.leak > 0 ? ratio : std::numeric_limits<double>::infinity();
    return {{a.is_fixed() ? 1 : bound}};
  }
};

/// A periodic axis has no given face, and nor has one with flux conditions. If no axis has, the
/// wall or the contact must hold u, and the box with given faces stands in for them.
double radius_for_laplace(const Problem& problem) {
  Problem box{.grid = problem.grid};
  const Box unknowns = unknowns_of(problem);
  if (unknowns == Box{{}, distinct_nodes(problem)} || problem.level_set)
    return Stencil(box).jacobi_radius();
  for (int axis = 0; axis < 3; ++axis) {
    box.zero_flux[axis] = {unknowns.lower[axis] == 0,
                           unknowns.upper[axis] == distinct_nodes(problem)[axis]};
  }
  return Stencil(box).jacobi_radius();
}

}  // namespace

bool has_varying_operator(const Problem& problem) {
  bool varies = problem.varying_diffusion || problem.varying_reaction || problem.level_set;
  for (int axis = 0; axis < 3; ++axis) {
    varies = varies || problem.axis_diffusion[axis] || problem.varying_convection[axis] ||
             problem.face_flux[axis][0] || problem.face_flux[axis][1] || problem.periodic[axis];
  }
  return varies;
}

bool has_convection(const Problem& problem) {
  for (int axis = 0; axis < 3; ++axis) {
    const GridFunction speed = problem.varying_convection[axis].value_or(problem.convection[axis]);
    const bool is_zero = !depends_on_time(speed) &&
                         Sampler(Device::cpu(1), problem.grid, speed).uniform_value(0) == 0.0;
    if (problem.grid.shape[axis] > 1 && !is_zero) return true;
  }
  return false;
}

VaryingOperator::VaryingOperator(const Problem& problem, Device device, const Layout& layout,
                                 const Box& owned)
    : device_(std::move(device)),
      owned_(owned),
      matrix_(device_, layout, !has_convection(problem)),
      steady_leak_(device_, problem.steps ? layout.size() : 0),
      kinds_(device_, layout.size()),
      open_(device_, problem.level_set ? layout.size() : 0),
      cells_{Trapezoid::of(problem), open_.data(), problem.wall_flux.has_value()},
      inverse_dt_(min_inverse_dt(problem)),
      laplace_radius_(radius_for_laplace(problem)) {}

int VaryingOperator::bytes_per_node(const Problem& problem) {
  return LinkMatrix::bytes_per_node(problem.grid.shape, !has_convection(problem)) + 1 +
         (problem.steps ? 8 : 0) + (problem.level_set ? 4 : 0);
}

double* VaryingOperator::steady_leak() const {
  return steady_leak_.data() != nullptr ? steady_leak_.data() : matrix_.view().leak;
}

void VaryingOperator::matrix_was_assembled(double mean_link_sum, bool has_negative_leak) {
  has_negative_leak_ = has_negative_leak;
  mean_link_sum_ = mean_link_sum;
  add_inverse_dt();
}

void VaryingOperator::set_inverse_dt(double inverse_dt) {
  if (inverse_dt == inverse_dt_) return;
  inverse_dt_ = inverse_dt;
  add_inverse_dt();
}

void VaryingOperator::add_inverse_dt() {
  matrix_.note_change();
  if (steady_leak_.data() == nullptr) return;
  const Layout& layout = matrix_.layout();
  for_each(device_, layout.stored,
           AddInverseDt{layout, cells_, inverse_dt_, steady_leak_.data(), matrix_.view().leak});
}

double VaryingOperator::jacobi_radius() const {
  return laplace_radius_ * mean_link_sum_ / (mean_link_sum_ + inverse_dt_);
}

void VaryingOperator::relax(const Device& queue, const StepData& data, Pass pass, double relaxation,
                            View<const double> from, View<double> to, const Box& box,
                            double /*gpu_share*/) const {
  HALOSTEP_ASSERT(data.rhs.is_array() && from.data != to.data);
  const ProjectedRelaxation rows{
      matrix_.view(), data.rhs.array.data, {data.obstacles, from.data}, relaxation};
  run_link_pass(queue,
                LinkPass<ProjectedRelaxation>{rows, matrix_.layout(), pass, 0, from.data, to.data},
                box);
}

PartialNorms VaryingOperator::partial_norms(const StepData& data, View<const double> u,
                                            const Box& box, double scale) const {
  const VaryingNorms norms{
      matrix_.view(), data.rhs.array.data, {data.obstacles, u.data}, u.data, scale};
  const auto all = reduce_stencils(device_, matrix_.layout(), box, norms).values;
  return {all[0], all[1], {std::max(all[2], 0.0), {-all[3], all[4]}}};
}

PartialIntegrals VaryingOperator::integrate(const StepData& data, const ArrayOrConstant& source,
                                            View<const double> u) const {
  const VaryingIntegrands integrands{
      matrix_.view(),           steady_leak(),     kinds_.data(), cells_, {data.rhs, u.data},
      {data.obstacles, u.data}, source.array.data, u.data};
  const auto sums = reduce_stencils(device_, matrix_.layout(), owned_, integrands).values;
  const double cell = cells_.trapezoid.cell_volume;
  return {cell * (sums[0] + fixed_terms_[0]),
          cell * (sums[1] + fixed_terms_[1]),
          cell * sums[2],
          cell * sums[3],
          sums[4],
          sums[5]};
}

void VaryingOperator::multiplier(const StepData& data, View<const double> u, const Box& box,
                                 View<double> to) const {
  for_each(device_, box,
           VaryingMultiplier{matrix_.view(),
                             matrix_.layout(),
                             kinds_.data(),
                             cells_,
                             {data.rhs, u.data},
                             {data.obstacles, u.data},
                             u.data,
                             to});
}

double VaryingOperator::amplification() const {
  const DiagonalOverLeak ratio{matrix_.view()};
  return reduce_stencils(device_, matrix_.layout(), owned_, ratio).values[0];
}

}  // namespace halostep::obstacle
