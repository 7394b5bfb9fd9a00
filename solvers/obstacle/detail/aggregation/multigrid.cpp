#include <halostep/solvers/obstacle/detail/aggregation/multigrid.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/solvers/obstacle/detail/singular/closed_regions.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// The cycles of a step at first. The contact set changes, so more would be wasted.
constexpr int first_cycles = 2;
/// Once the contact set has settled, a restart only loses what the Krylov method has learnt of the
/// slow errors. If a cycle then leaves more than this share, the steps grow up to `settled_cycles`.
constexpr double slow_rate = 0.4;
constexpr int settled_cycles = 4;
/// The set has settled if a step changes it at no more than this share of the nodes.
constexpr double settled_share = 2e-5;
/// If this many steps have not halved the correction, the window of the Krylov method is doubled.
constexpr int slow_steps = 4;
constexpr int max_window = 16;

}  // namespace

Multigrid::Multigrid(FineGrid& fine_grid, Sweeper& sweeper, double relaxation)
    : fine_grid_(&fine_grid),
      sweeper_(&sweeper),
      relaxation_(relaxation),
      level_(fine_grid),
      krylov_(fine_grid) {
  fine_grid.comm().collective_try(
      [&] { was_held_.reserve(fine_grid.device(), fine_grid.layout().size()); });
  forget_steps();
}

/// The grid has 9 bytes for its leaks, groups and flags, and the Krylov method 12. The coarse
/// levels take the rest if no block splits, and up to three times that if most do.
int Multigrid::bytes_per_node(Index3 shape) {
  const int axes = (shape.x > 1 ? 1 : 0) + (shape.y > 1 ? 1 : 0) + (shape.z > 1 ? 1 : 0);
  constexpr std::array coarse_levels{0, 56, 24, 14};
  return 9 + 12 + coarse_levels[axes];
}

IterateOperations Multigrid::operations() {
  return {fine_grid_, system_, &level_, was_held_.data(), scale_};
}

bool Multigrid::is_linear() const {
  const Obstacles& obstacles = fine_grid_->obstacles();
  return !obstacles.has_lower() && !obstacles.has_upper() && system_.closed_regions == nullptr;
}

void Multigrid::forget_steps() {
  proposal_.reset();
  cycles_ = next_cycles_ = last_cycles_ = first_cycles;
  window_ = Krylov::min_window;
  is_plain_ = false;
  rate_ = 1;
  unstable_steps_ = 0;
  steps_ = 0;
  sizes_.fill(std::numeric_limits<double>::infinity());
  zero(fine_grid_->device(), was_held_.data(), was_held_.span().size_bytes());
}

void Multigrid::begin(const LinkSystem& system) {
  system_ = system;
  forget_steps();
  const Extremes extremes = fine_grid_->extremes();
  scale_ = unit_near(std::max(extremes.solution.magnitude(), extremes.residual));
  if (std::exchange(built_version_, system.matrix->version()) == system.matrix->version()) return;
  operations().linearise(false, false);
  level_.build(*system.matrix);
  has_full_levels_ = false;
  fine_grid_->restore_next();
}

void Multigrid::start_from_coarse_levels() {
  const ProfileRange range("obstacle: nested iteration");
  forget_steps();
  const IterateOperations iterate = operations();
  const SparseLevel& first = level_.hierarchy().first();
  iterate.clear_unknowns();
  iterate.linearise(false, false);
  level_.truncate_first();
  has_full_levels_ = false;
  iterate.solve_pinned();
  exchange_iterate();
  iterate.linearise(false, false);

  LevelProblem coarse = fine_grid_->comm().collective_try([&] { return LevelProblem(first); });
  const GridTransfer transfer = level_.transfer();
  const auto& [lower, upper] = fine_grid_->obstacles();
  transfer.restrict_to(first, level_.residual(), coarse.load);
  transfer.average(first, lower.array.data, lower.constant, 1 / scale_, coarse.lower);
  transfer.average(first, upper.array.data, upper.constant, 1 / scale_, coarse.upper);
  find_centres(transfer, fine_grid_->layout(), first, coarse.centres);
  level_.hierarchy().solve_nested(coarse);
  iterate.take_groups_values(coarse);
  exchange_iterate();
  fine_grid_->restore_next();
}

void Multigrid::smooth() { sweeper_->run(Pass::red_black_sweep, relaxation_, sweeps_per_side); }

CorrectionSize Multigrid::propose() {
  ClosedRegions* regions = system_.closed_regions;
  if (const double gap = regions != nullptr ? regions->find_landings() : 0; gap > 0)
    return {gap, gap};
  return proposal_.emplace(find_correction(next_cycles_, false)).size;
}

Multigrid::Proposal Multigrid::find_correction(std::int64_t max_cycles, bool has_put_back) {
  const IterateOperations iterate = operations();
  iterate.linearise(true, has_put_back);
  if (!is_linear() || !has_full_levels_) level_.truncate();
  has_full_levels_ = is_linear();
  const auto most = static_cast<int>(std::min<std::int64_t>(next_cycles_, max_cycles));
  const int cycles =
      is_plain_ ? krylov_.solve_plainly(level_, most) : krylov_.solve(level_, most, window_);
  fine_grid_->restore_next();
  return {iterate.measure(krylov_.solution()), cycles};
}

int Multigrid::step(std::int64_t max_cycles) {
  const ProfileRange range("obstacle: Newton step");
  const std::optional<Proposal> proposed = std::exchange(proposal_, {});
  if (ClosedRegions* regions = system_.closed_regions; regions != nullptr && !proposed)
    regions->land();
  Proposal taken =
      proposed && proposed->cycles <= max_cycles ? *proposed : find_correction(max_cycles, false);
  int cycles = taken.cycles;
  const IterateOperations iterate = operations();
  const bool has_put_back = taken.size.overshoot > correction_size() && cycles < max_cycles &&
                            iterate.put_back(krylov_.solution());
  if (has_put_back) {
    exchange_iterate();
    taken = find_correction(max_cycles - cycles, true);
    cycles += taken.cycles;
  }
  if (std::isfinite(taken.size.plain)) iterate.apply(krylov_.solution());
  const auto nodes = static_cast<double>(fine_grid_->block().shape.product());
  exchange_iterate();
  smooth();
  adapt(taken, !has_put_back && taken.size.changes <= settled_share * nodes);
  return cycles;
}

void Multigrid::adapt(const Proposal& taken, bool has_settled) {
  // A correction shows what the step before it has left.
  const double shrinking = taken.size.plain / correction_size();
  rate_ = shrinking > 0 && shrinking < 1 ? std::pow(shrinking, 1.0 / last_cycles_) : 1;
  if (has_settled && system_.matrix->is_symmetric() && rate_ > slow_rate && rate_ < 1 &&
      cycles_ < settled_cycles)
    cycles_ *= 2;

  std::ranges::rotate(sizes_, sizes_.begin() + 1);
  sizes_.back() = taken.size.plain;
  if (++steps_ > slow_steps && correction_size() > correction_size(slow_steps) / 2) {
    // Under convection, z . A z can have either sign, and the Krylov method may diverge where the
    // cycles alone do not.
    is_plain_ = !is_plain_ && !system_.matrix->is_symmetric() &&
                correction_size() > correction_size(slow_steps);
    if (!is_plain_) window_ = std::min(2 * window_, max_window);
    cycles_ = std::max(cycles_, window_);
    steps_ = 1;
  }
  const bool is_unstable =
      system_.may_be_unstable && system_.matrix->is_symmetric() && krylov_.met_negative_energy();
  unstable_steps_ = is_unstable ? slow_steps : std::max(unstable_steps_ - 1, 0);
  last_cycles_ = taken.cycles;
  next_cycles_ = cycles_;
}

void Multigrid::aim_for(double residual_factor, double error) {
  if (rate_ >= 1 || window_ > Krylov::min_window) return;
  const double error_left = correction_size() * std::pow(rate_, last_cycles_);
  const double cycles = std::log(std::min(residual_factor, error / error_left)) / std::log(rate_);
  if (cycles < cycles_)
    next_cycles_ = static_cast<int>(std::ceil(std::max<double>(cycles, first_cycles)));
}

void Multigrid::serialize(const StateArchive& archive, Index3 shape) {
  archive.serialize("cycles", cycles_);
  archive.serialize("next_cycles", next_cycles_);
  archive.serialize("last_cycles", last_cycles_);
  archive.serialize("window", window_);
  archive.serialize("unstable_steps", unstable_steps_);
  archive.serialize("is_plain", is_plain_);
  archive.serialize("rate", rate_);
  archive.serialize("steps", steps_);
  archive.serialize("sizes", std::span<double>(sizes_));
  archive.serialize("scale", scale_);
  const View<std::uint8_t> held = fine_grid_->layout().view(was_held_.data());
  if (!archive.restores()) {
    return archive.save_array("held", {shape, fine_grid_->reported(),
                                       converting_reader<double>(fine_grid_->device(), held)});
  }
  const BoxReader<double>& read = archive.array("held", shape);
  fine_grid_->comm().collective_try(
      [&] { load_numbers(fine_grid_->device(), read, held, fine_grid_->block().owned); });
}

}  // namespace halostep::obstacle::aggregation
