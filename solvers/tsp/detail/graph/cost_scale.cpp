#include <halostep/solvers/tsp/detail/graph/cost_scale.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/graph/lengths.hpp>

namespace halostep::tsp {

CostScale::CostScale(const Cities& cities) : longest_(distance_bound(cities)), ceiling_(longest_) {
  if (cities.metric == Metric::matrix) {
    const LongestDistances top = longest_distances(cities);
    const double two_tours = 2.0 * cities.size();
    if (top.second > 0) ceiling_ = std::min(longest_, two_tours * top.second);
    if (top.infinities > 0) least_missing_ = no_road_ = two_tours * (ceiling_ > 0 ? ceiling_ : 1);
    if (top.first_is_a_mark()) least_missing_ = ceiling_;
    // With more roads than this for each city, a local search has moves enough.
    constexpr std::int64_t max_sparse_degree = 10;
    const std::int64_t missing = top.infinities + (top.first_is_a_mark() ? top.firsts : 0);
    is_sparse_ = missing > 0 && cities.size() * (cities.size() - 1 - max_sparse_degree) <= missing;
  }
  // Below this, the square of a distance cannot overflow.
  constexpr double max_distance = 1e150;
  require(ceiling_ < max_distance, "the cities are too far apart: the limit is 1e150");
  // The largest power of two that keeps the costs below their limit. Scaling by a power of two
  // keeps integer distances exact.
  constexpr double min_distance = 1e-200;  // keeps the scale finite if all distances are zero
  scale_ = std::ldexp(static_cast<double>(max_edge_cost),
                      -1 - std::ilogb(std::max({ceiling_, no_road_, min_distance})));
}

void CostScale::apply_to(Costs& costs) const {
  costs.ceiling = ceiling_;
  costs.no_road = no_road_;
  costs.least_missing =
      static_cast<Cost>(std::min(least_missing_ * scale_, static_cast<double>(max_edge_cost)));
  costs.is_sparse = is_sparse_;
  costs.scale = scale_;
}

double CostScale::length_of(Cost cost) const {
  const double length = static_cast<double>(cost) / scale_;
  // The other legs add up to at most half of a lowered one, so the quotient is from k to k + 1/2
  // for k of those. Adding a quarter keeps rounding errors away from the integers.
  const auto legs_of = [&](double lowered) { return std::floor(length / lowered + 0.25); };
  if (no_road_ > 0 && legs_of(no_road_) > 0) return std::numeric_limits<double>::infinity();
  return ceiling_ < longest_ ? length + std::max(legs_of(ceiling_), 0.0) * (longest_ - ceiling_)
                             : length;
}

}  // namespace halostep::tsp
