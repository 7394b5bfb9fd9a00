#pragma once
// The direct method in a periodic box: the two sums of ewald_split.hpp, in double precision.

#include <halostep/nbody/pairs/pair_sums.hpp>
#include <halostep/nbody/periodic/fourier_series.hpp>

namespace halostep::nbody {

/// Where to truncate the two sums.
struct EwaldCutoffs {
  double distance;
  double wave_number;
  double alpha;
  double cost;  ///< in pairs of the direct method in open space

  /// The cheapest whose omitted terms are smaller than the first by the factor `accuracy`.
  static EwaldCutoffs choose(const Vector3& period, double accuracy, double sources,
                             double targets);
};

class EwaldSum {
 public:
  EwaldSum(Device device, const ScaledKernel& kernel, const EwaldCutoffs& cutoffs);

  /// Does a job of the direct method with the short-range part. A source on its target adds only
  /// its images. On a GPU the work is queued.
  void add_short_range(const PairSums& job) const;
  /// The rest of the sum.
  [[nodiscard]] FourierSeries& long_range() { return series_; }

 private:
  Device device_;
  EwaldSplit split_;
  double cutoff_;
  FourierSeries series_;
};

}  // namespace halostep::nbody
