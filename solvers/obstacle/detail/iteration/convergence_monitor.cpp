#include <halostep/solvers/obstacle/detail/iteration/convergence_monitor.hpp>

#include <limits>

namespace halostep::obstacle {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// Far beyond the growth that convection causes for a while, and far below overflow.
constexpr double divergence_factor = 1e12;
/// A residual below this share of the best so far counts as progress.
constexpr double progress_factor = 0.99;
/// A guess is worth keeping if it has removed nine tenths of the reference residual.
constexpr double max_residual_of_good_guess = 0.1;

/// The Jacobi sweeps in which the slowest error falls by a factor of e. A negative reaction can
/// make that endless, so it is capped well above its value for pure diffusion.
double time_constant(const ConvergenceMonitor::Criteria& criteria) {
  const double longest = std::max({criteria.shape.x, criteria.shape.y, criteria.shape.z});
  const double gap = 1 - criteria.jacobi_radius;
  constexpr double cap = 20;  // diffusion between given faces has about longest^2 / 5
  return gap > 0 ? std::min(1 / gap, cap * longest * longest) : longest * longest;
}

/// Two units in the last place. Over-relaxation damps each sweep's rounding errors only at the rate
/// 2 - omega, so those of many sweeps add up like a random walk.
double rounding_level(const ConvergenceMonitor::Criteria& criteria) {
  constexpr double min_damping = 1e-4;
  return 2 * epsilon / std::sqrt(std::clamp(2 - criteria.relaxation, min_damping, 1.0));
}

/// Jacobi updates the red nodes from the black ones and the black from the red, as two separate
/// iterations. Rounding can stop those as many rounding errors apart as the time constant.
double stalled_rounding_level(const ConvergenceMonitor::Criteria& criteria) {
  constexpr double min_amplification = 8;
  constexpr double max_amplification = 1e6;
  return rounding_level(criteria) *
         std::clamp(time_constant(criteria), min_amplification, max_amplification) *
         std::min(criteria.relaxation, 1.0);
}

/// Convection and a moving free boundary can hold the residual up while they cross the grid, at
/// about a node per sweep. A plateau must last many such crossings.
double plateau_sweeps(const ConvergenceMonitor::Criteria& criteria) {
  constexpr double min_sweeps = 2000;
  constexpr double crossings = 20;
  const Index3 shape = criteria.shape;
  return std::max(min_sweeps, crossings * (shape.x + shape.y + shape.z));
}

/// A stall must also last several time constants.
double stall_sweeps(const ConvergenceMonitor::Criteria& criteria) {
  constexpr double time_constants = 5;
  return std::max(plateau_sweeps(criteria), time_constants * time_constant(criteria));
}

}  // namespace

ConvergenceMonitor::ConvergenceMonitor(const Criteria& criteria, double reference, double initial,
                                       const Demands& demands)
    // A reference of zero means that max(obstacle, 0) is the solution, and gives no scale.
    : reference_(reference > 0 ? reference : initial),
      tolerance_(criteria.tolerance),
      max_residual_(std::min(criteria.tolerance * reference_, demands.max_residual)),
      divergence_threshold_(divergence_factor * std::max(reference, initial)),
      rounding_level_(rounding_level(criteria)),
      stalled_rounding_level_(stalled_rounding_level(criteria)),
      stall_sweeps_(demands.is_patient ? stall_sweeps(criteria) : plateau_sweeps(criteria)),
      stalls_early_(stall_sweeps_ < stall_sweeps(criteria)),
      keeps_any_guess_(criteria.keeps_any_guess),
      best_(initial) {}

Status ConvergenceMonitor::assess(std::int64_t age, const Norms& norms) {
  if (!std::isfinite(norms.residual) || !std::isfinite(norms.solution) ||
      !std::isfinite(reference_)) {
    return Status::diverged;
  }
  if (norms.residual <= target(norms)) return Status::converged;
  if (norms.residual > divergence_threshold_) return Status::diverged;
  if (norms.residual < progress_factor * best_) restart(age, norms);
  if (static_cast<double>(age - best_age_) < stall_sweeps_) return Status::running;
  return stalls_early_ ? Status::stalled : status_of_stall(norms);
}

Status ConvergenceMonitor::status_of_stall(const Norms& norms) const {
  return norms.residual <= stalled_rounding_level_ * norms.solution ? Status::converged
                                                                    : Status::stalled;
}

void ConvergenceMonitor::restart(std::int64_t age, const Norms& norms) {
  best_ = norms.residual;
  best_age_ = age;
}

bool ConvergenceMonitor::is_poor_guess(const Norms& norms) const {
  return !keeps_any_guess_ && relative(norms) > max_residual_of_good_guess;
}

double ConvergenceMonitor::relative(const Norms& norms) const {
  return norms.residual == 0 ? 0 : norms.residual / reference_;
}

double ConvergenceMonitor::target(const Norms& norms) const {
  return std::max(max_residual_, rounding_residual(norms));
}

/// A solution that decays to zero ends in subnormal numbers, whose rounding errors do not shrink.
double ConvergenceMonitor::rounding_residual(const Norms& norms) const {
  return std::max(rounding_level_ * norms.solution, std::numeric_limits<double>::min());
}

}  // namespace halostep::obstacle
