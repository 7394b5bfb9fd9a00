#include <halostep/solvers/obstacle/detail/error/aggregation_estimator.hpp>

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/solvers/obstacle/detail/data/reductions.hpp>

namespace halostep::obstacle {
namespace {

/// A Newton step finds most of the error, and a trial solve nearly all of it.
constexpr double correction_margin = 2;
constexpr double trial_margin = 1.5;
/// If the corrections fall by the factor q per step, those to come add up to 1 / (1 - q) times the
/// next. This limits that factor.
constexpr double max_sum_of_corrections = 10;
/// An iterate whose correction is a smaller share of u than this has found the contact set.
constexpr double min_share_for_trial_solve = 1e-7;

/// A trial solve ends when its correction is this share of the distance that it has moved.
constexpr double trial_tolerance = 0.02;
/// If it needs more steps than this, the contact set is creeping, and it starts again from the
/// coarse levels.
constexpr int warm_trial_steps = 5;
constexpr int max_trial_steps = 40;

}  // namespace

double AggregationEstimator::amplification() const {
  const VaryingOperator& a = *fine_grid_->varying_operator();
  if (std::exchange(amplification_version_, a.matrix().version()) != a.matrix().version())
    amplification_ = fine_grid_->comm().max(a.amplification());
  return amplification_;
}

double AggregationEstimator::estimate(const Iterate& iterate) {
  const Extremes& extremes = iterate.extremes;
  const double most = bound(extremes);
  if (amplification() <= max_amplification_of_sharp_bound || extremes.residual == 0) return most;
  const ProfileRange range("obstacle: error estimate");
  std::optional<double> smooth;
  if (borrowed_ != nullptr) {
    smooth = from_next_correction(*borrowed_);
    if (iterate.is_final && *smooth > min_share_for_trial_solve * extremes.solution.magnitude())
      smooth = from_trial_solve(*borrowed_, iterate).value_or(*smooth);
  } else if (aggregation::Multigrid* multigrid = own_multigrid()) {
    multigrid->begin(fine_grid_->varying_operator()->system(fine_grid_->rhs()));
    smooth = from_trial_solve(*multigrid, iterate);
  }
  lacks_memory_ = !smooth;
  return std::fmin(
      smooth.value_or(most) + rough_margin * extremes.residual + rounding_error(extremes), most);
}

double AggregationEstimator::from_next_correction(aggregation::Multigrid& multigrid) {
  const aggregation::CorrectionSize next = multigrid.propose();
  const double factor = next.plain > 0 ? next.plain / multigrid.correction_size() : 0;
  return correction_margin * multigrid.shortfall() * next.projected /
         std::fmax(1 - factor, 1 / max_sum_of_corrections);
}

std::optional<double> AggregationEstimator::from_trial_solve(aggregation::Multigrid& multigrid,
                                                             const Iterate& iterate) {
  const Device& device = fine_grid_->device();
  const Layout layout = fine_grid_->layout();
  if (copy_.data() == nullptr && !has_room_for(sizeof(double))) return std::nullopt;
  fine_grid_->comm().collective_try([&] { copy_.reserve(device, layout.size()); });
  const View<double> saved = layout.view(copy_.data());
  copy(device, fine_grid_->current().view(), saved, layout.stored);

  double distance = 0;
  double rest = 0;
  for (int step = 1; step <= max_trial_steps; ++step) {
    // The coarse levels would choose another constant.
    if (step == warm_trial_steps + 1 && !iterate.has_free_constant) {
      multigrid.start_from_coarse_levels();
      multigrid.smooth();
    }
    multigrid.step();
    distance = largest_change(*fine_grid_, saved, {{}, 0}, 1);
    rest = multigrid.shortfall() * multigrid.correction_size();
    if (rest <= std::max(trial_tolerance * distance, rounding_error(iterate.extremes))) break;
  }
  copy(device, saved, fine_grid_->current().view(), layout.stored);
  fine_grid_->restore_next();
  return trial_margin * distance + correction_margin * rest;
}

double AggregationEstimator::time_constant(const Iterate& iterate) {
  const double error = estimate(iterate);
  return lacks_memory_ || iterate.extremes.residual == 0 ? 0 : error / iterate.extremes.residual;
}

bool AggregationEstimator::has_room_for(int bytes_per_node) {
  const double bytes = static_cast<double>(fine_grid_->layout().size()) * bytes_per_node;
  try {
    require_memory(fine_grid_->comm(), fine_grid_->device(),
                   bytes + std::min(bytes, max_spare_bytes), "the error estimate");
  } catch (const CollectiveError&) {
    return false;
  }
  return true;
}

aggregation::Multigrid* AggregationEstimator::own_multigrid() {
  const int bytes = aggregation::Multigrid::bytes_per_node(fine_grid_->block().shape);
  if (!own_ && !lacks_memory_ && has_room_for(bytes + static_cast<int>(sizeof(double)))) {
    own_sweeper_ = std::make_unique<Sweeper>(*fine_grid_);
    own_ = std::make_unique<aggregation::Multigrid>(*fine_grid_, *own_sweeper_, 1);
  }
  return own_.get();
}

void AggregationEstimator::release_memory() {
  own_.reset();
  own_sweeper_.reset();
  copy_ = {};
}

}  // namespace halostep::obstacle
