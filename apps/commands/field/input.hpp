#pragma once

#include <halostep/apps/commands/field/options.hpp>
#include <halostep/apps/run/command.hpp>
#include <halostep/solvers/solvation/problem.hpp>

namespace halostep::field {

/// What the options and the input ask for. Of the sources and of a list of targets, it has this
/// rank's share.
struct Request {
  struct Species {
    std::string name;  ///< fit for a dataset; empty if the sources have no species
    std::vector<Vector3> positions;
    std::vector<double> strengths;
    double decay;
  };

  Options options;
  Problem shared;  ///< all but the sources and their decay
  std::vector<Species> species;
  bool molecule = false;       ///< in angstroms and kT/e
  bool has_own_units = false;  ///< those of the input, which are not SI
  std::int64_t sources = 0;    ///< on all ranks
  std::int64_t points = 0;     ///< the targets on all ranks, or 0 for a grid
  KeptColumns kept{};          ///< of those points
  /// Of those points, if they are the sources or keep their columns.
  std::optional<ParticleIds> ids{};
  std::optional<Table> atoms{};  ///< of a molecule, for the result
  /// For the Poisson-Boltzmann model, in place of the species. It has all the atoms.
  std::optional<solvation::Problem> solvation{};
  solvation::Options solvation_options{};
};

/// Collective.
Request read_request(const Context& context, FieldSettings& settings);

}  // namespace halostep::field
