#pragma once

#include <limits>

#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/obstacle/detail/fine_grid.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

/// Tells from the norms of one step's iterates whether it has converged, stalled or diverged:
///
/// - converged, if |r| <= max(tolerance * reference, rounding level * |u|);
/// - diverged, if a norm is not finite, or |r| has grown by a huge factor;
/// - stalled, if |r| has not fallen for a long time. That too counts as converged if rounding
///   errors can explain the residual.
class ConvergenceMonitor {
 public:
  /// The tolerance, and what decides how fast the sweeps converge and how far rounding lets them.
  struct Criteria {
    double tolerance;
    double relaxation;
    double jacobi_radius;
    Index3 shape;
    bool keeps_any_guess = false;
  };

  /// What the ErrorControl asks of a step, beyond the criteria.
  struct Demands {
    double max_residual = std::numeric_limits<double>::infinity();
    /// If false, a plateau of the residual is reported as a stall before the slowest error has had
    /// time to fall.
    bool is_patient = false;
  };

  /// `reference` is the residual of max(obstacle, 0), and `initial` that of the first guess.
  ConvergenceMonitor(const Criteria& criteria, double reference, double initial,
                     const Demands& demands);

  /// `age` counts the sweeps that the step has had to make progress in.
  Status assess(std::int64_t age, const Norms& norms);
  /// Forgets the residuals before this one.
  void restart(std::int64_t age, const Norms& norms);

  /// Whether a stall may be only a plateau, which a patient monitor would wait out.
  [[nodiscard]] bool stalls_early() const { return stalls_early_; }
  /// Whether it would report a plateau that lasts this many sweeps, and not wait it out.
  [[nodiscard]] bool reports_plateau(std::int64_t sweeps) const {
    return stalls_early_ && static_cast<double>(sweeps) >= stall_sweeps_;
  }
  /// How a step ends whose residual will not fall any further.
  [[nodiscard]] Status status_of_stall(const Norms& norms) const;

  [[nodiscard]] bool at_rounding_level(const Norms& norms) const {
    return norms.residual <= rounding_residual(norms);
  }
  /// Whether coarse grids would give a better start than a guess with these norms.
  [[nodiscard]] bool is_poor_guess(const Norms& norms) const;
  [[nodiscard]] double tolerance() const { return tolerance_; }
  /// The residual in units of the reference.
  [[nodiscard]] double relative(const Norms& norms) const;
  /// The residual at which an iterate of this size counts as converged.
  [[nodiscard]] double target(const Norms& norms) const;

  void serialize(const StateArchive& archive) {
    archive.serialize("best_residual", best_);
    archive.serialize("best_age", best_age_);
  }

 private:
  [[nodiscard]] double rounding_residual(const Norms& norms) const;

  double reference_;
  double tolerance_;
  double max_residual_;
  double divergence_threshold_;
  double rounding_level_;          ///< a residual that is only rounding error, relative to |u|
  double stalled_rounding_level_;  ///< the same, once the residual has stopped falling
  double stall_sweeps_;            ///< sweeps without progress that make a stall
  bool stalls_early_;
  bool keeps_any_guess_;
  double best_;  ///< the residual at the last progress
  std::int64_t best_age_ = 0;
};

}  // namespace halostep::obstacle
