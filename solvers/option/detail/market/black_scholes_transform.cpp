#include <halostep/solvers/option/detail/market/black_scholes_transform.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/detail/validation.hpp>

namespace halostep::option {
namespace {

double correlation(const Problem& problem, int first, int second) {
  const std::vector<double>& given = problem.correlations;
  if (first == second) return 1;
  // The pairs (0, 1), (0, 2) and (1, 2) have the indices 0, 1 and 2, or all share one value.
  return given.empty() ? 0 : given[(first + second - 1) % given.size()];
}

void check_correlations(const Problem& problem) {
  const std::size_t assets = problem.assets.size();
  const std::size_t count = problem.correlations.size();
  require(count == 0 || assets > 1, "a correlation needs several assets; give a spot for each");
  require(count <= 1 || (count == 3 && assets == 3),
          "there are {} correlations; give one for all pairs, or for three assets those of 1 and "
          "2, 1 and 3, and 2 and 3",
          count);
  for (const double value : problem.correlations)
    require(std::abs(value) < 1,
            "a correlation of {} is not between -1 and 1, both excluded; 50% is 0.5", value);
}

/// The upper triangular U for which U U^T is this matrix, by Cholesky's method from the last row
/// up. There is none unless the matrix is positive definite.
std::optional<Matrix3> upper_factor(const Matrix3& matrix, int size) {
  constexpr double min_pivot = 1e-12;  // a smaller share of the diagonal cannot be told from 0
  Matrix3 factor{};
  for (int j = size - 1; j >= 0; --j) {
    for (int i = j; i >= 0; --i) {
      double rest = matrix[i][j];
      for (int k = j + 1; k < size; ++k) rest -= factor[i][k] * factor[j][k];
      if (i == j && rest <= min_pivot * matrix[j][j]) return std::nullopt;
      factor[i][j] = i == j ? std::sqrt(rest) : rest / factor[j][j];
    }
  }
  return factor;
}

}  // namespace

BlackScholesTransform::BlackScholesTransform(Problem problem)
    : problem_(std::move(problem)), terms_(problem_) {
  check_correlations(problem_);
  factor_covariance();
  list_drops();
}

void BlackScholesTransform::factor_covariance() {
  const MarketTerms mean =
      MarketTerms().plus(1 / problem_.maturity, terms_.integral(0, problem_.maturity));
  for (int i = 0; i < assets(); ++i) {
    volatilities_[i] = std::sqrt(mean.volatility_products[i][i]);
    for (int j = 0; j < assets(); ++j) correlations_[i][j] = correlation(problem_, i, j);
  }
  validate_means(problem_, mean.rate, std::span(volatilities_).first(assets()));
  const std::optional<Matrix3> factor = upper_factor(log_covariance(mean), assets());
  if (!factor || !upper_factor(correlations_, assets())) {
    throw input_error(fmt::format(
        "no {} assets can have the correlation {}, whose matrix is not positive definite; {}",
        assets(), fmt::join(problem_.correlations, ","),
        problem_.correlations.size() == 1
            ? "one for all three pairs must be above -0.5 and below 1"
            : "give those of assets 1 and 2, 1 and 3, and 2 and 3, with a^2 + b^2 + c^2 - 2abc "
              "below 1"));
  }
  loadings_ = *factor;
  for (int j = 0; j < assets(); ++j) {
    for (int i = j; i >= 0; --i) {
      double rest = i == j ? 1 : 0;
      for (int k = i + 1; k <= j; ++k) rest -= loadings_[i][k] * inverse_[k][j];
      inverse_[i][j] = rest / loadings_[i][i];
    }
  }
}

void BlackScholesTransform::list_drops() {
  std::vector<CashDividend> dividends = problem_.cash_dividends;
  std::ranges::stable_sort(dividends, {}, &CashDividend::time);
  double remaining = 1;  // the share of the forward price that the dividends have left
  for (auto [time, amount] : dividends) {
    if (std::abs(time / problem_.maturity - 1) < time_resolution) time = problem_.maturity;
    if (time > problem_.maturity || amount == 0) continue;
    const MarketTerms carry = terms_.integral(0, time);
    remaining -= amount * std::exp(carry.dividends[0] - carry.rate) / problem_.assets[0].spot;
    require(remaining > 0, "the cash dividends up to the time {} are worth more than the spot, {}",
            time, problem_.assets[0].spot);
    if (drops_.empty() || drops_.back().time < time) drops_.push_back({time, 0, 0});
    drops_.back().amount += amount;
    drops_.back().log_change = std::log(remaining);
  }
}

Vector3 BlackScholesTransform::log_drift(const MarketTerms& terms) const {
  Vector3 drift{};
  for (int i = 0; i < assets(); ++i)
    drift[i] = terms.rate - terms.dividends[i] - terms.volatility_products[i][i] / 2;
  return drift;
}

Matrix3 BlackScholesTransform::log_covariance(const MarketTerms& terms) const {
  Matrix3 covariance{};
  for (int i = 0; i < assets(); ++i) {
    for (int j = 0; j < assets(); ++j)
      covariance[i][j] = correlations_[i][j] * terms.volatility_products[i][j];
  }
  return covariance;
}

Vector3 BlackScholesTransform::to_factors(const Vector3& log_prices) const {
  Vector3 factors{};
  for (int axis = 0; axis < assets(); ++axis) {
    for (int i = axis; i < assets(); ++i) factors[axis] += inverse_[axis][i] * log_prices[i];
  }
  return factors;
}

Increment BlackScholesTransform::increment(double from, double to, const Shift& shift) const {
  const MarketTerms terms = terms_.integral(from, to);
  // The change is kept apart, since it can be far smaller than the rounding error of the drift.
  MarketTerms change{.rate = shift.rate * terms.time};
  const Vector3& by = shift.volatilities;
  for (int i = 0; i < assets(); ++i) {
    for (int j = 0; j < assets(); ++j)
      change.volatility_products[i][j] = by[i] * terms.volatilities[j] +
                                         by[j] * terms.volatilities[i] + by[i] * by[j] * terms.time;
  }
  Increment result{std::exp(-terms.rate - change.rate), to_factors(log_drift(terms)),
                   to_factors(log_drift(change))};
  // U^-1 C U^-T, for the covariance C of the log prices.
  Matrix3 half = log_covariance(terms.plus(1, change));
  for (int i = 0; i < assets(); ++i) half[i] = to_factors(half[i]);
  for (int axis = 0; axis < assets(); ++axis)
    result.covariance[axis] = to_factors({half[0][axis], half[1][axis], half[2][axis]});
  return result;
}

double BlackScholesTransform::deviation(double time) const {
  const Matrix3 covariance = increment(0, time).covariance;
  return std::sqrt(std::max({covariance[0][0], covariance[1][1], covariance[2][2], 0.0}));
}

Vector3 BlackScholesTransform::typical_path(double time, bool is_cum_dividend) const {
  Vector3 path = log_drift(terms_.integral(0, time));
  const auto later = is_cum_dividend ? std::ranges::lower_bound(drops_, time, {}, &Drop::time)
                                     : std::ranges::upper_bound(drops_, time, {}, &Drop::time);
  if (later != drops_.begin()) path[0] += std::prev(later)->log_change;
  return path;
}

}  // namespace halostep::option
