#include <halostep/solvers/obstacle/detail/error/control.hpp>

#include <halostep/core/detail/grid/node_position.hpp>
#include <halostep/solvers/obstacle/detail/error/aggregation_estimator.hpp>
#include <halostep/solvers/obstacle/detail/error/geometric_estimator.hpp>

namespace halostep::obstacle {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();
constexpr double last_place = std::numeric_limits<double>::epsilon();

/// An error is large above this share of the solution's size, or of a time step's change.
constexpr double large_share = 0.01;
/// A user who asks for a looser tolerance than this gets a warning in place of more iterations.
const double default_tolerance = Options{}.tolerance;

/// Near a steady state the change of a step vanishes, but rounding errors do not. Sweeps leave this
/// many units in the last place in the residual, margins included, and the error is an amplified
/// copy of it.
constexpr double rounding_places = 32;
/// An amplification that would excuse more than this share of u is ill-conditioning.
constexpr double max_rounding_share = 1e-9;
/// An error below this share of u is not worth a warning, however little u varies.
constexpr double min_warned_share = 1e-6;
/// Near underflow, a solution that decays to zero has no digits left to judge.
constexpr double smallest_limit = 1e-290;

/// An estimate is about this many times the error.
constexpr double estimate_margin = 2;

/// A cycle or a Newton step helps if it brings the estimate below this share of the best so far.
constexpr double helpful_share = 0.8;
/// The step fails if this many in a row have not helped.
constexpr int max_idle_rounds = 8;

/// Sweeps are hopeless if their time constant exceeds this multiple of n^2, for n nodes on the
/// longest axis. That of diffusion between given faces is n^2 / 5.
constexpr double max_time_constant = 1e4;
/// A hundredth of that is hopeless too for multigrid, whose cycles have then failed, and wherever
/// it means this many node updates: hours, for a whole solve.
constexpr double max_time_constant_updates = 1e12;

/// The iterations that pay for one coarse-grid correction of the estimate, so that it adds less
/// than 15% to their time. A correction takes 0.6 cycles or, on a GPU, 25 Jacobi sweeps.
std::int64_t iterations_per_correction(Method method) {
  if (method == Method::petsc) return 1;
  if (method == Method::multigrid) return 5;
  return method == Method::red_black ? 125 : 250;
}

}  // namespace

ErrorControl::ErrorControl(const Problem& problem, const Options& options,
                           const IterationSettings& settings, FineGrid& fine_grid,
                           ProblemData& data, Iteration& iteration, NullSpace* null_space,
                           Result& result)
    : criteria_{options.tolerance, settings.relaxation, fine_grid.jacobi_radius(),
                problem.grid.shape, options.keep_initial},
      error_tolerance_(options.error_tolerance),
      settings_(settings),
      steps_(problem.steps),
      fine_grid_(&fine_grid),
      data_(&data),
      result_(&result),
      grid_(problem.grid),
      null_space_(null_space) {
  if (fine_grid.varying_operator() != nullptr) {
    estimator_ =
        std::make_unique<AggregationEstimator>(fine_grid, iteration.aggregation_multigrid());
  } else {
    estimator_ = std::make_unique<GeometricEstimator>(problem, fine_grid, iteration.hierarchy());
  }
}

bool ErrorControl::sweeps() const {
  return settings_.method == Method::jacobi || settings_.method == Method::red_black;
}

/// A stiff body that floats in a soft medium can be far from its place while the residual is tiny.
/// Sweeps could not move it, and must stop alike on any number of ranks, so they keep the plain
/// rule.
bool ErrorControl::distrusts_residual() const {
  return fine_grid_->varying_operator() != nullptr && !sweeps();
}

void ErrorControl::begin_step(double reference_residual, double first_residual) {
  reference_residual_ = reference_residual;
  first_residual_ = first_residual;
  if (steps_) first_extremes_ = fine_grid_->extremes();
  earlier_estimates_ += std::exchange(latest_estimate_, 0);
  was_large_ = result_->error_is_large;
  step_ = {};
  find_solvability();
}

void ErrorControl::restart_step() {
  step_ = {};
  result_->error_is_large = was_large_;
  if (!steps_) result_->at_rounding_level = false;
}

void ErrorControl::find_solvability() {
  if (null_space_ == nullptr) return;
  const NullSpace::Balance balance = null_space_->balance(
      *fine_grid_, std::min(criteria_.tolerance, default_tolerance) * reference_residual_);
  result_->solvability = balance.solvability;
  least_residual_ = balance.least_residual;
  is_solvability_assumed_ = balance.is_assumed;
  if (const auto node = balance.node) result_->closed_region = position_of(grid_, *node);
}

bool ErrorControl::can_converge() const {
  return least_residual_ <= criteria_.tolerance * reference_residual_ || least_residual_ == 0;
}

Status ErrorControl::review(Status status, const Norms& norms, std::int64_t done) {
  if (status == Status::diverged || result_->solvability == Solvability::none) {
    set_estimate(no_limit);
    result_->error_is_large |= status == Status::converged;
    return status;
  }
  const bool has_stalled = status == Status::stalled;
  if (has_stalled && is_solvability_assumed_ && !sweeps()) {
    result_->solvability = Solvability::none;
    set_estimate(no_limit);
    return status;
  }
  if (has_stalled && monitor().stalls_early()) {
    step_.demands.is_patient = !is_hopeless(iterate_with(norms, done, true));
    if (step_.demands.is_patient && done < settings_.limit) return Status::running;
    status = step_.demands.is_patient ? Status::iteration_limit : monitor().status_of_stall(norms);
  }
  const bool is_at_plateau = has_stalled || norms.residual > monitor().target(norms);
  if (null_space_ != nullptr && result_->solvability != Solvability::unique) {
    null_space_->remove_mean(*fine_grid_);
    fine_grid_->norms(fine_grid_->current().view());
  }
  if (status == Status::converged || (status == Status::stalled && step_.has_passed))
    return review_error(norms, is_at_plateau, done);
  set_estimate(estimator_->estimate(iterate_with(norms, done, true)));
  return status;
}

ErrorEstimator::Iterate ErrorControl::iterate_with(const Norms& norms, std::int64_t done,
                                                   bool is_final) const {
  const std::int64_t corrections = done / iterations_per_correction(settings_.method);
  return {norms, fine_grid_->extremes(), result_->solvability != Solvability::unique,
          corrections - 1, is_final};
}

bool ErrorControl::is_hopeless(const ErrorEstimator::Iterate& iterate) {
  const Index3 shape = criteria_.shape;
  const double squared = std::pow(std::max({shape.x, shape.y, shape.z}), 2);
  const double affordable = max_time_constant_updates / static_cast<double>(shape.product());
  const double least = max_time_constant * squared / 100;
  const double most = settings_.method == Method::multigrid ? least : max_time_constant * squared;
  return estimator_->time_constant(iterate) > std::clamp(affordable, least, most);
}

/// The residual has passed its test. `has_stalled` says that it will not fall any further.
Status ErrorControl::review_error(const Norms& norms, bool has_stalled, std::int64_t done) {
  step_.has_passed = true;
  const bool is_final =
      has_stalled || done >= settings_.limit || criteria_.tolerance > default_tolerance;
  const Limits limits = estimate_step(iterate_with(norms, done, is_final));
  Status failure = Status::ill_conditioned;
  if (latest_estimate_ > limits.wanted && !has_stalled && plan_round(norms, limits)) {
    if (done < settings_.limit) return Status::running;
    failure = Status::iteration_limit;
  }
  result_->error_is_large |= latest_estimate_ > limits.large;
  if (latest_estimate_ > limits.needed) return failure;
  result_->at_rounding_level |= monitor().relative(norms) > criteria_.tolerance;
  return Status::converged;
}

/// Sets the estimate of the step. A time step takes the cheapest that is within its limits.
ErrorControl::Limits ErrorControl::estimate_step(const ErrorEstimator::Iterate& iterate) {
  const Range& u = iterate.extremes.solution;
  if (!steps_) {
    set_estimate(estimator_->estimate(iterate));
    // If the solution is max(obstacle, 0), which may be zero, the first guess gives the scale.
    const double root_count = std::sqrt(static_cast<double>(fine_grid_->unknowns().size()));
    const double guess = reference_residual_ == 0 ? first_residual_ / root_count : 0;
    return limits_for(iterate, std::max(u.magnitude(), guess));
  }
  set_estimate(estimator_->bound(iterate.extremes));
  const auto is_settled = [&](const Limits& limits) {
    return latest_estimate_ <= limits.wanted &&
           (latest_estimate_ <= limits.large || result_->error_is_large);
  };
  // The change is at least half the first residual, and at least that of the extremes.
  const Extremes first = first_extremes_.value_or(Extremes{0, u});
  Limits limits =
      limits_for(iterate, std::max({first.residual / 2, std::abs(u.lowest - first.solution.lowest),
                                    std::abs(u.highest - first.solution.highest)}));
  if (is_settled(limits)) return limits;
  const double change = data_->change_in_step();
  limits = limits_for(iterate, change);
  if (is_settled(limits)) return limits;
  set_estimate(estimator_->estimate(iterate));
  return limits_for(iterate, change);
}

/// `scale` is the solution's size, or the change of a time step.
ErrorControl::Limits ErrorControl::limits_for(const ErrorEstimator::Iterate& iterate,
                                              double scale) const {
  const Range& u = iterate.extremes.solution;
  const double rounding = std::max(rounding_places * last_place * u.magnitude(), smallest_limit);
  // A constant added to u does not change what a time step should resolve.
  const double negligible = std::max(criteria_.tolerance * (steps_ ? u.width() : scale), rounding);
  double large = large_share * scale;
  if (steps_) {
    const double amplified = rounding * estimator_->amplification();
    large = std::max({large, negligible, std::min(amplified, max_rounding_share * u.magnitude())});
  }
  // A mere bound is no reason to fail a step, only to warn.
  const bool is_loose = criteria_.tolerance > default_tolerance || estimator_->lacks_memory();
  double needed = is_loose ? no_limit : large;
  if (error_tolerance_) {
    const std::int64_t count = steps_ ? steps_->count : 1;
    const double left = *error_tolerance_ - earlier_estimates_;
    needed =
        std::min(needed, left > 0 ? left / static_cast<double>(count - std::ssize(result_->steps))
                                  : *error_tolerance_ / static_cast<double>(count));
  }
  // If rounding errors keep the residual above the tolerance, the tolerance applies to the error.
  const bool is_blind = !is_loose && monitor().relative(iterate.norms) > criteria_.tolerance;
  if (distrusts_residual() && !is_blind) {
    const double wanted = std::min(needed, estimate_margin * negligible);
    return {large, needed, wanted, std::clamp(max_rounding_share * u.magnitude(), wanted, needed)};
  }
  if (!is_blind) return {large, needed, needed, needed};
  // An error that hides behind a large constant then deserves a warning too.
  if (!steps_) large = std::min(large, std::max(large_share * u.width(), min_warned_share * scale));
  return {large, needed, std::min(needed, negligible), needed};
}

/// Prepares the iterations before the next review, and returns false if they would not help.
bool ErrorControl::plan_round(const Norms& norms, const Limits& limits) {
  if (sweeps()) {
    // Once the slowest error dominates, it falls with the residual. Aggregation's estimate differs
    // a little between rank counts, and the sweeps should not, so its factor is a power of 16.
    double factor = limits.wanted / latest_estimate_ / 2;
    if (fine_grid_->varying_operator() != nullptr)
      factor = std::exp2(4 * std::floor(std::log2(factor) / 4));
    step_.demands.max_residual = norms.residual * factor;
    return !monitor().at_rounding_level(norms);
  }
  const bool has_helped = latest_estimate_ < helpful_share * step_.best_estimate;
  if (has_helped) step_.best_estimate = latest_estimate_;
  step_.idle_rounds = has_helped ? 0 : step_.idle_rounds + 1;
  return step_.idle_rounds < (latest_estimate_ > limits.urged ? max_idle_rounds : 1);
}

void ErrorControl::bound_open_step() { set_estimate(estimator_->bound(fine_grid_->extremes())); }

void ErrorControl::set_estimate(double estimate) {
  latest_estimate_ = estimate;
  result_->error_estimate = earlier_estimates_ + latest_estimate_;
}

void ErrorControl::serialize(const StateArchive& archive) {
  archive.serialize("reference_residual", reference_residual_);
  archive.serialize("first_residual", first_residual_);
  if (!archive.restores() || is_in(archive)) {
    const StateArchive own = archive.under("error");
    own.serialize("earlier", earlier_estimates_);
    own.serialize("latest", latest_estimate_);
    own.serialize("is_large", result_->error_is_large);
    own.serialize("was_large", was_large_);
    own.serialize("at_rounding_level", result_->at_rounding_level);
    own.serialize("max_residual", step_.demands.max_residual);
    own.serialize("is_patient", step_.demands.is_patient);
    own.serialize("has_passed", step_.has_passed);
    own.serialize("best", step_.best_estimate);
    own.serialize("idle_rounds", step_.idle_rounds);
  } else {
    // The steps' residuals are all that is known of their errors, and only the last reference.
    for (const StepRecord& step : result_->steps)
      earlier_estimates_ += estimator_->bound({step.residual * reference_residual_, Range::none()});
  }
  if (!archive.restores()) return;
  set_estimate(latest_estimate_);
  find_solvability();
}

}  // namespace halostep::obstacle
