#pragma once

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/solvers/field/solver.hpp>
#include <halostep/solvers/solvation/problem.hpp>

namespace halostep::solvation {

/// The potential and the field at a list of targets, on a device.
struct TargetValues {
  Buffer<double> potentials;
  Buffer<Vector3> fields;
};

/// A sum over the atoms' charges at each rank's own targets, by the field solver. Calls are
/// collective.
class ChargeSum {
 public:
  /// In a medium of the solute's permittivity, with C for Coulomb's constant:
  ///
  ///   G(x) = sum over the atoms of C q / (eps_p r).
  static ChargeSum coulomb(const Communicator& comm, const Device& device, const Problem& problem,
                           const field::Options& options, std::vector<Vector3> targets);
  /// As if each charge were a lone ion in the solvent (Debye and Hückel 1923):
  ///
  ///   sum over the atoms of C q exp(-kappa (r - a)) / (eps_s (1 + kappa a) r).
  ///
  /// Here a is the least depth of a charge plus the ions' radius. A larger a would magnify the
  /// terms of shallow charges exponentially. If each atom had its own, a neutral molecule would
  /// seem charged, since its hydrogens are both small and positive.
  static ChargeSum screened(const Communicator& comm, const Device& device, const Problem& problem,
                            field::Options options, std::vector<Vector3> targets,
                            double least_depth);

  void advance() { solver_.advance(); }
  [[nodiscard]] const field::Result& result() const { return solver_.result(); }
  /// Of a finished sum.
  [[nodiscard]] TargetValues values() const;

 private:
  ChargeSum(const Communicator& comm, const Device& device, const field::Problem& problem,
            const field::Options& options)
      : comm_(comm), device_(device), solver_(comm.handle(), device, problem, options) {}

  Communicator comm_;
  Device device_;
  field::Solver solver_;
};

}  // namespace halostep::solvation
