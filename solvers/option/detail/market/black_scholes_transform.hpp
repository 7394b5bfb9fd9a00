#pragma once

#include <halostep/solvers/option/detail/market/term_structure.hpp>

namespace halostep::option {

/// Times that differ by less than this share of the maturity are the same, but for rounding.
inline constexpr double time_resolution = 1e-12;

/// A small change of the market at all times, from which a vega or rho follows.
struct Shift {
  double rate = 0;
  Vector3 volatilities{};
};

/// How the factors move over an interval of time. Their change is normally distributed.
struct Increment {
  double discount = 1;
  Vector3 drift{};        ///< the mean change without the shift
  Vector3 drift_shift{};  ///< what the shift adds to that
  Matrix3 covariance{};
};

/// The change of variables that turns the Black-Scholes equation (Black and Scholes 1973) into a
/// heat equation. The covariance of the log prices, averaged over the option's life, is factored as
/// U U^T, and the factors w = (x, y, z) are defined by
///
///     ln S_i = ln spot_i + (U w)_i.
///
/// If the volatilities are constant, the factors are independent Brownian motions with a drift.
/// With the time to maturity t, the rate r, the dividend yields q and the volatilities sigma,
///
///     du/dt = laplace(u)/2 + b . grad(u) - r u,    b = U^-1 (r - q - sigma^2/2).
///
/// Volatilities that change at different speeds add mixed derivatives.
class BlackScholesTransform {
 public:
  /// Requires a validated problem. Throws an input error if the correlations are impossible, or if
  /// the curves or the cash dividends are out of range.
  explicit BlackScholesTransform(Problem problem);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] int assets() const { return static_cast<int>(problem_.assets.size()); }
  [[nodiscard]] bool is_american() const { return problem_.exercise == Exercise::american; }
  [[nodiscard]] const TermStructure& terms() const { return terms_; }
  /// U, with a row for each asset. It is upper triangular.
  [[nodiscard]] const Matrix3& loadings() const { return loadings_; }
  /// U^-1, with a row for each factor.
  [[nodiscard]] const Matrix3& inverse_loadings() const { return inverse_; }
  /// The root mean square of an asset's volatility over the option's life.
  [[nodiscard]] double volatility(int asset) const { return volatilities_[asset]; }

  /// The drift r - q - sigma^2/2 of the log prices, and their covariance.
  [[nodiscard]] Vector3 log_drift(const MarketTerms& terms) const;
  [[nodiscard]] Matrix3 log_covariance(const MarketTerms& terms) const;
  [[nodiscard]] Vector3 to_factors(const Vector3& log_prices) const;
  [[nodiscard]] Increment increment(double from, double to, const Shift& shift = {}) const;
  /// The largest standard deviation that a factor reaches from today to this time.
  [[nodiscard]] double deviation(double time) const;

  /// A cash dividend, and what it does to the forward price.
  struct Drop {
    double time;
    double amount;
    double log_change;  ///< of the forward price, by this dividend and those before it
  };
  /// The dividends up to maturity, in order, with one for each date.
  [[nodiscard]] const std::vector<Drop>& drops() const { return drops_; }
  /// The typical ln(S / spot) at a time: the drift, and the dividends up to and including that time
  /// or, if `is_cum_dividend`, before it.
  [[nodiscard]] Vector3 typical_path(double time, bool is_cum_dividend) const;

 private:
  void factor_covariance();
  void list_drops();

  Problem problem_;
  TermStructure terms_;
  Vector3 volatilities_{};
  Matrix3 correlations_{};
  Matrix3 loadings_{};
  Matrix3 inverse_{};
  std::vector<Drop> drops_;
};

}  // namespace halostep::option
