#pragma once
// The discrete equations; docs/poisson-boltzmann.md derives them. The unknown v is the potential in
// the solvent. In the solute it is the reaction potential, which is the potential minus the Coulomb
// sum G, and has no singularities (Cai et al. 2009). At each node,
//
//   sum over its links of eps_link (v_node - v_other) / h^2 + eps_s kappa^2 (salt share) v = load.
//
// The charges enter only through the loads at the two ends of each link that the surface cuts.

#include <halostep/solvers/obstacle/problem.hpp>
#include <halostep/solvers/solvation/detail/charge_sum.hpp>
#include <halostep/solvers/solvation/detail/medium.hpp>

namespace halostep::solvation {

/// The equations as an obstacle problem that has no obstacle, and no boundary values yet. `coulomb`
/// starts with the values of G at Medium::positions. The problem's readers refer to that and to the
/// medium.
obstacle::Problem equations_of(const Device& device, const Problem& problem, const Medium& medium,
                               const TargetValues& coulomb);

}  // namespace halostep::solvation
