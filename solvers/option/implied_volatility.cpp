// The search for a volatility, in the logarithm of that. It walks from a guess until the price
// passes the target, and then closes in by regula falsi with the Illinois rule. A coarse refinement
// finds the neighbourhood, so that the requested one needs only a few prices.

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/detail/validation.hpp>
#include <halostep/solvers/option/solver.hpp>

namespace halostep::option {
namespace {

constexpr double min_volatility = 1e-3;
constexpr double usual_volatility = 0.25;
constexpr double coarse_refinement = 0.25;
/// A digital's price rises and falls with the volatility, so the coarse walk takes short strides.
constexpr double coarse_stride = 0.25;
constexpr double fine_stride = 2e-3;

struct Trial {
  double log_volatility;
  double excess;  ///< of the price over the target
  double error_estimate;

  [[nodiscard]] bool is_across(const Trial& other) const {
    return (excess < 0) != (other.excess < 0);
  }
};

class VolatilitySearch {
 public:
  VolatilitySearch(Problem problem, double target)
      : problem_(std::move(problem)),
        target_(target),
        highest_(max_volatility(problem_.maturity)) {}

  ImpliedVolatility find(double guess, double refinement) {
    refinement_ = coarse_refinement;
    const Trial rough = root(std::log(guess), coarse_stride, 1, fine_stride / 2);
    refinement_ = refinement;
    constexpr double tolerance = 1e-9;
    const Trial found = root(rough.log_volatility, fine_stride, 2, tolerance);

    // The price may be flat on one side, as when the option is exercised at once.
    double slope = std::numeric_limits<double>::infinity();
    for (const double stride : {-fine_stride, fine_stride}) {
      const Trial near = at(found.log_volatility + stride);
      const double distance = near.log_volatility - found.log_volatility;
      if (distance != 0) slope = std::min(slope, std::abs((near.excess - found.excess) / distance));
    }
    const double share = (found.error_estimate + std::abs(found.excess)) / slope;
    require(share < 1,
            "the price {} does not determine the volatility, because it hardly changes with it",
            target_);
    const double volatility = volatility_of(found.log_volatility);
    return {volatility, share * volatility};
  }

 private:
  [[nodiscard]] double volatility_of(double logarithm) const {
    return std::clamp(std::exp(logarithm), min_volatility, highest_);
  }

  Trial at(double log_volatility) {
    log_volatility = std::clamp(log_volatility, std::log(min_volatility), std::log(highest_));
    problem_.assets[0].volatility = volatility_of(log_volatility);
    const Result result = price_locally(Device::cpu(1), problem_, {.refinement = refinement_});
    least_price_ = std::min(least_price_, result.price);
    most_price_ = std::max(most_price_, result.price);
    const Trial trial{log_volatility, result.price - target_, result.error_estimate};
    if (std::abs(trial.excess) < std::abs(closest_.excess)) closest_ = trial;
    return trial;
  }

  /// Walks first the way that would be right if the price rose with the volatility. Each stride is
  /// `growth` times the one before.
  Trial root(double start, double first_stride, double growth, double tolerance) {
    const Trial first = at(start);
    const double likely = first.excess < 0 ? first_stride : -first_stride;
    for (double stride : {likely, -likely}) {
      for (Trial last = first;; stride *= growth) {
        const Trial next = at(last.log_volatility + stride);
        if (next.is_across(last)) return close_in(last, next, tolerance);
        if (next.log_volatility == last.log_volatility) break;
        last = next;
      }
    }
    if (const std::optional<Trial> top = past_extreme(first))
      return close_in(first, *top, tolerance);
    require(target_ != least_price_,
            "the price {} does not determine the volatility, because any low one gives it",
            target_);
    throw input_error(
        fmt::format("no volatility gives the price {}; those from {} to {:.3g} give prices from "
                    "about {:.6g} to {:.6g}",
                    target_, min_volatility, highest_, least_price_, most_price_));
  }

  /// The walk may have stepped over a maximum or a minimum that reaches the target. This halves its
  /// stride around the closest price so far, until one lies across the target from `first`.
  std::optional<Trial> past_extreme(const Trial& first) {
    constexpr int halvings = 7;
    for (int i = 1; i <= halvings; ++i) {
      const double stride = std::ldexp(coarse_stride, -i);
      const double middle = closest_.log_volatility;
      for (const double side : {-stride, stride}) {
        if (const Trial trial = at(middle + side); trial.is_across(first)) return trial;
      }
    }
    return std::nullopt;
  }

  Trial close_in(Trial older, Trial newer, double tolerance) {
    constexpr int max_iterations = 60;
    for (int i = 0; i < max_iterations; ++i) {
      const double change = (older.log_volatility - newer.log_volatility) * newer.excess /
                            (newer.excess - older.excess);
      const Trial next = at(newer.log_volatility + change);
      const bool has_crossed = next.is_across(newer);
      older = has_crossed ? newer : Trial{older.log_volatility, older.excess / 2, 0};
      newer = next;
      // The price is uneven by a fraction of its estimate, so more digits would mean nothing.
      if (std::abs(older.log_volatility - newer.log_volatility) < tolerance ||
          std::abs(newer.excess) <= newer.error_estimate / 1000)
        break;
    }
    return newer;
  }

  Problem problem_;
  double target_;
  double highest_;
  double refinement_ = 1;
  double least_price_ = std::numeric_limits<double>::infinity();
  double most_price_ = 0;
  Trial closest_{0, std::numeric_limits<double>::infinity(), 0};
};

}  // namespace

ImpliedVolatility implied_volatility(const Problem& problem, double market_price,
                                     const Options& options) {
  require(problem.assets.size() == 1,
          "an implied volatility needs a single asset, but there are {}", problem.assets.size());
  require(problem.volatility_curves.empty(),
          "an implied volatility is constant, so the volatility cannot be a formula of time");
  require(market_price > 0 && std::isfinite(market_price),
          "no volatility gives the price {}, because an option is always worth more than 0",
          market_price);
  Problem trial = problem;
  double& guess = trial.assets[0].volatility;
  if (guess == 0) guess = usual_volatility;
  validate(trial, options);
  return VolatilitySearch(trial, market_price).find(guess, options.refinement);
}

}  // namespace halostep::option
