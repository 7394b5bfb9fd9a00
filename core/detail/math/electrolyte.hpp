#pragma once
// Salt water at 298.15 K, and the units of molecules: angstroms, elementary charges and kT.

#include <cmath>

#include <halostep/core/detail/math/constants.hpp>

namespace halostep::electrolyte {

inline constexpr double angstrom = 1e-10;                                // m
inline constexpr double thermal_energy = constants::boltzmann * 298.15;  // kT, in J
inline constexpr double kilojoules_per_mole = thermal_energy * constants::avogadro / 1000;  // of kT
/// Coulomb's constant in molecular units, which is the Bjerrum length of a vacuum.
inline constexpr double coulomb = constants::coulomb * constants::elementary_charge *
                                  constants::elementary_charge / (thermal_energy * angstrom);

/// Debye and Hückel's inverse screening length, in 1/m, for the ionic strength I in mol/L:
///
///     kappa = e sqrt(2 (1000 N_A I) / (epsilon_r epsilon_0 k T))
inline double screening(double molar, double permittivity) {
  const double ions_per_cubic_metre = 1000 * constants::avogadro * molar;
  return constants::elementary_charge *
         std::sqrt(2 * ions_per_cubic_metre /
                   (permittivity * constants::vacuum_permittivity * thermal_energy));
}

/// The same in 1/angstrom.
inline double molecular_screening(double molar, double permittivity) {
  return screening(molar, permittivity) * angstrom;
}

}  // namespace halostep::electrolyte
