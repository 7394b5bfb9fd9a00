#pragma once
// Periodic boxes in the fast method. The traversal treats the nearer images of the box like any
// other sources. The field of all the farther ones, with the background, is smooth within the box,
// so one translation from the box's multipoles gives it. The derivatives for that translation are
// those of the Ewald sum without the nearer images.

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/nbody/fmm/expansions.hpp>
#include <halostep/nbody/tree/tree.hpp>

namespace halostep::nbody {

class Lattice {
 public:
  /// In open space there is one image, with no shift, and nothing beyond it.
  Lattice(Device device, const ScaledKernel& kernel);

  /// The shifts of the nearer images, in the device's memory. The first is zero.
  [[nodiscard]] std::span<const Vector3> images() const { return images_.span(); }

  /// The local expansion of the farther images about the root of `targets`, in the device's memory,
  /// or null in open space. The multipoles must not be folded yet. Collective.
  const double* outer_field(const Communicator& comm, int order, const Tree& sources,
                            const Expansions& multipoles, const Tree& targets);

 private:
  void find_derivatives(int order);

  Device device_;
  ScaledKernel kernel_;
  Cell box_;
  Buffer<Vector3> images_;
  TermTables terms_;                 ///< on the host
  std::vector<double> derivatives_;  ///< in units of the box's radius
  Buffer<double> outer_;
};

}  // namespace halostep::nbody
