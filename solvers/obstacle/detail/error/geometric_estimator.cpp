// The error has a smooth part, which a coarse-grid correction e_H measures, and a rough part, which
// is about as large as the residual r. The estimate is
//
//   smooth_margin max |e_H| + rough_margin max |r|,
//
// or the error of the level from level_error.hpp if that is larger. It never exceeds the bound of
// the maximum principle.

#include <halostep/solvers/obstacle/detail/error/geometric_estimator.hpp>

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/obstacle/detail/data/reductions.hpp>
#include <halostep/solvers/obstacle/detail/error/contact_trials.hpp>
#include <halostep/solvers/obstacle/detail/error/level_error.hpp>

namespace halostep::obstacle {
namespace {

/// One F-cycle finds only part of the smooth error, and none behind contact that is still to be
/// released. This margin centres the estimate between half and thirty times the error.
constexpr double smooth_margin = 3;
/// An iterate whose correction is a smaller share of u than this has found the contact set.
constexpr double min_share_for_trials = 1e-7;
/// Beyond this amplification, the rounding errors in the coarse operators hide part of the slowest
/// error.
constexpr double max_resolved_amplification = 2e15;

}  // namespace

GeometricEstimator::GeometricEstimator(const Problem& problem, FineGrid& fine_grid,
                                       multigrid::Hierarchy* hierarchy)
    : operator_(without_data(problem)),
      fine_grid_(&fine_grid),
      principle_(operator_),
      hierarchy_(hierarchy) {}

double GeometricEstimator::bound_from_data(const Extremes& extremes) const {
  const Range exact = principle_.solution_range(*fine_grid_);
  const Range& u = extremes.solution;
  const double distance = std::max(exact.highest - u.lowest, u.highest - exact.lowest);
  return distance + rounding_error(extremes);
}

double GeometricEstimator::estimate(const Iterate& iterate) {
  const Extremes& extremes = iterate.extremes;
  // If nothing at all holds the level, even a residual of zero proves nothing.
  const bool may_float = std::isinf(amplification()) && has_weak_level(iterate);
  const double most = may_float ? amplification() : bound(extremes);
  if (amplification() <= max_amplification_of_sharp_bound || (extremes.residual == 0 && !may_float))
    return most;
  const ProfileRange range("obstacle: error estimate");
  if (!prepare_hierarchy()) return std::min(most, bound_from_data(extremes));
  // Without a coarse level, the diagonal dominates.
  double sum = max_amplification_of_sharp_bound * extremes.residual;
  if (hierarchy_->has_coarse_level())
    sum = smooth_error(iterate) + rough_margin * extremes.residual;
  if (has_weak_level(iterate))
    sum = std::max(LevelError(operator_, *fine_grid_, principle_).distance(), sum);
  sum += rounding_error(extremes);
  const bool is_plausible = sum < extremes.solution.magnitude();
  return std::fmin(sum, is_plausible ? most : std::min(most, bound_from_data(extremes)));
}

/// From coarse-grid corrections, with its margin.
double GeometricEstimator::smooth_error(const Iterate& iterate) {
  const bool may_be_unresolved = amplification() > max_resolved_amplification &&
                                 !iterate.has_free_constant && !has_weak_level(iterate);
  const auto [correction, response] = hierarchy_->solve_for_error(
      {{}, !iterate.has_free_constant, may_be_unresolved || fine_grid_->row_sum() < 0});
  double smooth = correction.projected.magnitude();
  if (smooth > min_share_for_trials * iterate.extremes.solution.magnitude()) {
    const double typical_residual = fine_grid_->diagonal() * iterate.norms.residual /
                                    std::sqrt(static_cast<double>(fine_grid_->unknowns().size()));
    smooth = ContactTrials(*hierarchy_, *fine_grid_, !iterate.has_free_constant, typical_residual,
                           iterate.spare_corrections)
                 .largest_movement(correction.projected);
  }
  // The correction falls short by as much as the response does, unless contact keeps that small.
  const double resolved = response * fine_grid_->diagonal();
  if (resolved > max_resolved_amplification && smooth > 0)
    smooth *= std::max(amplification() / resolved, 1.0);
  return smooth_margin * std::max(shortfall_near_instability(response) / 2, 1.0) * smooth;
}

/// Whether the slowest error is a constant, and far slower than that of diffusion in a box.
bool GeometricEstimator::has_weak_level(const Iterate& iterate) const {
  constexpr double weak = 10;  // n^2 / 5 is the amplification between given faces
  const Index3 shape = operator_.grid.shape;
  return (inflow_decay(operator_) > 0 || fine_grid_->unknowns() == operator_.grid.nodes()) &&
         !iterate.has_free_constant && fine_grid_->row_sum() >= 0 &&
         amplification() > weak * std::pow(std::max({shape.x, shape.y, shape.z}), 2);
}

/// The coarse levels limit a negative reaction, to stay stable. A correction then finds too little
/// of the smoothest error, by the factor by which the response to a unit source is too small. The
/// true response is at least the inverse of the smallest eigenvalue, unless contact holds u.
double GeometricEstimator::shortfall_near_instability(double response) const {
  constexpr double max_shortfall = 1e4;
  // Diffusion alone gives a response of about 1/|c| here, and the limited reaction 50 times that.
  constexpr double min_resonance = 10;
  if (fine_grid_->row_sum() >= 0) return 1;
  const bool is_held = response * -fine_grid_->row_sum() < min_resonance &&
                       contact_fraction(*fine_grid_, fine_grid_->obstacles()) > 0;
  if (is_held || response == 0) return 1;
  const double eigenvalue = fine_grid_->diagonal() * (1 - fine_grid_->jacobi_radius());
  return 1 / std::clamp(eigenvalue * response, 1 / max_shortfall, 1.0);
}

double GeometricEstimator::time_constant(const Iterate& iterate) {
  if (!prepare_hierarchy() || !hierarchy_->has_coarse_level()) return 0;
  const auto [correction, response] =
      hierarchy_->solve_for_error({{}, !iterate.has_free_constant, true});
  const double plain = correction.plain.magnitude();
  const double sweeps = response * fine_grid_->diagonal() *
                        (plain > 0 ? correction.projected.magnitude() / plain : 1);
  if (!has_weak_level(iterate)) return sweeps;
  return std::max(sweeps, LevelError(operator_, *fine_grid_, principle_).time_constant());
}

bool GeometricEstimator::prepare_hierarchy() {
  if (hierarchy_ == nullptr && !lacks_memory_) build_hierarchy();
  if (hierarchy_ == nullptr) return false;
  hierarchy_->load_data();
  // Sweeps alone leave the corners of the halo out of date.
  if (own_halos_) own_halos_->exchange(fine_grid_->current().view());
  return true;
}

void GeometricEstimator::build_hierarchy() {
  HaloSetup setup = fine_grid_->setup();
  setup.halo.reach = Halo::Reach::corners;
  try {
    const double bytes = setup.comm.collective_try([&] {
      return multigrid::Hierarchy::bytes(operator_, setup) +
             static_cast<double>(setup.buffer_bytes());
    });
    require_memory(setup.comm, setup.device, bytes + std::min(bytes, max_spare_bytes),
                   "the error estimate");
    own_halos_.emplace(setup);
    own_hierarchy_ = std::make_unique<multigrid::Hierarchy>(operator_, *fine_grid_, *own_halos_);
  } catch (const CollectiveError&) {
    own_halos_.reset();
    lacks_memory_ = true;
  }
  hierarchy_ = own_hierarchy_.get();
}

void GeometricEstimator::release_memory() {
  if (!own_hierarchy_) return;
  hierarchy_ = nullptr;
  own_hierarchy_.reset();
  own_halos_.reset();
}

}  // namespace halostep::obstacle
