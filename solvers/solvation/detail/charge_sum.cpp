#include <halostep/solvers/solvation/detail/charge_sum.hpp>

#include <halostep/comm/detail/grid/decomposition.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/device_view.hpp>

namespace halostep::solvation {
namespace {

/// Each rank gives an equal share of the atoms.
field::Problem sum_over_atoms(const Communicator& comm, const Problem& problem, double permittivity,
                              double kappa, std::vector<Vector3> targets) {
  field::Problem sum{.kernel = field::Kernel::electric,
                     .targets = std::move(targets),
                     .decay = kappa,
                     .permittivity = permittivity,
                     .constant = electrolyte::coulomb,
                     .is_share = true};
  const Box share = Decomposition::of_list(static_cast<int>(problem.atoms.size()), comm.size())
                        .owned(comm.rank());
  for (const Atom& atom : std::span(problem.atoms).subspan(share.lower.x, share.size())) {
    sum.positions.push_back(atom.position);
    sum.strengths.push_back(atom.charge);
  }
  return sum;
}

}  // namespace

ChargeSum ChargeSum::coulomb(const Communicator& comm, const Device& device, const Problem& problem,
                             const field::Options& options, std::vector<Vector3> targets) {
  return {comm, device,
          sum_over_atoms(comm, problem, problem.solute_permittivity, 0, std::move(targets)),
          options};
}

ChargeSum ChargeSum::screened(const Communicator& comm, const Device& device,
                              const Problem& problem, field::Options options,
                              std::vector<Vector3> targets, double least_depth) {
  // Over more Debye lengths than this, the terms may leave the range of single precision.
  constexpr double max_lengths = 60;
  const double kappa =
      electrolyte::molecular_screening(problem.ionic_strength, problem.solvent_permittivity);
  if (kappa * length(problem.grid.last - problem.grid.first) / 2 > max_lengths)
    options.precision = Precision::float64;
  const double kappa_a =
      kappa > 0 ? std::min(kappa * (least_depth + problem.ion_radius), max_lengths) : 0;
  const double permittivity = problem.solvent_permittivity * (1 + kappa_a) / std::exp(kappa_a);
  return {comm, device, sum_over_atoms(comm, problem, permittivity, kappa, std::move(targets)),
          options};
}

TargetValues ChargeSum::values() const {
  return comm_.collective_try([&] {
    const Box owned = solver_.owned();
    TargetValues values{Buffer<double>(device_, owned.size()),
                        Buffer<Vector3>(device_, owned.size())};
    read_into(device_, solver_.scalar(), {values.potentials.data(), owned});
    read_into(device_, solver_.vector(),
              {reinterpret_cast<double*>(values.fields.data()), owned, 3});
    return values;
  });
}

}  // namespace halostep::solvation
