#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <halostep/core/grid.hpp>
#include <halostep/core/points.hpp>
#include <halostep/core/precision.hpp>

namespace halostep::field {

/// What a source of strength q gives at distance r, with C the problem's constant.
enum class Kernel : std::uint8_t {
  gravity,   ///< the potential -C q / r, and minus its gradient
  electric,  ///< the potential C q exp(-decay r) / (permittivity r), and minus its gradient
  magnetic,  ///< the field C (3 (q . n) n - q) / r^3 of a dipole, and no scalar
  chemical,  ///< the concentration C q exp(-decay r), and its gradient
};

/// The summed field of point sources. A source exactly on a target is skipped there unless it is
/// softened; a chemical one adds its strength. Every rank is given the whole problem.
struct Problem {
  Kernel kernel = Kernel::gravity;
  std::vector<Vector3> positions{};
  std::vector<double> strengths{};  ///< one for each source, or three for a dipole
  std::variant<Grid, std::vector<Vector3>> targets{};
  double softening = 0;  ///< r becomes sqrt(r^2 + softening^2)
  double decay = 0;
  double permittivity = 1;
  /// Without it, the SI value: G, 1/(4 pi epsilon0), mu0/(4 pi) or 1.
  std::optional<double> constant{};
};

enum class Method : std::uint8_t { automatic, direct, fast };

struct Options {
  Method method = Method::automatic;
  Precision precision = Precision::float64;
  /// For each output's relative L2 error over the 99% of targets where it is smallest.
  /// Without it, 1e-6, or 1e-5 in single precision.
  std::optional<double> tolerance{};
  std::optional<Index3> process_grid{};
};

}  // namespace halostep::field
