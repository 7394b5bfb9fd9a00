#pragma once

#include <array>
#include <vector>

#include <halostep/core/points.hpp>
#include <halostep/solvers/option/problem.hpp>

namespace halostep::option {

using Matrix3 = std::array<Vector3, 3>;

/// The market's parameters at one time, or their integrals over an interval.
struct MarketTerms {
  double time = 0;  ///< 1, or the length of the interval
  double rate = 0;
  Vector3 dividends{};
  Vector3 volatilities{};
  Matrix3 volatility_products{};

  /// These terms plus a multiple of others.
  [[nodiscard]] MarketTerms plus(double factor, const MarketTerms& other) const;
};

/// The rate, the dividend yields and the volatilities as functions of the time from today.
///
/// Formulas are replaced by piecewise linear functions that have the same integral over each piece.
/// A piece is halved until Simpson's rule and the two-point Gauss rule agree on it. Those two never
/// agree across a jump, so a curve that is piecewise constant is integrated as well as a smooth
/// one.
class TermStructure {
 public:
  /// Requires a validated problem. Throws an input error if a curve leaves its range.
  explicit TermStructure(const Problem& problem);

  [[nodiscard]] bool is_constant() const { return pieces_.size() == 1; }
  [[nodiscard]] const MarketTerms& today() const { return today_; }
  [[nodiscard]] MarketTerms integral(double from, double to) const;
  /// `from`, the ends of the pieces between the two times, and `to`.
  [[nodiscard]] std::vector<double> knots(double from, double to) const;

 private:
  struct Piece {
    double start;
    double end;
    MarketTerms before;  ///< the integral from today to `start`
    MarketTerms mean;
    MarketTerms slope;
  };

  void add_pieces(const Problem& problem, double start, double end);
  [[nodiscard]] MarketTerms integral_to(double time) const;

  MarketTerms today_;
  std::vector<Piece> pieces_;
};

}  // namespace halostep::option
