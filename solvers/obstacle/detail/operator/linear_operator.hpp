#pragma once

#include <halostep/solvers/obstacle/detail/operator/layout.hpp>
#include <halostep/solvers/obstacle/detail/sweeps/kernels.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

/// g and the obstacles of a step.
struct StepData {
  ArrayOrConstant rhs;
  Obstacles obstacles;
};

/// The terms of Integrals that some nodes give.
struct PartialIntegrals {
  double u, energy, contact_volume, contact_force;
  double contact_nodes;
  double unknowns;

  friend PartialIntegrals operator+(const PartialIntegrals& a, const PartialIntegrals& b) {
    return {a.u + b.u,
            a.energy + b.energy,
            a.contact_volume + b.contact_volume,
            a.contact_force + b.contact_force,
            a.contact_nodes + b.contact_nodes,
            a.unknowns + b.unknowns};
  }
};

/// The matrix A of a step on one rank's block, and all that the stepping, stopping and exchange
/// code does with it. A ConstantOperator is seven numbers, and a VaryingOperator has its own for
/// each node. No function communicates, and those that take u require its halo to be up to date.
class LinearOperator {
 public:
  LinearOperator() = default;
  LinearOperator(const LinearOperator&) = delete;
  LinearOperator& operator=(const LinearOperator&) = delete;
  virtual ~LinearOperator() = default;

  /// Changes the coefficient of u in du/dt.
  virtual void set_inverse_dt(double inverse_dt) = 0;
  [[nodiscard]] virtual double inverse_dt() const = 0;
  /// The spectral radius of the Jacobi iteration without contact, or a guess at it.
  [[nodiscard]] virtual double jacobi_radius() const = 0;
  [[nodiscard]] virtual bool is_symmetric() const = 0;

  /// As `relax` in sweeps/kernels.hpp, on a stream of the device.
  virtual void relax(const Device& queue, const StepData& data, Pass pass, double relaxation,
                     View<const double> from, View<double> to, const Box& box,
                     double gpu_share) const = 0;
  /// As `partial_norms` there.
  [[nodiscard]] virtual PartialNorms partial_norms(const StepData& data, View<const double> u,
                                                   const Box& box, double scale) const = 0;

  /// Over the owned nodes. `source` is g without the terms of the earlier time steps.
  [[nodiscard]] virtual PartialIntegrals integrate(const StepData& data,
                                                   const ArrayOrConstant& source,
                                                   View<const double> u) const = 0;
  /// Writes A u - g, per unit of volume, at the nodes of a box that touch an obstacle, and 0 at the
  /// others.
  virtual void multiplier(const StepData& data, View<const double> u, const Box& box,
                          View<double> to) const = 0;

  /// The bits of node_kind.hpp on the owned nodes and one layer around them. The view is null if
  /// the domain is the whole box.
  [[nodiscard]] virtual View<const std::uint8_t> kinds() const { return {}; }
  /// The seven numbers, or null if the coefficients vary.
  [[nodiscard]] virtual const Stencil* stencil() const { return nullptr; }
};

/// Whether a problem needs a VaryingOperator.
bool has_varying_operator(const Problem& problem);

}  // namespace halostep::obstacle
