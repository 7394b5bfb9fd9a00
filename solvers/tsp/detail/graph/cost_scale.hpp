#pragma once

#include <halostep/solvers/tsp/detail/graph/costs.hpp>

namespace halostep::tsp {

/// How the distances of a problem become integer costs, and a sum of costs a length again.
///
/// A matrix may mark missing roads with infinity or with a huge number, which would leave few
/// bits of a cost for the real distances. Each is therefore lowered to twice the longest possible
/// tour without it. A tour with fewer such legs is then still always the cheaper one.
class CostScale {
 public:
  /// Throws if the real distances are too long.
  explicit CostScale(const Cities& cities);

  /// Sets the members of `costs` that turn a distance into a cost.
  void apply_to(Costs& costs) const;
  /// The length of a tour with this cost, to within the rounding of the costs, which is downwards.
  /// It never falls as the cost grows. It is infinite if every such tour takes an infinite leg.
  [[nodiscard]] double length_of(Cost cost) const;
  /// False if a tour of this cost may take one of several huge distances that were made equal, so
  /// that its length may be far above `length_of`.
  [[nodiscard]] bool is_faithful(Cost cost) const;
  /// Whether integer distances become costs without rounding.
  [[nodiscard]] bool keeps_integers() const { return scale_ >= 1; }

 private:
  void lower_missing_roads(const Cities& cities);

  double ceiling_ = 0;
  double least_lowered_ = 0;  ///< the shortest distance that counts as the ceiling
  bool has_one_lowered_distance_ = true;
  double no_road_ = 0;  ///< 0 if no distance is infinite
  double least_missing_ = std::numeric_limits<double>::infinity();
  bool is_sparse_ = false;
  double scale_;
};

}  // namespace halostep::tsp
