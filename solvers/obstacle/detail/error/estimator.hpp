#pragma once

#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>

namespace halostep::obstacle {

/// Estimates the largest difference between the fine grid's iterate and the exact solution of its
/// discrete problem. It leaves the iterate as it is, but overwrites the unknowns of the next array.
/// Calls are collective.
class ErrorEstimator {
 public:
  /// What has just been measured of the iterate, and what is known of the problem.
  struct Iterate {
    Norms norms;
    Extremes extremes;
    bool has_free_constant;          ///< which is then no part of the error
    std::int64_t spare_corrections;  ///< how many the estimate may take beyond its first
    bool is_final;                   ///< false if a large estimate would only prolong the iteration
  };

  ErrorEstimator() = default;
  ErrorEstimator(const ErrorEstimator&) = delete;
  ErrorEstimator& operator=(const ErrorEstimator&) = delete;
  virtual ~ErrorEstimator() = default;

  /// The most that the error can be of the largest residual, by the maximum principle.
  [[nodiscard]] virtual double amplification() const = 0;
  /// An upper bound, which costs nothing. It can be far too large if the residual is rough, or if
  /// contact holds the solution.
  [[nodiscard]] double bound(const Extremes& extremes) const {
    const double most = amplification();
    return rounding_error(extremes) + (extremes.residual > 0 ? most * extremes.residual : 0);
  }
  /// A few times the error.
  virtual double estimate(const Iterate& iterate) = 0;
  /// The sweeps in which the slowest error falls by a factor of e, or in which it reaches an
  /// obstacle if that comes first. It is 0 if that is not known.
  virtual double time_constant(const Iterate& iterate) = 0;

  /// Whether there was no memory for its levels, so that `estimate` gives only a bound.
  [[nodiscard]] virtual bool lacks_memory() const = 0;
  /// Frees the levels that it has built.
  virtual void release_memory() = 0;

 protected:
  /// The error is at least half the residual. Up to this amplification, the bound is therefore
  /// within a factor of 20 of the error.
  static constexpr double max_amplification_of_sharp_bound = 10;
  /// The rough part of the error is about as large as the residual, and is counted with this
  /// margin.
  static constexpr double rough_margin = 2;
  /// As much as an estimator's own levels take must stay free for other buffers, up to this.
  static constexpr double max_spare_bytes = 256 << 20;

  /// The rounding of the data and of u itself, which no residual shows.
  static double rounding_error(const Extremes& extremes) {
    return 4 * std::numeric_limits<double>::epsilon() * extremes.solution.magnitude();
  }
};

}  // namespace halostep::obstacle
