#pragma once
// One axis of a multigrid level, and the tables that tie it to the next coarser one.

#include <array>
#include <vector>

#include <halostep/solvers/obstacle/detail/stencil.hpp>

namespace halostep::obstacle::multigrid {

/// The coarse nodes on either side of a fine one, and the second's share in the interpolation.
struct Parents {
  int left;
  int right;
  double share;
};

/// The fine node that a coarse one lies on, between its neighbours, and their weights in the
/// restriction.
struct Children {
  std::array<int, 3> nodes;
  std::array<double, 3> weights;
};

/// Some of the finest axis's nodes, with both ends. Cells may differ by a factor of about two.
/// A coarser axis has the couplings and the restriction that eliminating the other nodes gives.
/// Under convection they lean upwind. Interpolation is linear, which takes fewer cycles.
class Axis {
 public:
  Axis(const Problem& problem, int axis);

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int first_unknown() const { return given_[0] ? 1 : 0; }
  [[nodiscard]] int end_unknown() const { return size() - (given_[1] ? 1 : 0); }
  [[nodiscard]] bool can_coarsen() const { return end_unknown() - first_unknown() > 1; }
  [[nodiscard]] double mean_spacing() const;
  [[nodiscard]] double cell_peclet() const;
  [[nodiscard]] Coupling coupling(int index) const { return couplings_[index]; }
  /// Roughly this axis's term in the least eigenvalue, without convection.
  [[nodiscard]] double least_eigenvalue() const;

  [[nodiscard]] Axis coarsened() const;
  /// The first node that is not before a node of a finer axis.
  [[nodiscard]] int first_from(const Axis& fine, int index) const;
  [[nodiscard]] Parents parents(const Axis& coarse, int index) const;
  [[nodiscard]] Children children(const Axis& coarse, int coarse_index) const;

 private:
  /// From a node to the next, in cells of the finest axis. There is none beyond the ends.
  [[nodiscard]] int cell(int index) const;

  /// The multiples of its neighbours' equations that eliminate them from a node's, or 0 if they
  /// stay.
  [[nodiscard]] Coupling multipliers(const Axis& coarse, int index) const;

  std::vector<int> nodes_;
  std::vector<Coupling> couplings_;
  std::array<bool, 2> given_;  ///< whether the boundary gives the value at each end
  double spacing_;
  double diffusion_;
  double speed_;
};

}  // namespace halostep::obstacle::multigrid
