#pragma once
// The Fourier series of ewald_split.hpp, in double precision. Its amplitudes are even in k_x, so
// with phi = k_y y + k_z z the waves +-k_x together give a target the potential
//
//   2 amplitude(k) sum over the sources j of q_j cos(k_x (x - x_j)) cos(phi - phi_j).
//
// Expanding both cosines leaves four real structure factors: the sums over the sources of q times
// the cosine or the sine of k_x x, times the cosine or the sine of phi.

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/nbody/arrays.hpp>
#include <halostep/nbody/periodic/ewald_split.hpp>
#include <halostep/nbody/tree/planes.hpp>

namespace halostep::nbody {

/// Consecutive wave vectors along x, whose phases follow from one another by a rotation.
struct WaveRow {
  static constexpr int length = 8;

  Index3 first;  ///< in wavelengths per box; only y may be negative
  /// The amplitude of each, times the number of wave vectors that it stands for.
  std::array<double, length> weights;
};

class FourierSeries {
 public:
  /// Over the wave vectors up to a length, and with the split's constant.
  FourierSeries(Device device, const EwaldSplit& split, double max_wave_number);

  /// Adds the series of all ranks' sources at some points. Collective.
  void add(const Communicator& comm, const SourceView& sources, int source_count,
           const PlaneView& targets, const int* slots, int target_count, const Sums& sums);

 private:
  void sum_factors(const SourceView& sources, int count);

  Device device_;
  Vector3 step_;  ///< of k along each axis
  Index3 most_;   ///< the largest index of a row's waves on each axis
  Buffer<WaveRow> rows_;
  Buffer<double> partial_factors_;
  Buffer<double> factors_;
};

}  // namespace halostep::nbody
