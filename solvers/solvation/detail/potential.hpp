#pragma once

#include <halostep/solvers/solvation/detail/charge_sum.hpp>
#include <halostep/solvers/solvation/detail/medium.hpp>
#include <halostep/solvers/solvation/solver.hpp>

namespace halostep::solvation {

/// Where a point lies.
struct PointSide {
  double depth;  ///< see SurfaceView::depth_at
  /// Whether a node near it lies on the same side. If not, the grid is too coarse to see that side.
  bool is_resolved;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_solute() const { return depth > 0; }
};

/// For points whose nearest nodes are owned.
std::vector<PointSide> sides_of(const Device& device, const MediumView& medium,
                                const SurfaceView& surface, std::span<const Vector3> points);

/// The solution of the equations on one rank's block, and what follows from it.
class Potential {
 public:
  /// `coulomb` starts with the values of G at Medium::positions. It and the medium must outlive
  /// this. Collective.
  Potential(const HaloSetup& setup, const Medium& medium, const TargetValues& coulomb,
            const BoxReader<double>& solution);

  // These fill the device's memory with the values of a box of owned nodes.
  void write_potential(const Box& box, double* to) const;
  void write_field(const Box& box, double* to) const;
  void write_solute(const Box& box, std::int8_t* to) const;

  /// Interpolates v and minus its gradient, from the solute's nodes or from the solvent's.
  [[nodiscard]] std::vector<PointValues> fit(std::span<const Vector3> points,
                                             std::span<const PointValues> sides) const;
  /// See Result::ion_surface_potential. Collective.
  [[nodiscard]] double on_ion_surface() const;

 private:
  Communicator comm_;
  Device device_;
  MediumView medium_;
  const double* coulomb_potentials_;  ///< at the solute's nodes
  const Vector3* coulomb_fields_;
  DistributedArray<double> solution_;
};

}  // namespace halostep::solvation
