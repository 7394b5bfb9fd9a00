#include <halostep/solvers/option/detail/pricing.hpp>

#include <numbers>

#include <fmt/ranges.h>

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/detail/results/error_estimate.hpp>
#include <halostep/solvers/option/detail/validation.hpp>

namespace halostep::option {
namespace {

/// An option is worthless if it is worth less than this share of the amounts in its contract.
constexpr double worthless_share = 1e-4;

/// Runs work that depends only on the problem, and so fails alike on all ranks.
template <class Work>
auto on_all_ranks(const std::optional<Communicator>& comm, const Work& work) {
  return comm ? comm->collective_try(work) : work();
}

Setup make_setup(const std::optional<Communicator>& comm, const Device& device,
                 const Problem& problem, const Options& options) {
  validate(problem, options);
  const bool is_small = problem.assets.size() == 1;
  return {BlackScholesTransform(problem), PayoffProgram(problem),
          is_small ? Device::cpu(1) : device,
          is_small || !comm || comm->size() == 1 ? std::nullopt : comm, options.halo_route};
}

/// The largest payoff at maturity on the coarsest lattice, which is also the widest. Throws an
/// input error if one is not finite.
double largest_payoff(const Setup& setup) {
  const Problem& problem = setup.model.problem();
  const Setup local{setup.model, setup.payoff, Device::cpu(setup.device.threads()), {}, {}};
  const Lattice lattice(setup.model, problem.maturity, 1, level_count - 1);
  ValueGrid grid(local, lattice, problem.maturity);
  grid.settle();
  double largest = 0;
  for_each_node(lattice.grid.nodes(), [&](Index3 node) {
    largest = std::max(largest, grid.payoffs()[node]);
    if (std::isfinite(grid.payoffs()[node])) return;
    Vector3 prices = lattice.growth_to(node);
    for (int asset = 0; asset < lattice.axes; ++asset) prices[asset] *= grid.middle_prices()[asset];
    throw input_error(fmt::format("the payoff is not a finite number at a price of {:.6g}",
                                  fmt::join(std::span(prices).first(lattice.axes), ", ")));
  });
  return largest;
}

std::vector<double> part_of(const Quantities& all, std::size_t first, int count) {
  return {&all[first], &all[first] + count};
}

Greeks greeks_of(const Quantities& all, int assets) {
  Greeks greeks{{}, part_of(all, quantity::vega, assets), all[quantity::theta], all[quantity::rho]};
  for (int i = 0; i < assets * assets; ++i)
    greeks.gamma.push_back(all[quantity::gamma + (3 * (i / assets) + i % assets)]);
  return greeks;
}

}  // namespace

Pricing::Pricing(const Communicator* comm, const Device& device, const Problem& problem,
                 const Options& options)
    : comm_(comm != nullptr ? std::optional(*comm) : std::nullopt),
      setup_(on_all_ranks(comm_, [&] { return make_setup(comm_, device, problem, options); })),
      has_greeks_(options.greeks),
      largest_payoff_(on_all_ranks(comm_, [&] { return largest_payoff(setup_); })) {
  const ProfileRange range("option: set-up");
  plan(options);
  require_room();
  result_.seconds = clock_.seconds();
}

void Pricing::plan(const Options& options) {
  const BlackScholesTransform& model = setup_.model;
  for (int level = 0; level < level_count; ++level) {
    const auto& stages = plans_.emplace_back(plan_stages(model, options.refinement, level, true));
    levels_.emplace_back(setup_, stages);
    tasks_.push_front({stages, level});
    for (const Bump& bump : has_greeks_ ? bumps_for(model, level) : std::vector<Bump>())
      tasks_.push_front({stages, level, bump});
  }
  if (comm_) plan_grid(options.refinement);
  grid_stages_ = tasks_.back().stages;
  for (const Task& task : tasks_) {
    for (const Stage& stage : task.stages)
      work_ += static_cast<double>(total_steps({&stage, 1})) *
               static_cast<double>(stage.lattice.grid.shape.product());
  }
  result_.grid = lattice().grid;
  result_.steps = total_steps(grid_stages_);
}

// The grid that a Solver gives out is that of the last valuation. The price's own will not do if it
// has zoomed in. Nor will it for one asset, where the price needs so few nodes that a curve
// interpolated between them would be much less accurate.
void Pricing::plan_grid(double refinement) {
  constexpr double cells_for_curve = 120;
  constexpr double max_factor = 4;
  const Lattice& own = plans_.front().front().lattice;
  const double wanted = own.axes == 1 ? cells_for_curve * own.spacing / own.deviation : 1;
  const double factor = std::min(std::max(std::round(wanted), 1.0), max_factor);
  if (factor > 1 || plans_.front().size() > 1)
    tasks_.push_back(
        {plans_.emplace_back(plan_stages(setup_.model, factor * refinement, 0, false))});
}

void Pricing::require_room() const {
  // Two stages live at once while the second takes its values from the first.
  const double bytes = ValueGrid::bytes(setup_, lattice()) * (plans_.front().size() > 1 ? 2 : 1);
  const std::string job = fmt::format("a {} grid", shape_text(result_.grid.shape));
  if (comm_) return require_memory(*comm_, setup_.device, bytes, job);
  require_memory(setup_.device, bytes, job);
}

void Pricing::advance() {
  if (result_.finished) return;
  const ProfileRange range("option: advance");
  if (!valuation_) {
    const Task& task = tasks_.front();
    const bool records = comm_ && tasks_.size() == 1 && setup_.model.assets() == 1 &&
                         setup_.model.problem().exercise != Exercise::european;
    valuation_.emplace(setup_, task.stages, task.bump ? task.bump->shift : Shift(),
                       records ? &boundary_ : nullptr);
  }
  Valuation& valuation = *valuation_;
  work_done_ += valuation.advance();
  result_.fraction_done = std::min(work_done_ / work_, 1.0);
  if (valuation.finished()) finish_task(valuation);
  result_.seconds = clock_.seconds();
}

void Pricing::finish_task(const Valuation& valuation) {
  const Task task = tasks_.front();
  tasks_.pop_front();
  if (task.level) {
    Neighbourhood values =
        valuation.grid().around_middle(neighbourhood_radius(levels_.back().lattice(), *task.level));
    if (task.bump)
      levels_[*task.level].add_bumped(*task.bump, std::move(values));
    else
      levels_[*task.level].set_unshifted(std::move(values));
  }
  if (tasks_.empty()) return on_all_ranks(comm_, [&] { conclude(); });
  valuation_.reset();
}

void Pricing::conclude() {
  const Problem& problem = setup_.model.problem();
  const int assets = setup_.model.assets();
  const Quantities values = best_values(levels_);
  const Quantities errors = estimate_errors(setup_, levels_);
  require(std::isfinite(values[quantity::price]) && std::isfinite(errors[quantity::price]),
          "the payoff is not a finite number at all the prices that the assets may reach");

  // No level sees what is paid beyond the widest lattice. That matters if nothing is paid within.
  const double amount =
      std::max(std::ranges::max(problem.assets, {}, &Asset::spot).spot, std::abs(problem.strike));
  const double scale = largest_payoff_ > 0 ? std::min(largest_payoff_, amount) : amount;
  const double tail = assets * std::erfc(levels_.back().lattice().reach / std::numbers::sqrt2);
  result_.price = std::max(values[quantity::price], 0.0);
  result_.error_estimate = errors[quantity::price] + tail * scale;
  result_.is_worthless = result_.price + result_.error_estimate < worthless_share * scale;
  result_.deltas = part_of(values, quantity::delta, assets);
  result_.delta_error_estimates = part_of(errors, quantity::delta, assets);
  if (has_greeks_) {
    result_.greeks = greeks_of(values, assets);
    result_.greek_error_estimates = greeks_of(errors, assets);
  }
  result_.exercise_boundary = boundary_.points();
  result_.fraction_done = 1;
  result_.finished = true;
}

Box Pricing::owned() const {
  if (!comm_ || setup_.comm) return ValueGrid::block_of(setup_, lattice()).owned;
  // Every rank has the whole grid, and gives out a share of it.
  return Decomposition::of_any_size(lattice().grid.shape, comm_->size(), {}).owned(comm_->rank());
}

const ValueGrid& Pricing::grid() const {
  if (!result_.finished || !valuation_) throw input_error("the option has not been priced yet");
  return valuation_->grid();
}

}  // namespace halostep::option
