#pragma once
// What passes between the iterate u, in double precision, and the linear problem for its correction
// e = scale x, in single. The scale is a power of two, which keeps x in range and changes no digit.

#include <halostep/solvers/obstacle/detail/aggregation/grid_level.hpp>

namespace halostep::obstacle::aggregation {

/// The largest values over the unknowns of the whole grid.
struct CorrectionSize {
  double plain = 0;      ///< of |e|
  double projected = 0;  ///< of the movement of u, once it is projected between the obstacles
  double overshoot = 0;  ///< of the depth to which u + e passes an obstacle
  /// Not a largest value: the nodes that are held now and were not in the last step, or the
  /// reverse.
  double changes = 0;
};

struct IterateOperations {
  const FineGrid* fine_grid;
  LinkSystem system;
  GridLevel* level;
  std::uint8_t* was_held;  ///< at each node, in the last step
  double scale;

  /// Sets the level's residual to g - A u, and its leaks. With `hold_contact`, a node is held if it
  /// touches an obstacle and the residual presses it there, or if it has been put back.
  void linearise(bool hold_contact, bool has_put_back) const;
  /// Collective.
  [[nodiscard]] CorrectionSize measure(const float* x) const;
  /// Puts the nodes that were held in the last step, and that x pushes through their obstacle, back
  /// onto it. Returns false if there are none. Collective.
  [[nodiscard]] bool put_back(const float* x) const;
  /// u <- min(psi, max(phi, u + e)) on the owned nodes, and notes which are held.
  void apply(const float* x) const;

  // For the start, which sets u to 0, then at the nodes without a group, and then at the others.
  void clear_unknowns() const;
  void solve_pinned() const;
  void take_groups_values(const LevelProblem& coarse) const;
};

}  // namespace halostep::obstacle::aggregation
