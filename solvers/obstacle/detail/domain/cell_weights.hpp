#pragma once

#include <halostep/solvers/obstacle/detail/domain/node_kind.hpp>
#include <halostep/solvers/obstacle/detail/operator/layout.hpp>
#include <halostep/solvers/obstacle/detail/operator/trapezoid.hpp>

namespace halostep::obstacle {

/// The volumes of the cells, in units of a whole one. Valid on one layer around the owned nodes.
struct CellWeights {
  Trapezoid trapezoid;
  const float* open;  ///< the part inside both the box and the level set; null without a level set
  bool has_flux_wall;

  /// The weight of a node in integrals.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double volume(Index3 node, std::int64_t at) const {
    return open != nullptr ? open[at] : trapezoid[node];
  }
  /// The factor of c, f and du/dt in a node's equation. Beside a wall with given values, the
  /// equation is a difference formula and takes no account of the cut.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double mass(Index3 node, std::int64_t at) const {
    return has_flux_wall ? open[at] : trapezoid[node];
  }
};

}  // namespace halostep::obstacle
