#include <halostep/solvers/option/detail/market/term_structure.hpp>

#include <numbers>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/detail/validation.hpp>

namespace halostep::option {
namespace {

/// The first pieces are this short, so that their samples find a feature that lasts for one day.
constexpr double pieces_per_year = 128;
constexpr double min_pieces = 32;
constexpr std::size_t max_pieces = 100'000;
/// The error that one piece may add to an integral, relative to the integrand times the maturity.
constexpr double piece_tolerance = 1e-11;

MarketTerms terms_at(const Problem& problem, double time) {
  MarketTerms terms{.time = 1, .rate = problem.rate};
  if (problem.rate_curve) terms.rate = (*problem.rate_curve)(0, 0, 0, time);
  for (std::size_t i = 0; i < problem.assets.size(); ++i) {
    const auto value = [&](const std::vector<Formula>& curves, double constant) {
      return curves.empty() ? constant : curves[i](0, 0, 0, time);
    };
    terms.dividends[i] = value(problem.dividend_curves, problem.assets[i].dividend);
    terms.volatilities[i] = value(problem.volatility_curves, problem.assets[i].volatility);
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j)
      terms.volatility_products[i][j] = terms.volatilities[i] * terms.volatilities[j];
  }
  try {
    validate(terms);
  } catch (const Error& error) {
    if (time == 0) throw;
    throw input_error(fmt::format("at t = {:.6g}, {}", time, error.what()));
  }
  return terms;
}

/// Whether two means of the same curves differ by at most this share of their sizes.
bool agree(const MarketTerms& a, const MarketTerms& b, double share) {
  const auto is_near = [&](double x, double y) {
    return std::abs(x - y) <= share * (std::abs(x) + std::abs(y));
  };
  return is_near(a.rate, b.rate) && std::ranges::equal(a.dividends, b.dividends, is_near) &&
         std::ranges::equal(a.volatilities, b.volatilities, is_near);
}

}  // namespace

MarketTerms MarketTerms::plus(double factor, const MarketTerms& other) const {
  MarketTerms sum = *this;
  sum.time += factor * other.time;
  sum.rate += factor * other.rate;
  for (int i = 0; i < 3; ++i) {
    sum.dividends[i] += factor * other.dividends[i];
    sum.volatilities[i] += factor * other.volatilities[i];
    for (int j = 0; j < 3; ++j)
      sum.volatility_products[i][j] += factor * other.volatility_products[i][j];
  }
  return sum;
}

TermStructure::TermStructure(const Problem& problem) : today_(terms_at(problem, 0)) {
  const bool varies = (problem.rate_curve && problem.rate_curve->depends_on_time()) ||
                      std::ranges::any_of(problem.volatility_curves, &Formula::depends_on_time) ||
                      std::ranges::any_of(problem.dividend_curves, &Formula::depends_on_time);
  if (!varies) {
    pieces_.push_back({0, problem.maturity, {}, today_, {}});
    return;
  }
  const int count = static_cast<int>(std::max(problem.maturity * pieces_per_year, min_pieces));
  for (int i = 0; i < count; ++i)
    add_pieces(problem, problem.maturity * (1.0 * i / count),
               problem.maturity * ((i + 1.0) / count));
}

void TermStructure::add_pieces(const Problem& problem, double start, double end) {
  std::vector<double> ends{end};  // of the pieces that are still to do, with the earliest last
  while (!ends.empty()) {
    const double length = ends.back() - start;
    const double middle = start + length / 2;
    const double offset = length / (2 * std::numbers::sqrt3);
    const MarketTerms early = terms_at(problem, middle - offset);
    const MarketTerms rise = terms_at(problem, middle + offset).plus(-1, early);
    const MarketTerms gauss = early.plus(0.5, rise);
    const MarketTerms simpson = MarketTerms()
                                    .plus(1.0 / 6, terms_at(problem, start))
                                    .plus(4.0 / 6, terms_at(problem, middle))
                                    .plus(1.0 / 6, terms_at(problem, ends.back()));
    if (!agree(gauss, simpson, piece_tolerance * problem.maturity / length)) {
      ends.push_back(middle);
      continue;
    }
    require(pieces_.size() < max_pieces,
            "a rate or a volatility changes too quickly to be followed in {} pieces", max_pieces);
    pieces_.push_back({start, ends.back(), pieces_.empty() ? MarketTerms() : integral_to(start),
                       gauss, MarketTerms().plus(1 / (2 * offset), rise)});
    start = ends.back();
    ends.pop_back();
  }
}

MarketTerms TermStructure::integral_to(double time) const {
  const Piece& piece =
      *std::ranges::lower_bound(pieces_.begin(), pieces_.end() - 1, time, {}, &Piece::end);
  const double elapsed = time - piece.start;
  return piece.before.plus(elapsed, piece.mean).plus(elapsed * (time - piece.end) / 2, piece.slope);
}

MarketTerms TermStructure::integral(double from, double to) const {
  return is_constant() ? MarketTerms().plus(to - from, today_)
                       : integral_to(to).plus(-1, integral_to(from));
}

std::vector<double> TermStructure::knots(double from, double to) const {
  std::vector<double> times{from};
  for (auto piece = std::ranges::upper_bound(pieces_, from, {}, &Piece::end);
       piece != pieces_.end() && piece->end < to; ++piece)
    times.push_back(piece->end);
  times.push_back(to);
  return times;
}

}  // namespace halostep::option
