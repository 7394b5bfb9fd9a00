#pragma once
// The finite-volume equations of one rank's nodes; docs/discretisation.md derives them. With m the
// mass of a cell, an unknown's equation is
//
//   m c u_i + sum over j of w_ij (u_i - u_j) + terms of the wall and the faces = m f.
//
// The rows come first, and the other functions add their terms to the leak and the load.

#include <halostep/solvers/obstacle/detail/domain/coefficient.hpp>
#include <halostep/solvers/obstacle/detail/domain/cut_cells.hpp>
#include <halostep/solvers/obstacle/detail/operator/link_matrix.hpp>

namespace halostep::obstacle {

/// The harmonic mean, which is exact for two layers that meet half way between the nodes.
HALOSTEP_HOST_DEVICE inline double diffusion_between(double one, double other) {
  const double low = std::min(one, other);
  const double high = std::max(one, other);
  return low > 0 ? 2 * low * (high / (low + high)) : 0;
}

/// What the assembly reads and writes. The coefficients must be valid on one layer around `owned`.
struct Assembly {
  Grid grid;
  Box owned;
  Box unknowns;
  CutCells geometry;
  std::uint8_t* kinds;
  std::array<ArrayOrConstant, 3> diffusion;
  bool has_link_diffusion;
  std::array<ArrayOrConstant, 3> convection;
  ArrayOrConstant reaction;
  ArrayOrConstant source;
  LinkView matrix;
  bool is_symmetric;
  double* leak;  ///< without 1/dt
  double* load;  ///< g, without the terms of earlier steps

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_used(std::int64_t at) const {
    return (kinds[at] & node_kind::used) != 0;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_unknown(Index3 node, std::int64_t at) const {
    return is_used(at) && unknowns.contains(node);
  }
};

/// What is wrong with the data at a node.
enum class Fault : std::uint8_t {
  none,
  value_not_finite,
  flux_not_finite,
  transfer_not_finite,
  transfer_negative,
  below_obstacle,
  above_upper_obstacle,
  too_weak,  ///< see LinkView::max_contrast
  diagonal_not_positive,
  overflow,
};

/// What a part of the assembly has found on this rank.
struct AssemblyReport {
  Fault fault = Fault::none;  ///< the first
  Index3 node;                ///< where it is
  double integral = 0;        ///< terms of the integral of u that no used node holds
  double energy = 0;          ///< terms of the energy that depend on no unknown
};

/// An upper bound of the links, to within a small factor.
double largest_link(const Device& device, const Assembly& assembly);

/// Sets the links, `leak = m c` and `load = m f`. A node without an equation gets a fixed leak.
void assemble_rows(const Device& device, const Assembly& assembly);

/// The terms of a wall with given values, which must be the last to be added. At the nodes that it
/// marks `at_wall`, its energy assumes the square `leak (u - load / leak)^2 / 2` in place of
/// `leak u^2 / 2 - load u`, whose terms would cancel.
AssemblyReport add_given_wall(const Device& device, const Assembly& assembly,
                              const PointData& values, const Obstacles& obstacles);

/// The data of `k du/dn + a u = g`.
struct FluxData {
  PointData flux;
  PointData transfer;
};
AssemblyReport add_flux_wall(const Device& device, const Assembly& assembly, const FluxData& data);
/// `face` holds the nodes on that side of the box.
AssemblyReport add_flux_face(const Device& device, const Assembly& assembly, int side,
                             const Box& face, const FluxData& data, const double* u);

/// The energy of the reaction and the source at the nodes where the faces give u.
double energy_of_given_nodes(const Device& device, const Assembly& assembly, const double* u);

/// Checks the finished rows, whose links must have their halo.
struct RowSurvey {
  AssemblyReport report;
  double rows;          ///< that have a link
  double log_link_sum;  ///< the sum of their log2(sum of links), each rounded so that it is exact
  double negative_leaks;
};
RowSurvey survey_rows(const Device& device, const Assembly& assembly, double inverse_dt);

}  // namespace halostep::obstacle
