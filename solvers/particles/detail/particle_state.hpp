#pragma once

#include <halostep/solvers/particles/detail/boris_push.hpp>
#include <halostep/solvers/particles/detail/motion_record.hpp>
#include <halostep/solvers/particles/detail/mutual_forces.hpp>

namespace halostep::particles {

/// What the MotionRecords of some particles have found.
struct MotionExtremes {
  double squared_speed;    ///< the highest
  double unresolved_step;  ///< the earliest, or infinity
  int particle;            ///< the lowest index of those with that step
};

/// The sums over particles from which the drift of energy and momentum is computed.
struct DiagnosticSums {
  double kinetic;            ///< m v^2 / 2
  double mutual;             ///< m potential / 2, since each pair is counted at both of its ends
  double external;           ///< -q E . x
  double absolute_momentum;  ///< m |v|
  Vector3 momentum;          ///< m v
};

/// One rank's particles, in its device's memory. On a GPU, `drift`, `kick`, `record` and the
/// writers only queue their work.
class ParticleState {
 public:
  /// Allocates room for `capacity` bodies, so that the array can be sent as a message of the ring.
  ParticleState(Device device, const Problem& problem, const Box& owned, int capacity);

  [[nodiscard]] const Box& owned() const { return owned_; }
  [[nodiscard]] Body* bodies() const { return bodies_.data(); }
  [[nodiscard]] Vector3* velocities() const { return velocities_.data(); }
  [[nodiscard]] const ExternalFields& fields() const { return fields_; }

  /// Replaces the positions and velocities.
  void assign(std::span<const Vector3> positions, std::span<const Vector3> velocities) const;
  /// Advances the positions: x += v dt.
  void drift(double dt) const;
  /// Advances the velocities by a Boris push, and updates the record of each particle.
  void kick(const StepCheck& step, PartialSums mutual_acceleration, MotionRecord* records) const;
  [[nodiscard]] MotionExtremes extremes(const MotionRecord* records) const;
  [[nodiscard]] DiagnosticSums diagnostics(PartialSums potential) const;

  /// For each i such that this rank owns particle i * stride, writes its position to `to[i]`, which
  /// is in the device's memory.
  void record(int stride, Vector3* to) const;
  // These fill the device's memory with the vectors of a box of particles.
  void write_positions(const Box& box, Vector3* to) const;
  void write_velocities(const Box& box, Vector3* to) const;

 private:
  [[nodiscard]] Box all() const { return {{}, owned_.shape()}; }

  Device device_;
  Box owned_;
  Buffer<Dipole> dipoles_;
  ExternalFields fields_;
  Buffer<Body> bodies_;
  Buffer<Vector3> velocities_;
};

}  // namespace halostep::particles
