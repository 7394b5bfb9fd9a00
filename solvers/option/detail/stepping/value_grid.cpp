#include <halostep/solvers/option/detail/stepping/value_grid.hpp>

#include <halostep/comm/detail/grid/redistribution.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/solvers/option/detail/payoff/hat_rule.hpp>
#include <halostep/solvers/option/detail/payoff/peaks.hpp>
#include <halostep/solvers/option/detail/stepping/interpolation.hpp>

namespace halostep::option {
namespace {

/// A step takes only microseconds, so the halo is deep, and is exchanged once for as many steps as
/// it has layers.
Halo halo_of(const Lattice& lattice) {
  constexpr int layers_for_two = 16;
  constexpr int layers_for_three = 4;
  return {lattice.axes == 3 ? layers_for_three : layers_for_two, Halo::Reach::corners};
}

Decomposition blocks_of(const Setup& setup, const Lattice& lattice) {
  return Decomposition::of_any_size(lattice.grid.shape, setup.comm ? setup.comm->size() : 1,
                                    setup.comm ? std::nullopt : std::optional(Index3{1, 1, 1}));
}

}  // namespace

Block ValueGrid::block_of(const Setup& setup, const Lattice& lattice) {
  return {blocks_of(setup, lattice), setup.comm ? setup.comm->rank() : 0, halo_of(lattice)};
}

double ValueGrid::bytes(const Setup& setup, const Lattice& lattice) {
  const Block block = block_of(setup, lattice);
  return static_cast<double>(4 * DistributedArray<double>::bytes(block) +
                             DistributedArray<std::uint32_t>::bytes(block));
}

ValueGrid::ValueGrid(const Setup& setup, const Lattice& lattice, double time)
    : setup_(&setup),
      lattice_(lattice),
      block_(block_of(setup, lattice)),
      time_(time),
      values_(setup.device, block_),
      spare_(setup.device, block_),
      costs_(setup.device, block_),
      payoffs_(setup.device, setup.payoff, lattice, block_),
      valid_layers_(halo_of(lattice).width) {
  if (setup.comm) {
    halo_.emplace(HaloSetup{*setup.comm, setup.device, blocks_of(setup, lattice), halo_of(lattice),
                            sizeof(double), setup.route});
  }
}

Vector3 ValueGrid::middle_prices() const {
  const Vector3 origin = lattice_.origin(setup_->model, time_, is_cum_dividend_);
  Vector3 prices{};
  for (int i = 0; i < lattice_.axes; ++i)
    prices[i] = setup_->model.problem().assets[i].spot * std::exp(origin[i]);
  return prices;
}

int ValueGrid::usable_layers() {
  if (!halo_) return valid_layers_ = std::numeric_limits<int>::max();
  if (valid_layers_ > 0) return valid_layers_;
  halo_->exchange(values_.view());
  return valid_layers_ = halo_of(lattice_).width;
}

Step ValueGrid::step_with(const Stencil& stencil, View<double> from, View<double> to) const {
  return {stencil, block_.stored.shape(), from, to};
}

void ValueGrid::zoom_from(ValueGrid& wider) {
  const ProfileRange range("option: zoom");
  wider.settle();
  const BlackScholesTransform& model = setup_->model;
  const Lattice& outer = wider.lattice_;
  const Vector3 apart =
      model.to_factors(lattice_.origin(model, time_, false) - outer.origin(model, time_, false));
  Embedding embedding{{}, lattice_.spacing / outer.spacing, outer.grid.shape};
  for (int axis = 0; axis < lattice_.axes; ++axis)
    embedding.offset[axis] = outer.middle()[axis] + apart[axis] / outer.spacing -
                             embedding.scale * lattice_.middle()[axis];

  const Device& device = setup_->device;
  if (!setup_->comm)
    return interpolate(device, embedding, wider.values(), block_.stored, values_.view());
  const Decomposition held = blocks_of(*setup_, outer);
  const Decomposition own = blocks_of(*setup_, lattice_);
  const auto wanted = [&](int rank) {
    return embedding.sources(Block(own, rank, halo_of(lattice_)).stored);
  };
  const Box sources = wanted(setup_->comm->rank());
  const Buffer<double> buffer(device, sources.size());
  const View<double> coarse = packed_view(buffer.data(), sources);
  Redistribution(
      *setup_->comm, device, setup_->route, [&](int rank) { return held.owned(rank); }, wanted)
      .move(wider.values_.view(), coarse);
  interpolate(device, embedding, coarse, block_.stored, values_.view());
  device.synchronize();
}

void ValueGrid::sample_payoff() { payoffs_.sample(middle_prices()); }

void ValueGrid::settle() {
  if (!std::exchange(holds_premium_, false)) return sample_payoff();
  combine(setup_->device, block_.stored, values(), 1, payoffs(), values_.view());
}

void ValueGrid::exercise(bool averages) {
  const ProfileRange range("option: exercise");
  if (holds_premium_) settle();
  usable_layers();
  sample_payoff();
  payoffs_.choose(values(), costs_.view());
  if (!averages) return std::swap(values_, costs_);
  // Where the choice is smooth, its average is that under three weights with the hat's variance.
  const Matrix3 variances{{{hat_variance}, {0, hat_variance}, {0, 0, hat_variance}}};
  take_steps(setup_->device, step_with({lattice_, 1, {}, variances}, costs_.view(), spare_.view()),
             1);
  payoffs_.average_where_rough(values(), spare_.view());
  std::swap(values_, spare_);
  --valid_layers_;
  smoothing_ += hat_variance;
}

void ValueGrid::undo_dividend(double amount) {
  HALOSTEP_ASSERT(lattice_.axes == 1 && !setup_->comm && !setup_->device.is_gpu());
  if (holds_premium_) settle();
  const double middle_after = middle_prices()[0];
  is_cum_dividend_ = true;
  option::undo_dividend(lattice_, amount, middle_after, values(), middle_prices()[0],
                        spare_.view());
  std::swap(values_, spare_);
}

void ValueGrid::find_peaks() {
  KnownPeaks& known = setup_->peaks;
  const bool are_known =
      known.spacing == lattice_.spacing && known.middle_prices == middle_prices();
  if (!setup_->payoff.may_have_peaks || are_known) return;
  const ProfileRange range("option: peaks");
  const Device host = Device::cpu(setup_->device.threads());
  PayoffGrid on_host(host, setup_->payoff, lattice_, block_);
  on_host.sample(middle_prices());
  const Peaks peaks =
      option::find_peaks(host.threads(), setup_->payoff, lattice_, middle_prices(), on_host);
  setup_->device.synchronize();
  known = {lattice_.spacing,
           middle_prices(),
           {setup_->device, peaks.nodes},
           {setup_->device, peaks.links}};
}

Stencil ValueGrid::stencil_for(double from, double to, const Shift& shift) const {
  Increment increment = setup_->model.increment(from, to, shift);
  const double h = lattice_.spacing;
  for (int axis = 0; axis < lattice_.axes; ++axis) {
    increment.covariance[axis] = (1 / (h * h)) * increment.covariance[axis];
    increment.covariance[axis][axis] -= smoothing_;
  }
  const Vector3 drift = lattice_.is_moving ? Vector3{} : increment.drift;
  return {lattice_, increment.discount, (1 / h) * (drift + increment.drift_shift),
          increment.covariance};
}

void ValueGrid::repeat(const Stencil& stencil, int steps) {
  const std::span<const PeakNode> peaks = setup_->peaks.nodes.span();
  while (steps > 0) {
    const int count = std::min({steps, usable_layers(), peaks.empty() ? steps : 1});
    Step step = step_with(stencil, values_.view(), spare_.view());
    if (holds_premium_) step.cost = costs();
    take_steps(setup_->device, step, count);
    repeat_at_peaks(setup_->device, step, peaks, setup_->peaks.links.data());
    if (count % 2 == 1) std::swap(values_, spare_);
    valid_layers_ -= count;
    steps -= count;
  }
}

void ValueGrid::step_with_new_cost(const Stencil& stencil, double time, int steps) {
  const Device& device = setup_->device;
  const bool is_first = !std::exchange(holds_premium_, true);
  if (is_first) {
    sample_payoff();
    combine(device, block_.stored, values(), -1, payoffs(), values_.view());
  }
  take_steps(device, step_with(stencil, payoffs_.values().view(), costs_.view()), 1);
  time_ = time;
  if (lattice_.is_moving) sample_payoff();
  if (lattice_.is_moving || is_first) find_peaks();
  pasting_ = stencil.pasting;
  combine(device, block_.stored, payoffs(), -1, costs(), costs_.view());
  repeat(stencil, steps);
}

void ValueGrid::step_back(double time, int steps, const Shift& shift) {
  const bool is_american = setup_->model.is_american();
  while (steps > 0) {
    const double length = (time_ - time) / steps;
    const int count = smoothing_ > 0 || (is_american && lattice_.is_moving) ? 1 : steps;
    const double reached = count == steps ? time : time_ - length;
    const Stencil stencil = stencil_for(time_ - length, time_, shift);
    if (is_american) {
      step_with_new_cost(stencil, reached, count);
    } else {
      repeat(stencil, count);
    }
    time_ = reached;
    smoothing_ = 0;
    steps -= count;
  }
  is_cum_dividend_ = false;
}

Neighbourhood ValueGrid::around_middle(int cells) const {
  const Box box = box_of(lattice_.middle()).grown(cells) & lattice_.grid.nodes();
  const Box own = box & block_.owned;
  const auto gathered = [&]<class T>(View<T> from) {
    std::vector<double> all(box.size());
    std::vector<T> mine;
    if (setup_->device.is_gpu() && !own.empty()) {
      mine.resize(own.size());
      download(setup_->device, own, std::span(mine),
               [&](View<T> to) { copy(setup_->device, from, to, own); });
      from = packed_view(mine.data(), own);
    }
    const View<double> to = packed_view(all.data(), box);
    for_each_node(own, [&](Index3 node) { to[node] = from[node]; });
    if (setup_->comm) setup_->comm->sum_in_place(all);  // a node has one owner; the others add 0
    return all;
  };
  return {box, gathered(values_.view()), gathered(payoffs_.values().view()),
          gathered(payoffs_.labels().view())};
}

}  // namespace halostep::option
