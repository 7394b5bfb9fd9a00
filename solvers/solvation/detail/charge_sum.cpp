#include <halostep/solvers/solvation/detail/charge_sum.hpp>

#include <halostep/comm/detail/grid/decomposition.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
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

/// Of the atoms that have one.
double mean_radius(const Problem& problem) {
  double sum = 0;
  double count = 0;
  for (const Atom& atom : problem.atoms) {
    sum += atom.radius;
    count += atom.radius > 0 ? 1 : 0;
  }
  return sum / count;
}

}  // namespace

double screening_of(const Problem& problem) {
  return electrolyte::screening(problem.ionic_strength, problem.solvent_permittivity) *
         electrolyte::angstrom;
}

ChargeSum ChargeSum::coulomb(const Communicator& comm, const Device& device, const Problem& problem,
                             const field::Options& options, std::vector<Vector3> targets) {
  return {comm, device,
          sum_over_atoms(comm, problem, problem.solute_permittivity, 0, std::move(targets)),
          options};
}

ChargeSum ChargeSum::screened(const Communicator& comm, const Device& device,
                              const Problem& problem, const field::Options& options,
                              std::vector<Vector3> targets) {
  const double kappa = screening_of(problem);
  // Beyond this the factor would only magnify the sum's errors, and at last overflow.
  constexpr double max_debye_lengths = 30;
  const double size =
      std::min(kappa * (mean_radius(problem) + problem.ion_radius), max_debye_lengths);
  const double permittivity = problem.solvent_permittivity * (1 + size) / std::exp(size);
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
