#include <halostep/solvers/tsp/detail/graph/cost_scale.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/graph/lengths.hpp>

namespace halostep::tsp {

void CostScale::lower_missing_roads(const Cities& cities) {
  const LongestDistances top = longest_distances(cities);
  const double two_tours = 2.0 * cities.size();
  // The longest distance can always be lowered. Several become equal, so they are lowered only if
  // they would otherwise take most of the bits.
  constexpr double crowding_ratio = 0x1p20;
  const int lowered = std::max(top.above_gap(std::max(crowding_ratio, two_tours)), 1);
  has_one_lowered_distance_ = lowered == 1;
  ceiling_ = least_lowered_ = top.values[lowered - 1].distance;
  if (const double next = top.values[lowered].distance; next > 0)
    ceiling_ = std::min(ceiling_, two_tours * next);
  if (top.infinities > 0) least_missing_ = no_road_ = two_tours * (ceiling_ > 0 ? ceiling_ : 1);

  const int marks = top.above_gap(LongestDistances::mark_ratio);
  if (marks > 0) least_missing_ = std::min(ceiling_, top.values[marks - 1].distance);
  std::int64_t missing = top.infinities;
  for (int i = 0; i < marks; ++i) missing += top.values[i].entries;
  // With more roads than this for each city, a local search has moves enough.
  constexpr std::int64_t max_sparse_degree = 10;
  is_sparse_ = missing > 0 && cities.size() * (cities.size() - 1 - max_sparse_degree) <= missing;
}

CostScale::CostScale(const Cities& cities) {
  if (cities.metric == Metric::matrix) {
    lower_missing_roads(cities);
  } else {
    ceiling_ = least_lowered_ = distance_bound(cities);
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

bool CostScale::is_faithful(Cost cost) const {
  return has_one_lowered_distance_ || static_cast<double>(cost) / scale_ < ceiling_;
}

double CostScale::length_of(Cost cost) const {
  const double length = static_cast<double>(cost) / scale_;
  // The other legs add up to at most half of a lowered one, so the quotient is from k to k + 1/2
  // for k of those. Adding a quarter keeps rounding errors away from the integers.
  const auto legs_of = [&](double lowered) { return std::floor(length / lowered + 0.25); };
  if (no_road_ > 0 && legs_of(no_road_) > 0) return std::numeric_limits<double>::infinity();
  return ceiling_ < least_lowered_
             ? length + std::max(legs_of(ceiling_), 0.0) * (least_lowered_ - ceiling_)
             : length;
}

}  // namespace halostep::tsp
