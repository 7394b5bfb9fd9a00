#include <halostep/solvers/solvation/detail/surface/surface.hpp>

#include <numbers>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::solvation {
namespace {

/// The level is wanted within a link's length of the surface. On a coarse grid, a wider margin than
/// this, in angstroms, would cost more than the few steps that it saves in finding a crossing.
constexpr double max_margin = 0.5;
/// Smaller cells list fewer balls that miss a point, but take longer to fill.
constexpr double cells_per_radius = 2;
/// There may be this many cells, and `cells_per_atom` more for each atom.
constexpr double max_cells = 1 << 22;
constexpr double cells_per_atom = 16;
/// The work grows as the square of this number, which is far above what a protein gives.
constexpr int max_atoms_per_cell = 4096;

/// Those with a radius that come within `reach` of a region.
std::vector<Ball> atoms_near(const Problem& problem, const Bounds& region, double reach) {
  std::vector<Ball> balls;
  for (const Atom& atom : problem.atoms) {
    const double squared = region.squared_distance({atom.position, atom.position});
    if (atom.radius > 0 && std::sqrt(squared) < atom.radius + reach)
      balls.push_back({atom.position, atom.radius});
  }
  return balls;
}

CellGrid cells_around(std::span<const Ball> balls, double growth) {
  if (balls.empty()) return {{}, 1, {1, 1, 1}};
  Bounds bounds;
  double smallest = Bounds::far;
  for (const auto& [centre, radius] : balls) {
    const Vector3 reach = (radius + growth) * Vector3{1, 1, 1};
    bounds.include({centre - reach, centre + reach});
    smallest = std::min(smallest, radius + growth);
  }
  const auto count = [&](double side, int axis) {
    return std::floor(bounds.width(axis) / side) + 1;
  };
  const double most = std::min(max_cells + cells_per_atom * static_cast<double>(balls.size()), 1e9);
  double side = smallest / cells_per_radius;
  while (count(side, 0) * count(side, 1) * count(side, 2) > most) side *= std::numbers::sqrt2;
  CellGrid grid{bounds.lower, side, {}};
  for (int axis = 0; axis < 3; ++axis) grid.shape[axis] = static_cast<int>(count(side, axis));
  return grid;
}

}  // namespace

double Surface::margin_for(const Grid& grid) {
  return std::min(std::max({grid.spacing(0), grid.spacing(1), grid.spacing(2)}), max_margin);
}

Surface::Surface(const Device& device, const Problem& problem, const Bounds& region) {
  const ProfileRange range("solvation: surface");
  const double probe = problem.probe_radius;
  const double margin = margin_for(problem.grid);
  const double reach = std::max(probe, problem.ion_radius) + margin;
  // A point depends on the probes within `probe + margin` of it, and those on the atoms they touch.
  const std::vector<Ball> atoms = atoms_near(problem, region, std::max(reach, 2 * probe + margin));
  const CellGrid cells = cells_around(atoms, reach);
  atoms_ = Buffer<Ball>(device, atoms);
  atom_cells_ = sort_into_cells(device, cells, atoms_.span(), reach);
  const int most = longest_list(device, atom_cells_.view());
  require(
      most <= max_atoms_per_cell,
      "{} atoms lie within a few angstroms of one point, but the limit is {}; are the positions "
      "in angstroms?",
      most, max_atoms_per_cell);

  const AccessibleSpheres spheres{atoms_.data(), {cells, atom_cells_.view()}, probe};
  if (probe > 0) arcs_ = find_arcs(device, spheres, static_cast<int>(atoms.size()));
  arc_cells_ =
      sort_into_cells(device, cells, balls_around(device, arcs_.span()).span(), probe + margin);
  view_ = {spheres, arcs_.data(), {cells, arc_cells_.view()}, margin, reach};
}

}  // namespace halostep::solvation
