#pragma once

#include <halostep/solvers/obstacle/detail/fine_grid.hpp>

namespace halostep::obstacle {

/// The equations of a problem with constant coefficients as a link matrix, so that aggregation can
/// solve them. Each is multiplied by the mass of its cell.
class StencilLinks {
 public:
  StencilLinks(const Problem& problem, const FineGrid& fine_grid);
  static int bytes_per_node(const Problem& problem);

  /// Takes over the fine grid's present step.
  LinkSystem load_step();

 private:
  const FineGrid* fine_grid_;
  Trapezoid trapezoid_;
  LinkMatrix matrix_;
  Buffer<double> rhs_;
  std::optional<double> inverse_dt_;  ///< that the matrix has
};

}  // namespace halostep::obstacle
