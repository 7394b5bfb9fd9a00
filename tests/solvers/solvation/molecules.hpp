#pragma once

#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/solvers/solvation/solver.hpp>

#include "support/clouds.hpp"

namespace halostep::test::of_molecules {

using solvation::Atom;

/// A branched chain with the bond lengths, radii and charges of a protein.
inline std::vector<Atom> random_molecule(Random& random, int count) {
  constexpr double bond = 1.5;
  std::vector<Atom> atoms{{{}, 1, 1.8}};
  while (std::ssize(atoms) < count) {
    const auto last = static_cast<int>(atoms.size()) - 1;
    const int parent = random.integer(random.integer(0, 9) == 0 ? 0 : std::max(last - 2, 0), last);
    const Vector3 place = atoms[parent].position + bond * random_direction(random);
    const auto is_near = [&](const Atom& atom) {
      return &atom != &atoms[parent] && length(atom.position - place) < 1.5 * bond;
    };
    if (std::ranges::none_of(atoms, is_near))
      atoms.push_back({place, random.real(-0.7, 0.7), random.real(1, 2)});
  }
  return atoms;
}

/// With at least `padding` around the atoms' centres, which `shift` moves within their cells.
inline Grid grid_around(std::span<const Atom> atoms, double spacing, double padding,
                        const Vector3& shift = {}) {
  Bounds bounds;
  for (const Atom& atom : atoms) bounds.include({atom.position, atom.position});
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    grid.first[axis] = bounds.lower[axis] - padding - shift[axis];
    const double cells = std::ceil((bounds.upper[axis] + padding - grid.first[axis]) / spacing);
    grid.shape[axis] = static_cast<int>(cells) + 1;
    grid.last[axis] = grid.first[axis] + cells * spacing;
  }
  return grid;
}

inline solvation::Solver solve(MPI_Comm comm, const Device& device,
                               const solvation::Problem& problem,
                               const solvation::Options& options = {}) {
  solvation::Solver solver(comm, device, problem, options);
  while (!solver.finished()) solver.advance();
  return solver;
}

/// Calls `visit(position, values)` for each node that the rank owns.
template <class Visit>
void for_each_node(const solvation::Solver& solver, const Grid& grid, const Visit& visit) {
  const Box box = solver.owned();
  std::vector<double> potentials(box.size());
  std::vector<double> fields(3 * box.size());
  std::vector<std::int8_t> solute(box.size());
  solver.potential()(box, potentials);
  solver.field()(box, fields);
  solver.solute()(box, solute);
  std::size_t i = 0;
  for (int z = box.lower.z; z < box.upper.z; ++z) {
    for (int y = box.lower.y; y < box.upper.y; ++y) {
      for (int x = box.lower.x; x < box.upper.x; ++x, ++i) {
        visit(Vector3{grid.coordinate(0, x), grid.coordinate(1, y), grid.coordinate(2, z)},
              solvation::PointValues{potentials[i],
                                     {fields[3 * i], fields[3 * i + 1], fields[3 * i + 2]},
                                     solute[i] == 1});
      }
    }
  }
}

}  // namespace halostep::test::of_molecules
