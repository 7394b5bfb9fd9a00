#pragma once

#include <halostep/nbody/direct_sum.hpp>
#include <halostep/nbody/fast_sum.hpp>
#include <halostep/solvers/particles/detail/direct/source_order.hpp>
#include <halostep/solvers/particles/detail/fast/error_control.hpp>
#include <halostep/solvers/particles/detail/fast/force_sample.hpp>
#include <halostep/solvers/particles/detail/fast/strength_totals.hpp>
#include <halostep/solvers/particles/detail/partial_sums.hpp>
#include <halostep/solvers/particles/solver.hpp>

namespace halostep::particles {

/// The mutual forces through the sums that `field` uses too: the fast multipole method, or an Ewald
/// sum. The masses and the charges are summed in turn, on one tree. Each particle's last
/// acceleration sets the error that the fast method may make at it. All calls that are not const
/// are collective.
class SummedForces {
 public:
  /// Roughly the device memory for each particle.
  static constexpr double bytes_each = 170;

  static bool should_be_fast(const Communicator& comm, const Problem& problem,
                             const Options& options, const ParticleScales& scales,
                             const ParticleState& state);

  SummedForces(const Communicator& comm, const Problem& problem, const Options& options,
               const ParticleScales& scales, const ParticleState& state, bool is_fast);

  /// The fast method first moves the particles between the ranks. The result is valid until the
  /// next call, and is not finite if a position is not.
  PartialSums sum(Quantity quantity, ParticleState& state);
  /// Has the next sum of the potential check the forces.
  void check_next() { control_.check_next(); }

  /// In a nearly uniform periodic box the energy cancels to less than its error. Its drift is then
  /// measured against this.
  [[nodiscard]] double least_energy() const;
  void report(Result& result) const;
  void serialize(const StateArchive& archive);
  /// Frees the memory of the sums, which cannot be used afterwards.
  void release();

 private:
  using SumsOfEach = std::array<nbody::Sums, 2>;  ///< for each coupling

  /// `budget` is relative, and infinite for a first estimate. Returns false if a position is not
  /// finite.
  bool evaluate(const ParticleArrays& particles, bool with_potential, double budget);
  // These do that by either method.
  bool sum_fast(const ParticleArrays& particles, double budget, const SumsOfEach& sums);
  bool sum_ewald(const ParticleArrays& particles, const SumsOfEach& sums);

  struct Field {
    Buffer<Vector3> vectors;
    Buffer<double> scalars;

    nbody::Sums room(const Device& device, int count, bool with_scalars);
  };

  Communicator comm_;
  Device device_;
  Precision precision_;
  bool is_fast_;
  StrengthTotals totals_;
  nbody::ScaledKernel kernel_;
  std::vector<Coupling> couplings_;
  ErrorControl control_;
  bool has_sizes_ = false;
  double work_ = 0;  ///< of this rank in the last evaluation, in pairs

  std::unique_ptr<nbody::FastSum> fast_;
  std::unique_ptr<nbody::DirectSum> ewald_;
  std::optional<SourceOrder> source_order_;  ///< for an Ewald sum with tracers
  Field total_;
  Field second_;  ///< of the second coupling
  Buffer<double> sizes_;
};

}  // namespace halostep::particles
