#include <halostep/solvers/option/detail/results/sensitivities.hpp>

#include <halostep/core/detail/math/vectors.hpp>

namespace halostep::option {
namespace {

/// A bump moves the factors by about this share of their deviation. The error of a one-sided
/// difference grows with it, and the rounding error with its inverse.
constexpr double bump_share = 1e-5;

/// The derivatives of the polynomial through five nodes, at each of them, times 12.
constexpr int stencil_nodes = 5;
using Differences = std::array<std::array<double, stencil_nodes>, stencil_nodes>;
constexpr Differences first_differences{{{-25, 48, -36, 16, -3},
                                         {-3, -10, 18, -6, 1},
                                         {1, -8, 0, 8, -1},
                                         {-1, 6, -18, 10, 3},
                                         {3, -16, 36, -48, 25}}};
constexpr Differences second_differences{{{35, -104, 114, -56, 11},
                                          {11, -20, 6, 4, -1},
                                          {-1, 16, -30, 16, -1},
                                          {-1, 4, 6, -20, 11},
                                          {11, -56, 114, -104, 35}}};

Index3 along(int axis, int cells) {
  Index3 offset;
  offset[axis] = cells;
  return offset;
}

}  // namespace

std::vector<Bump> bumps_for(const BlackScholesTransform& model, int level) {
  const double maturity = model.problem().maturity;
  // A strong correlation leaves an asset little volatility of its own, which a bump must not swamp.
  double own_share = 1;
  double rate_scale = 1 / maturity;
  for (int i = 0; i < model.assets(); ++i) {
    own_share = std::min(own_share, model.loadings()[i][i] / model.volatility(i));
    rate_scale = std::min(rate_scale, model.loadings()[i][i] / std::sqrt(maturity));
  }
  const double share = level % 2 == 0 ? bump_share : -bump_share;
  std::vector<Bump> bumps{{{.rate = share * rate_scale}, share * rate_scale, quantity::rho}};
  for (int i = 0; i < model.assets(); ++i) {
    Bump bump{{}, share * own_share * model.volatility(i), quantity::vega + i};
    bump.shift.volatilities[i] = bump.size;
    bumps.push_back(bump);
  }
  return bumps;
}

bool LevelValues::is_exercised(Index3 node) const {
  const double payoff = packed_view(unshifted_.payoffs.data(), unshifted_.box)[node];
  // A node on a peak gets the payoff that the search has found beside it.
  const double slack = setup_->payoff.may_have_peaks ? 1e-6 : 0;
  return setup_->model.is_american() && payoff > 0 &&
         packed_view(unshifted_.values.data(), unshifted_.box)[node] <= payoff * (1 + slack);
}

bool LevelValues::is_smooth(const Box& box, Index3 node) const {
  if (!setup_->model.is_american()) return true;
  const View<const double> labels = packed_view(unshifted_.labels.data(), unshifted_.box);
  const View<const double> payoffs = labels.with_data(unshifted_.payoffs.data());
  const View<const double> values = labels.with_data(unshifted_.values.data());
  bool is_alike = true;
  bool has_branches = false;
  double least_premium = std::numeric_limits<double>::infinity();
  double steepest = 0;  // of the payoff, per cell
  for_each_node(box & unshifted_.box, [&](Index3 other) {
    is_alike = is_alike && is_exercised(other) == is_exercised(node);
    has_branches = has_branches || labels[other] != labels[node];
    least_premium = std::min(least_premium, values[other] - payoffs[other]);
    const Index3 apart = other - node;
    const int cells = std::max({std::abs(apart.x), std::abs(apart.y), std::abs(apart.z), 1});
    steepest = std::max(steepest, std::abs(payoffs[other] - payoffs[node]) / cells);
  });
  // A peak may be exercised between the nodes, but not where the value lies far above it.
  const bool touches_peak =
      setup_->payoff.may_have_peaks && has_branches && least_premium < steepest;
  return is_alike && !touches_peak;
}

bool LevelValues::is_smooth_within(int cells) const {
  return is_smooth(box_of(lattice().middle()).grown(cells), lattice().middle());
}

bool LevelValues::is_exercised_on_kink(Index3 node) const {
  if (!setup_->payoff.may_have_peaks || !is_exercised(node)) return false;
  constexpr double nearby = 1e-4;
  const Index3 offset = node - lattice().middle();
  bool has_branches = false;
  for (int axis = 0; axis < lattice().axes; ++axis)
    has_branches = has_branches || payoff_at(offset, nearby, along(axis, 1)).branches !=
                                       payoff_at(offset, nearby, along(axis, -1)).branches;
  return has_branches;
}

std::optional<Box> LevelValues::stencil_at(Index3 node) const {
  if (is_exercised_on_kink(node)) return std::nullopt;
  const Box central = box_of(node).grown(stencil_nodes / 2) & unshifted_.box;
  if (is_smooth(central, node)) return central;
  std::optional<Box> best;
  int least = std::numeric_limits<int>::max();
  for_each_node(central, [&](Index3 centre) {
    const Index3 shift = centre - node;
    const int distance = shift.x * shift.x + shift.y * shift.y + shift.z * shift.z;
    if (distance >= least || !is_smooth(central.shifted(shift), node)) return;
    least = distance;
    best = central.shifted(shift);
  });
  return best;
}

// With the log prices X = ln S, their drift mu and their covariance C today,
//
//     V_X = U^-T gradient,         V_XX = U^-T hessian U^-1,
//     delta_i = V_Xi / S_i,        gamma_ij = (V_XiXj - [i = j] V_Xi) / (S_i S_j),
//     theta = r V - mu . V_X - sum(C_ij V_XiXj) / 2.
//
// The last is the Black-Scholes equation.
template <bool Bound>
void LevelValues::convert(const Vector3& gradient, const Matrix3& hessian,
                          Quantities& result) const {
  const auto weight = [](double value) { return Bound ? std::abs(value) : value; };
  const auto column = [&](int asset) {
    const Matrix3& inverse = setup_->model.inverse_loadings();
    return Vector3{weight(inverse[0][asset]), weight(inverse[1][asset]), weight(inverse[2][asset])};
  };
  const MarketTerms& today = setup_->model.terms().today();
  const Vector3 drift = setup_->model.log_drift(today);
  const Matrix3 covariance = setup_->model.log_covariance(today);
  const std::vector<Asset>& assets = setup_->model.problem().assets;
  double theta = weight(today.rate) * result[quantity::price];
  for (std::size_t i = 0; i < assets.size(); ++i) {
    const Vector3 first = column(static_cast<int>(i));
    const double slope = dot(first, gradient);
    result[quantity::delta + i] = slope / assets[i].spot;
    theta += weight(-drift[i]) * slope;
    for (std::size_t j = 0; j <= i; ++j) {
      const Vector3 second = column(static_cast<int>(j));
      const double curvature =
          dot(first, {dot(hessian[0], second), dot(hessian[1], second), dot(hessian[2], second)});
      result[quantity::gamma + 3 * i + j] = result[quantity::gamma + 3 * j + i] =
          (curvature + (i == j ? weight(-1) * slope : 0)) / assets[i].spot / assets[j].spot;
      theta += weight(-covariance[i][j] * (i == j ? 0.5 : 1)) * curvature;
    }
  }
  result[quantity::theta] = theta;
}

PayoffBatch<1> LevelValues::payoff_at(Index3 offset, double stride, Index3 strides) const {
  Vector3 cells{};
  for (int axis = 0; axis < 3; ++axis) cells[axis] = offset[axis] + stride * strides[axis];
  const Vector3 growth = lattice().growth(cells);
  PayoffBatch<1> batch{};
  for (int i = 0; i < lattice().axes; ++i)
    batch.prices[i] = {setup_->model.problem().assets[i].spot * growth[i]};
  batch.evaluate<true>(setup_->payoff.instructions);
  return batch;
}

Quantities LevelValues::at(Index3 offset) const {
  const Index3 node = lattice().middle() + offset;
  const View<const double> values = packed_view(unshifted_.values.data(), unshifted_.box);
  Quantities result(quantity::count);
  result[quantity::price] = values[node];
  for (const auto& [bump, shifted] : bumped_)
    result[bump.quantity] =
        (packed_view(shifted.values.data(), shifted.box)[node] - values[node]) / bump.size;

  const Index3 before =
      node - stencil_at(node).value_or(box_of(node).grown(stencil_nodes / 2)).lower;
  // Where the option is exercised it is its payoff, which is known between the nodes too.
  const bool is_payoff = is_exercised(node);
  constexpr double payoff_stride = 1.0 / 8;
  const double h = lattice().spacing * (is_payoff ? payoff_stride : 1);
  const auto rise = [&](Index3 by) {
    return is_payoff ? payoff_at(offset, payoff_stride, by).payoffs[0] -
                           payoff_at(offset, 0, {}).payoffs[0]
                     : values[node + by] - values[node];
  };
  Vector3 gradient{};
  Matrix3 hessian{};
  for (int a = 0; a < lattice().axes; ++a) {
    for (int i = 0; i < stencil_nodes; ++i) {
      const Index3 other = along(a, i - before[a]);
      const double weight = first_differences[before[a]][i] / (12 * h);
      gradient[a] += weight * rise(other);
      hessian[a][a] += second_differences[before[a]][i] / (12 * h * h) * rise(other);
      for (int b = 0; b < a; ++b) {
        for (int j = 0; j < stencil_nodes; ++j)
          hessian[a][b] += weight * first_differences[before[b]][j] / (12 * h) *
                           rise(other + along(b, j - before[b]));
        hessian[b][a] = hessian[a][b];
      }
    }
  }
  convert<false>(gradient, hessian, result);
  if (is_payoff) result[quantity::theta] = 0;
  return result;
}

Quantities LevelValues::errors_from(double error, double length) const {
  const double slope = error / length;
  const Vector3 curvatures{slope / length, slope / length, slope / length};
  Quantities errors(quantity::count);
  errors[quantity::price] = error;
  convert<true>({slope, slope, slope}, {curvatures, curvatures, curvatures}, errors);
  for (const auto& [bump, shifted] : bumped_)
    errors[bump.quantity] = error * bump_share / std::abs(bump.size);
  return errors;
}

// Each step may add a rounding error of the same sign. Those that differ between neighbouring nodes
// are smoothed away by the next steps.
Quantities LevelValues::rounding_errors() const {
  constexpr double local_roundings = 32;
  const double last_place =
      std::numeric_limits<double>::epsilon() * std::max(std::ranges::max(unshifted_.values), 0.0);
  Quantities errors = errors_from(local_roundings * last_place, lattice().spacing);
  errors[quantity::price] = last_place * static_cast<double>(total_steps(stages_));
  for (const auto& [bump, shifted] : bumped_)
    errors[bump.quantity] = errors[quantity::price] / std::abs(bump.size);
  return errors;
}

}  // namespace halostep::option
