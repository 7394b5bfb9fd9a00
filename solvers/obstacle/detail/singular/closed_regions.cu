#include <cstring>
#include <tuple>

#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/data/reductions.hpp>
#include <halostep/solvers/obstacle/detail/singular/closed_regions.hpp>

namespace halostep::obstacle {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// The sums over a region that decide whether it has a solution.
struct RegionSums {
  double nodes, nodes_inside;
  double inflow, outflow;  ///< the positive terms of the load, and the negative ones
  double diagonals;
  double column_sums;       ///< their absolute values, which are zero if the flow conserves u
  double floors, ceilings;  ///< nodes with an obstacle

  [[nodiscard]] double net_source() const { return inflow - outflow; }
  /// The iterate would drift as a whole, with the same residual at every node.
  [[nodiscard]] double drift() const {
    return std::abs(net_source()) / diagonals * std::sqrt(nodes);
  }
  /// Whether `net_source` has the sign of w^T f.
  [[nodiscard]] bool knows_balance() const {
    constexpr double rounding = 1e-12;
    return column_sums <= rounding * diagonals || inflow == 0 || outflow == 0;
  }

  /// Each term of the sum is rounded, and their errors add up like a random walk. In a stiff region
  /// any drift is small, so that alone does not excuse an imbalance.
  [[nodiscard]] bool is_balanced(double negligible) const {
    constexpr double max_negligible_share = 1e-6;
    const double share =
        drift() <= negligible ? max_negligible_share : 4 * epsilon * std::sqrt(nodes);
    return std::abs(net_source()) <= share * (inflow + outflow);
  }
  /// That no iteration can remove. It is infinite if the residual would not show the imbalance.
  [[nodiscard]] double least_residual(double negligible) const {
    return drift() > negligible ? drift() : std::numeric_limits<double>::infinity();
  }

  [[nodiscard]] Solvability solvability(double negligible) const {
    const bool has_obstacle = floors + ceilings > 0;
    if (!knows_balance()) return has_obstacle ? Solvability::unique : Solvability::zero_mean;
    if (is_balanced(negligible))
      return has_obstacle ? Solvability::not_unique : Solvability::zero_mean;
    return (net_source() < 0 ? floors : ceilings) > 0 ? Solvability::unique : Solvability::none;
  }
};

struct RegionTerms {
  static constexpr int count = sizeof(RegionSums) / sizeof(double);
  static constexpr int minima = 0;

  LinkView matrix;
  Layout layout;
  const std::uint8_t* kinds;
  StepData data;

  HALOSTEP_HOST_DEVICE std::array<double, count> operator()(int at) const {
    const LinkRow<double> row = matrix[at];
    double column_sum = 0;
    for (int side = 0; side < 6; ++side) {
      const std::int64_t other = at + (side % 2 == 0 ? -1 : 1) * layout.stride(side / 2);
      if (row.links[side] > 0) column_sum += row.links[side] - matrix[other].links[opposite(side)];
    }
    const double load = value_at(data.rhs, at);
    return {1,
            (kinds[at] & node_kind::inside) != 0 ? 1.0 : 0,
            std::max(load, 0.0),
            std::max(-load, 0.0),
            matrix.divisor(row),
            std::fabs(column_sum),
            std::isfinite(value_at(data.obstacles.lower, at)) ? 1.0 : 0,
            std::isfinite(value_at(data.obstacles.upper, at)) ? 1.0 : 0};
  }
};

/// The volume and the integral of u. Each term is rounded to a multiple of the last place of an
/// offset that exceeds every sum, so the terms add up exactly, in any order.
struct MeanTerms {
  static constexpr int count = 2;
  static constexpr int minima = 0;

  Layout layout;
  CellWeights cells;
  const double* u;
  double volume_offset;
  double integral_offset;

  HALOSTEP_HOST_DEVICE std::array<double, count> operator()(int at) const {
    const double volume = cells.volume(layout.node_at(at), at);
    return {(volume + volume_offset) - volume_offset,
            (volume * u[at] + integral_offset) - integral_offset};
  }
};

/// The nodes that are pressed onto an obstacle, the net force, and the gaps below and above.
struct LandingTerms {
  static constexpr int count = 4;
  static constexpr int minima = 2;

  LinkView matrix;
  Layout layout;
  StepData data;
  const double* u;

  HALOSTEP_HOST_DEVICE std::array<double, count> operator()(int at) const {
    const double force = value_at(data.rhs, at) -
                         matrix[at].times(u[at], layout.offsets(layout.node_at(at)).around(u));
    const double below = u[at] - value_at(data.obstacles.lower, at);
    const double above = value_at(data.obstacles.upper, at) - u[at];
    return {(below <= 0 && force < 0) || (above <= 0 && force > 0) ? 1.0 : 0, force, below, above};
  }
};

template <class Terms>
HALOSTEP_HOST_DEVICE double combined(int term, double a, double b) {
  return term < Terms::count - Terms::minima ? a + b : std::min(a, b);
}

template <class Terms>
struct SumRun {
  const Run* runs;
  Terms terms;
  double* sums;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    std::array<double, Terms::count> sum = terms(runs[index].first);
    for (int at = runs[index].first + 1; at < runs[index].first + runs[index].length; ++at) {
      const std::array<double, Terms::count> own = terms(at);
      for (int i = 0; i < Terms::count; ++i) sum[i] = combined<Terms>(i, sum[i], own[i]);
    }
    for (int i = 0; i < Terms::count; ++i) sums[std::int64_t{index} * Terms::count + i] = sum[i];
  }
};

template <class Value, class Action>
struct VisitRun {
  const Run* runs;
  const Value* values;
  Action action;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    const Run run = runs[index];
    for (int at = run.first; at < run.first + run.length; ++at) action(at, values[run.region]);
  }
};

/// An island that holds no node inside is too small for the grid to show, and loses its load.
struct MarkNode {
  static constexpr std::uint8_t is_speck = 0;

  std::uint8_t* kinds;
  double* load;

  HALOSTEP_HOST_DEVICE void operator()(int at, std::uint8_t bits) const {
    kinds[at] = (kinds[at] & (node_kind::used | node_kind::inside)) | node_kind::closed | bits;
    if (bits == is_speck) load[at] = 0;
  }
};

struct MarkLanding {
  std::uint8_t* kinds;

  HALOSTEP_HOST_DEVICE void operator()(int at, double fall) const {
    kinds[at] = (kinds[at] & ~node_kind::landing) | (std::isnan(fall) ? 0 : node_kind::landing);
  }
};

/// The node with the smallest gap must end exactly on its obstacle.
struct Fall {
  Obstacles obstacles;
  double* u;

  HALOSTEP_HOST_DEVICE void operator()(int at, double fall) const {
    if (std::isnan(fall)) return;
    const double lower = value_at(obstacles.lower, at);
    const double upper = value_at(obstacles.upper, at);
    const double moved = upper - u[at] <= -fall ? upper : u[at] - fall;
    u[at] = u[at] - lower <= fall ? lower : moved;
  }
};

struct SubtractMean {
  double* u;

  HALOSTEP_HOST_DEVICE void operator()(int at, double mean) const { u[at] -= mean; }
};

/// The worse of two findings. Among equals it is the one whose node comes first in the grid.
NullSpace::Balance worse(const NullSpace::Balance& a, const NullSpace::Balance& b) {
  const auto rank = [](const NullSpace::Balance& balance) {
    const Index3 node = balance.node.value_or(Index3{});
    return std::tuple(balance.solvability, -node.z, -node.y, -node.x);
  };
  NullSpace::Balance result = rank(a) < rank(b) ? b : a;
  result.least_residual = std::max(a.least_residual, b.least_residual);
  result.is_assumed = a.is_assumed || b.is_assumed;
  return result;
}

}  // namespace

std::unique_ptr<ClosedRegions> ClosedRegions::find(DataLoader& loader) {
  ClosedComponents components(loader);
  if (loader.fine_grid().comm().max(components.count()) == 0) return nullptr;
  return std::make_unique<ClosedRegions>(loader, std::move(components));
}

ClosedRegions::ClosedRegions(DataLoader& loader, ClosedComponents components)
    : loader_(&loader),
      components_(std::move(components)),
      floats_(components_.count()),
      is_pressed_(components_.count()) {
  const FineGrid& fine_grid = loader.fine_grid();
  fine_grid.varying_operator()->set_closed_regions(this);
  fine_grid.comm().collective_try(
      [&] { runs_ = Buffer<Run>(fine_grid.device(), components_.runs()); });
}

template <class Terms>
std::vector<double> ClosedRegions::sums_of(const Terms& terms) const {
  constexpr std::size_t runs_at_once = 1 << 18;
  const Device& device = loader_->fine_grid().device();
  const std::vector<Run>& runs = components_.runs();
  std::vector<double> sums(static_cast<std::size_t>(components_.count()) * Terms::count);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (i % Terms::count >= Terms::count - Terms::minima)
      sums[i] = std::numeric_limits<double>::infinity();
  }
  std::vector<double> of_runs(std::min(runs.size(), runs_at_once) * Terms::count);
  const Buffer<double> on_device(device, of_runs.size());
  for (std::size_t first = 0; first < runs.size(); first += runs_at_once) {
    const std::size_t count = std::min(runs.size() - first, runs_at_once);
    for_each_index(device, static_cast<int>(count),
                   SumRun<Terms>{runs_.data() + first, terms, on_device.data()});
    transfer(device, on_device.data(), of_runs.data(), on_device.span().size_bytes());
    for (std::size_t i = 0; i < count * Terms::count; ++i) {
      const auto region = static_cast<std::size_t>(runs[first + i / Terms::count].region);
      double& sum = sums[region * Terms::count + i % Terms::count];
      sum = combined<Terms>(static_cast<int>(i % Terms::count), sum, of_runs[i]);
    }
  }
  components_.complete_sums(sums, Terms::count, Terms::minima);
  return sums;
}

template <class Value, class Action>
void ClosedRegions::for_each_node(const std::vector<Value>& values, const Action& action) const {
  const Device& device = loader_->fine_grid().device();
  const Buffer<Value> on_device(device, values);
  for_each_index(device, static_cast<int>(components_.runs().size()),
                 VisitRun<Value, Action>{runs_.data(), on_device.data(), action});
  device.synchronize();
}

NullSpace::Balance ClosedRegions::balance(const FineGrid& fine_grid, double negligible) {
  const VaryingOperator& a = *fine_grid.varying_operator();
  const Layout layout = fine_grid.layout();
  const std::vector<double> all =
      sums_of(RegionTerms{a.matrix().view(), layout, a.kind_array(), fine_grid.data()});
  std::vector<std::uint8_t> bits(components_.count(), MarkNode::is_speck);
  std::vector<bool> is_judged(components_.count());
  Balance worst{Solvability::unique, 0};
  for (const Run& run : components_.runs()) {
    if (is_judged[run.region]) continue;
    is_judged[run.region] = true;
    RegionSums sums{};
    std::memcpy(&sums, &all[static_cast<std::size_t>(run.region) * RegionTerms::count],
                sizeof sums);
    if (sums.nodes_inside == 0) continue;
    const Solvability solvability = sums.solvability(negligible);
    bits[run.region] =
        node_kind::closed | (solvability == Solvability::unique ? node_kind::pressed : 0);
    is_pressed_[run.region] = solvability == Solvability::unique;
    floats_[run.region] = solvability == Solvability::zero_mean;
    const bool is_whole_box = sums.nodes == static_cast<double>(fine_grid.block().shape.product());
    worst.is_assumed =
        worst.is_assumed || (!sums.knows_balance() && sums.floors * sums.ceilings == 0);
    if (solvability == Solvability::unique) continue;
    worst = worse(
        worst, {solvability, solvability == Solvability::none ? sums.least_residual(negligible) : 0,
                is_whole_box ? std::nullopt : std::optional(layout.node_at(run.first))});
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a steady problem's g is its load
  const View<double> load = layout.view(const_cast<double*>(fine_grid.rhs().array.data));
  for_each_node(bits, MarkNode{a.kind_array(), load.data});
  loader_->exchange(load);
  return fine_grid.comm().all_reduce(
      worst, [](const Balance& one, const Balance& other) { return worse(one, other); });
}

double ClosedRegions::find_landings() {
  const FineGrid& fine_grid = loader_->fine_grid();
  const VaryingOperator& a = *fine_grid.varying_operator();
  const std::vector<double> all = sums_of(LandingTerms{
      a.matrix().view(), fine_grid.layout(), fine_grid.data(), fine_grid.current().view().data});
  falls_.assign(components_.count(), NAN);
  double furthest = 0;
  for (std::size_t i = 0; i < falls_.size(); ++i) {
    const auto [held, force, below, above] =
        std::array{all[4 * i], all[4 * i + 1], all[4 * i + 2], all[4 * i + 3]};
    if (!is_pressed_[i] || held > 0) continue;
    falls_[i] = std::isinf(above) || (force < 0 && !std::isinf(below)) ? below : -above;
    furthest = std::max(furthest, std::abs(falls_[i]));
  }
  for_each_node(falls_, MarkLanding{a.kind_array()});
  return fine_grid.comm().max(furthest);
}

void ClosedRegions::land() {
  if (find_landings() == 0) return;
  const FineGrid& fine_grid = loader_->fine_grid();
  for_each_node(falls_, Fall{fine_grid.obstacles(), fine_grid.current().view().data});
  loader_->exchange(fine_grid.current().view());
}

void ClosedRegions::remove_mean(const FineGrid& fine_grid) {
  const View<double> u = fine_grid.current().view();
  const double volume_offset =
      6 * unit_near(static_cast<double>(fine_grid.block().shape.product()));
  const double integral_offset =
      2 * volume_offset * unit_near(range_of(fine_grid, {u}).magnitude());
  const std::vector<double> sums =
      sums_of(MeanTerms{fine_grid.layout(), fine_grid.varying_operator()->cells(), u.data,
                        volume_offset, integral_offset});
  std::vector<double> means(components_.count());
  for (std::size_t i = 0; i < means.size(); ++i)
    means[i] = floats_[i] ? sums[2 * i + 1] / sums[2 * i] : 0;
  for_each_node(means, SubtractMean{u.data});
  loader_->exchange(u);
}

}  // namespace halostep::obstacle
