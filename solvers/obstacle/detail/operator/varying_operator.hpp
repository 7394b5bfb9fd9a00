#pragma once

#include <halostep/solvers/obstacle/detail/domain/cell_weights.hpp>
#include <halostep/solvers/obstacle/detail/operator/linear_operator.hpp>
#include <halostep/solvers/obstacle/detail/operator/link_matrix.hpp>

namespace halostep::obstacle {

/// Coefficients that vary, in any domain and with any conditions. It holds the matrix and the shape
/// of the domain, which a Discretisation fills in. Each equation is multiplied by its cell's mass,
/// which makes the matrix of a problem without convection symmetric.
class VaryingOperator final : public LinearOperator {
 public:
  VaryingOperator(const Problem& problem, Device device, const Layout& layout, const Box& owned);
  static int bytes_per_node(const Problem& problem);

  void set_inverse_dt(double inverse_dt) override;
  [[nodiscard]] double inverse_dt() const override { return inverse_dt_; }
  [[nodiscard]] double jacobi_radius() const override;
  [[nodiscard]] bool is_symmetric() const override { return matrix_.is_symmetric(); }
  void relax(const Device& queue, const StepData& data, Pass pass, double relaxation,
             View<const double> from, View<double> to, const Box& box,
             double gpu_share) const override;
  [[nodiscard]] PartialNorms partial_norms(const StepData& data, View<const double> u,
                                           const Box& box, double scale) const override;
  [[nodiscard]] PartialIntegrals integrate(const StepData& data, const ArrayOrConstant& source,
                                           View<const double> u) const override;
  void multiplier(const StepData& data, View<const double> u, const Box& box,
                  View<double> to) const override;
  [[nodiscard]] View<const std::uint8_t> kinds() const override {
    return matrix_.layout().view(kinds_.data());
  }

  [[nodiscard]] const LinkMatrix& matrix() const { return matrix_; }
  [[nodiscard]] const CellWeights& cells() const { return cells_; }
  [[nodiscard]] LinkSystem system(const ArrayOrConstant& rhs) const {
    return {&matrix_, rhs.array.data, kinds_.data(), closed_regions_, has_negative_leak_};
  }
  /// The largest diagonal over leak of this rank's rows. By the maximum principle, the error is at
  /// most this multiple of the largest residual. It is infinite unless every leak is positive.
  [[nodiscard]] double amplification() const;

  // For those who fill it in.

  [[nodiscard]] LinkMatrix& matrix() { return matrix_; }
  [[nodiscard]] std::uint8_t* kind_array() const { return kinds_.data(); }
  [[nodiscard]] float* open_array() const { return open_.data(); }
  /// Where the leaks go, without 1/dt. Call `matrix_was_assembled` afterwards.
  [[nodiscard]] double* steady_leak() const;
  /// `mean_link_sum` is the geometric mean of the rows' sums of links, over the whole grid.
  void matrix_was_assembled(double mean_link_sum, bool has_negative_leak);
  /// The terms of this rank's integrals that do not depend on the unknowns, for a cell of volume 1.
  void set_fixed_terms(double integral, double energy) { fixed_terms_ = {integral, energy}; }
  /// They stay the caller's.
  void set_closed_regions(ClosedRegions* regions) { closed_regions_ = regions; }

 private:
  void add_inverse_dt();

  Device device_;
  Box owned_;
  LinkMatrix matrix_;
  Buffer<double> steady_leak_;  ///< only with time steps
  Buffer<std::uint8_t> kinds_;
  Buffer<float> open_;
  CellWeights cells_;
  double inverse_dt_;
  double laplace_radius_;  ///< that of Jacobi for pure diffusion in the box
  double mean_link_sum_ = 1;
  bool has_negative_leak_ = false;
  ClosedRegions* closed_regions_ = nullptr;
  std::array<double, 2> fixed_terms_{};
};

/// False if the convection is zero along every axis that has more than one node.
bool has_convection(const Problem& problem);

}  // namespace halostep::obstacle
