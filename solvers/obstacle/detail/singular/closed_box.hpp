#pragma once
// The null space of a problem with constant coefficients, whose only possible closed region is the
// whole box.

#include <halostep/solvers/obstacle/detail/data/reductions.hpp>
#include <halostep/solvers/obstacle/detail/singular/null_space.hpp>

namespace halostep::obstacle {

/// Whether it is steady, has no reaction, and has zero flux through every face.
bool is_singular(const Problem& problem);

/// The w of null_space.hpp. Whatever the faces, it makes the operator symmetric: w_i a_ij = w_j
/// a_ji.
AxisWeights symmetrising_weights(const Problem& problem);

class ClosedBox final : public NullSpace {
 public:
  explicit ClosedBox(const Problem& problem);

  Balance balance(const FineGrid& fine_grid, double negligible) override;
  void remove_mean(const FineGrid& fine_grid) override;

 private:
  AxisWeights adjoint_;    ///< w
  AxisWeights trapezoid_;  ///< w for no convection
  bool floats_ = false;    ///< whether nothing but the mean fixes the level
};

}  // namespace halostep::obstacle
