#pragma once

#include <halostep/comm/detail/mpi/all_to_all.hpp>
#include <halostep/solvers/solvation/detail/potential.hpp>

namespace halostep::solvation {

/// The points at which the user wants values. Each goes to the rank that owns its nearest node.
/// Its value is the fit of v, plus the Coulomb sum if it lies in the solute. Beyond the grid it is
/// the screened sum alone.
class WantedPoints {
 public:
  /// Collective.
  WantedPoints(const HaloSetup& setup, const MediumView& medium, const SurfaceView& surface,
               std::vector<Vector3> points);

  /// Those that need the Coulomb sum.
  [[nodiscard]] std::vector<Vector3> in_solute() const;
  /// Those that need the screened sum.
  [[nodiscard]] const std::vector<Vector3>& beyond_grid() const { return beyond_; }

  /// The values at the points that this rank gave. The targets of each sum must end with the points
  /// that need it. Collective.
  [[nodiscard]] std::vector<PointValues> values(const Potential& potential,
                                                const TargetValues& coulomb,
                                                const TargetValues& screened) const;

 private:
  Communicator comm_;
  Device device_;
  AllToAllPlan plan_;
  std::vector<bool> is_beyond_;  ///< for each point that has arrived
  std::vector<Vector3> beyond_;
  std::vector<Vector3> within_;
  std::vector<PointSide> sides_;  ///< of those within
};

struct ChargeDepth {
  double depth = Bounds::far;  ///< see SurfaceView::depth_at
  std::int64_t atom = 0;

  auto operator<=>(const ChargeDepth&) const = default;
};

/// The charged atoms whose nearest nodes a rank owns.
class OwnCharges {
 public:
  /// Throws an input error if one lies in the solvent, or if the grid is too coarse to see the
  /// solute around it.
  OwnCharges(const Device& device, const Problem& problem, const MediumView& medium,
             const SurfaceView& surface);

  /// It is infinitely deep if there is none.
  [[nodiscard]] const ChargeDepth& shallowest() const { return shallowest_; }
  /// Their part of the solvation energy, in kT: half the sum of charge times reaction potential.
  [[nodiscard]] double energy(const Potential& potential) const;

 private:
  std::vector<Vector3> positions_;
  std::vector<double> charges_;
  ChargeDepth shallowest_;
};

}  // namespace halostep::solvation
