#pragma once

#include <halostep/apps/commands/field/options.hpp>
#include <halostep/apps/run/command.hpp>

namespace halostep::field {

/// What the options and the input ask for.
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
  bool molecule = false;  ///< in angstroms and kT/e
  std::int64_t sources = 0;
  double net_strength = 0;
  std::optional<Table> atoms{};  ///< of a molecule, for the result
};

/// Collective.
Request read_request(const Context& context, FieldSettings& settings);

}  // namespace halostep::field
