#pragma once

#include <halostep/solvers/obstacle/detail/operator/linear_operator.hpp>
#include <halostep/solvers/obstacle/detail/operator/link_matrix.hpp>
#include <halostep/solvers/obstacle/detail/operator/trapezoid.hpp>

namespace halostep::obstacle {

/// Constant coefficients in a box, whose faces have given values or zero flux.
class ConstantOperator final : public LinearOperator {
 public:
  ConstantOperator(const Problem& problem, Device device, const Layout& layout, const Box& owned);

  void set_inverse_dt(double inverse_dt) override { stencil_.set_inverse_dt(inverse_dt); }
  [[nodiscard]] double inverse_dt() const override { return stencil_.inverse_dt(); }
  [[nodiscard]] double jacobi_radius() const override { return stencil_.jacobi_radius(); }
  [[nodiscard]] bool is_symmetric() const override;
  void relax(const Device& queue, const StepData& data, Pass pass, double relaxation,
             View<const double> from, View<double> to, const Box& box,
             double gpu_share) const override;
  [[nodiscard]] PartialNorms partial_norms(const StepData& data, View<const double> u,
                                           const Box& box, double scale) const override;
  [[nodiscard]] PartialIntegrals integrate(const StepData& data, const ArrayOrConstant& source,
                                           View<const double> u) const override;
  void multiplier(const StepData& data, View<const double> u, const Box& box,
                  View<double> to) const override;
  [[nodiscard]] const Stencil* stencil() const override { return &stencil_; }

 private:
  Device device_;
  Layout layout_;
  Box owned_;
  Stencil stencil_;
  Trapezoid trapezoid_;
  double reaction_;
};

LinkRow<double> row_of(const Stencil& stencil);
/// What the kernels of sweeps/kernels.hpp need of a stencil and a step.
System system_of(const Stencil& stencil, const StepData& data, double relaxation);

}  // namespace halostep::obstacle
