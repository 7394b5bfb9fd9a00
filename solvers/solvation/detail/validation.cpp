#include <halostep/solvers/solvation/detail/validation.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/nbody/validation.hpp>

namespace halostep::solvation {
namespace {

/// In angstroms. The work on the surface grows as the sixth power of the probe's size.
constexpr double max_probe_radius = 10;

void require_radius(double radius, std::string_view name) {
  require(radius >= 0 && radius <= max_probe_radius,
          "{} is {}, but it must be from 0 to {} angstroms", name, radius, max_probe_radius);
}

void validate_atom(const Problem& problem, std::int64_t index) {
  const auto& [position, charge, radius] = problem.atoms[index];
  if (!is_finite(position) || !is_finite(charge) || !is_finite(radius))
    refuse_atom(problem, index, "has a value that is not finite");
  if (radius < 0) refuse_atom(problem, index, "has a negative radius");
  const Grid& grid = problem.grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double lower = position[axis] - radius;
    const double upper = position[axis] + radius;
    if (lower > grid.first[axis] && upper < grid.last[axis]) continue;
    refuse_atom(problem, index,
                fmt::format("reaches from {:g} to {:g} in {}, but the grid only from {:g} to {:g}; "
                            "the grid must hold the whole molecule, with some solvent around it",
                            lower, upper, "xyz"[axis], grid.first[axis], grid.last[axis]));
  }
}

}  // namespace

void refuse_atom(const Problem& problem, std::int64_t index, std::string_view cause) {
  const std::string name = problem.name_of_atom ? problem.name_of_atom(index)
                                                : fmt::format("atom {}, counted from 0,", index);
  throw input_error(fmt::format("{} {}", name, cause));
}

void validate(const Problem& problem) {
  require_not_negative(problem.ionic_strength, "the ionic strength");
  require_positive(problem.solvent_permittivity, "the permittivity");
  require_positive(problem.solute_permittivity, "the solute's permittivity");
  require_radius(problem.probe_radius, "the probe's radius");
  require_radius(problem.ion_radius, "the ions' radius");
  require(std::ssize(problem.atoms) <= max_points_in_list &&
              std::ssize(problem.points) <= max_points_in_list,
          "there may be at most {} atoms, and as many points", max_points_in_list);
  require(std::ranges::any_of(problem.atoms, [](const Atom& atom) { return atom.radius > 0; }),
          "no atom has a radius, so the molecule has no surface");
  require_finite(std::span(problem.points), "the position of point");
  require_grid(problem.grid, 3);
  for (std::int64_t index = 0; index < std::ssize(problem.atoms); ++index)
    validate_atom(problem, index);
}

field::Options checked_sum_options(const Options& options) {
  const bool allows_single = options.tolerance >= nbody::min_single_tolerance;
  const Precision precision =
      options.precision.value_or(allows_single ? Precision::float32 : Precision::float64);
  require(options.tolerance >= nbody::min_double_tolerance && options.tolerance < 1 &&
              (allows_single || precision == Precision::float64),
          "the tolerance is {}, but it must be below 1, and at least {}, or {} in single precision",
          options.tolerance, nbody::min_double_tolerance, nbody::min_single_tolerance);
  return {options.method, precision, options.tolerance};
}

}  // namespace halostep::solvation
