#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <halostep/solvers/field/problem.hpp>

namespace halostep::solvation {

/// A point charge in a sphere of low permittivity.
struct Atom {
  Vector3 position{};  ///< In angstroms.
  double charge = 0;   ///< In elementary charges.
  /// In angstroms. An atom of radius 0 adds nothing to the molecule's surface. If it has a charge,
  /// it must lie within that surface.
  double radius = 0;
};

/// The linearised Poisson-Boltzmann equation at 298.15 K: find the potential phi such that
///
///     -div(permittivity grad(phi)) + solvent_permittivity kappa^2 phi = the atoms' charges.
///
/// The permittivity jumps at the solvent-excluded surface. The inverse Debye length kappa counts
/// only where the centre of an ion can be. Lengths are in angstroms. All ranks must give the same
/// problem, apart from the points.
struct Problem {
  std::vector<Atom> atoms{};            ///< At least one must have a radius.
  Grid grid{};                          ///< It must hold all the atoms' spheres.
  double ionic_strength = 0;            ///< In mol/L.
  double solvent_permittivity = 78.54;  ///< Relative; that of water unless it is set.
  double solute_permittivity = 2;       ///< Relative.
  /// Of the solvent molecule that is rolled over the atoms, from 0 to 10. With 0, the surface is
  /// that of the atoms' spheres.
  double probe_radius = 1.4;
  double ion_radius = 2;  ///< From 0 to 10. Ions keep this far from the atoms' spheres.
  /// Where this rank wants Solver::point_values. They may lie anywhere.
  std::vector<Vector3> points{};
  /// What an error message calls the atom with an index. Unless it is set, that is the index.
  std::function<std::string(std::int64_t)> name_of_atom{};
};

/// How a problem is solved. All ranks must give the same options.
struct Options {
  /// The bound on the relative residual of the equations, and on the relative error of the sums
  /// over the charges. It must be below 1, and at least 1e-12, or 1e-5 in single precision.
  double tolerance = 1e-5;
  field::Method method = field::Method::automatic;  ///< Of those sums.
  /// Of their pair interactions. Unless it is set, it is single if the tolerance allows that.
  std::optional<Precision> precision{};
  /// The number of ranks along each axis. Unless it is set, the solver chooses.
  std::optional<Index3> process_grid{};
};

}  // namespace halostep::solvation
