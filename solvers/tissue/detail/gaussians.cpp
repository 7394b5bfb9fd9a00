#include <halostep/solvers/tissue/detail/gaussians.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace halostep::tissue {
namespace {

/// The decay times the distance at which the kernel falls to a millionth.
constexpr double fading = 6 * std::numbers::ln10;

}  // namespace

int range_of(double decay, int longest) {
  return decay * longest <= fading ? longest : static_cast<int>(std::ceil(fading / decay));
}

// exp(-k d) is 2/sqrt(pi) times the integral of exp(-s^2 - (k d / 2s)^2) over s > 0. The
// trapezoidal rule converges fast on it if the nodes are evenly spaced in log s for small s, and in
// s for large s, which s = a log(1 + e^u) does.
std::vector<Gaussian> gaussians_for(double decay, int longest) {
  constexpr double a = 1.05;
  constexpr double spacing = 0.45;
  constexpr double negligible = 1e-5;  // of the kernel at the same distance
  const int range = range_of(decay, longest);
  if (decay == 0) return {{1, 0, range}};
  std::vector<Gaussian> terms;
  double at_source = 1;
  for (int node = 12;; --node) {
    const double u = node * spacing;
    const double s = a * std::log1p(std::exp(u));
    const double weight =
        2 * std::numbers::inv_sqrtpi * std::exp(-s * s) * spacing * a / (1 + std::exp(-u));
    const double rate = decay * decay / (4 * s * s);
    // It matters between the roots of weight * exp(-rate d^2) = negligible * exp(-decay d).
    const double root =
        std::sqrt(std::max(decay * decay + 4 * rate * std::log(weight / negligible), 0.0));
    const double nearest = (decay - root) / (2 * rate);
    const double farthest = (decay + root) / (2 * rate);
    if (farthest < 1) break;
    if (nearest > std::numbers::sqrt3 * longest || decay * nearest > fading) continue;
    terms.push_back({weight, rate, static_cast<int>(std::min(farthest, 1.0 * range))});
    at_source -= weight;
  }
  terms.push_back({at_source, 0, 0});  // all that are narrower than a site
  return terms;
}

}  // namespace halostep::tissue
