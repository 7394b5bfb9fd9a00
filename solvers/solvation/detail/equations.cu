#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/solvation/detail/equations.hpp>

namespace halostep::solvation {
namespace {

struct Dielectric {
  double solute, solvent;

  /// The harmonic mean along a link, of which the share theta lies in the solute.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double mean(double theta) const {
    return 1 / (theta / solute + (1 - theta) / solvent);
  }
};

struct LinkPermittivity {
  MediumView medium;
  Dielectric dielectric;
  int axis;

  HALOSTEP_HOST_DEVICE double operator()(Index3 node) const {
    if (medium.is_cut(node, axis))
      return dielectric.mean(medium.solute_shares[medium.cut_links.find(node, axis)]);
    return medium.is_solute(node) ? dielectric.solute : dielectric.solvent;
  }
};

struct Screening {
  MediumView medium;
  double in_bulk;

  HALOSTEP_HOST_DEVICE double operator()(Index3 node) const {
    return in_bulk * medium.salt_share(node);
  }
};

/// The ghost fluid method (Liu, Fedkiw and Kang 2000). Going outwards along a cut link, v jumps by
/// G at the surface, and its flux jumps by eps_p E, where E is the Coulomb field along the link. If
/// v is linear on each side, that gives the loads
///
///   -eps_link (G - E (1 - theta) h eps_p / eps_s) / h^2    at the end in the solute,
///    eps_link (G + E theta h) / h^2                        at the end in the solvent.
///
/// E is taken at the link's middle. The middles are the centres of the faces of one closed surface,
/// so the fluxes add up to the charge within. At the crossings they would miss it by a random
/// amount, which would show as an error of a few percent in the solvent.
struct Load {
  MediumView medium;
  Dielectric dielectric;
  Vector3 spacing;
  const double* potentials;
  const Vector3* fields;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double of_link(Index3 start, int axis, bool at_solute) const {
    if (start[axis] < 0 || !medium.is_cut(start, axis)) return 0;
    const int link = medium.cut_links.find(start, axis);
    const double h = spacing[axis];
    const double theta = medium.solute_shares[link];
    const double drop = (medium.is_solute(start) ? h : -h) * fields[link][axis];
    const double jump =
        at_solute ? drop * (1 - theta) * dielectric.solute / dielectric.solvent - potentials[link]
                  : drop * theta + potentials[link];
    return dielectric.mean(theta) * jump / (h * h);
  }

  HALOSTEP_HOST_DEVICE double operator()(Index3 node) const {
    const bool at_solute = medium.is_solute(node);
    double load = 0;
    HALOSTEP_GPU_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      load += of_link(moved(node, axis, -1), axis, at_solute) + of_link(node, axis, at_solute);
    return load;
  }
};

template <class Function>
struct Store {
  Function function;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { to[node] = function(node); }
};

template <class Function>
BoxReader<double> reader_for(const Device& device, const Function& function) {
  return DeviceReader<double>{device, [=](const Box& box, std::span<double> to) {
                                for_each(device, box,
                                         Store<Function>{function, packed_view(to.data(), box)});
                              }};
}

}  // namespace

obstacle::Problem equations_of(const Device& device, const Problem& problem, const Medium& medium,
                               const TargetValues& coulomb) {
  const Grid& grid = problem.grid;
  const Dielectric dielectric{problem.solute_permittivity, problem.solvent_permittivity};
  obstacle::Problem equations{.grid = grid, .obstacle = -Bounds::far, .has_link_diffusion = true};
  for (int axis = 0; axis < 3; ++axis)
    equations.axis_diffusion[axis] =
        reader_for(device, LinkPermittivity{medium.view(), dielectric, axis});
  const double kappa = electrolyte::molecular_screening(problem.ionic_strength, dielectric.solvent);
  if (kappa > 0) {
    equations.varying_reaction =
        reader_for(device, Screening{medium.view(), dielectric.solvent * kappa * kappa});
  }
  equations.source = reader_for(device, Load{medium.view(),
                                             dielectric,
                                             {grid.spacing(0), grid.spacing(1), grid.spacing(2)},
                                             coulomb.potentials.data(),
                                             coulomb.fields.data() + medium.cut_link_count()});
  return equations;
}

}  // namespace halostep::solvation
