#pragma once
// The error of the solution's level, in a problem that holds that level only weakly.
//
// If the flow enters through a zero-flux face, what holds u acts upstream with a factor like
// exp(-b x / eta), which coarse levels cannot represent. But the operator is symmetric under the
// weights w of closed_box.hpp, so in the weighted sum of the residuals over the free nodes, the
// links between free nodes cancel. What is left is the net force
//
//   F = sum over free i of w_i (g_i - s u_i + sum over held neighbours j of a_ij (u_j - u_i)),
//
// with s = c + 1/dt, and it has no such cancellation in it. A shift of the free nodes by d changes
// F by -K d, where K = sum over free i of w_i (s + sum over held j of a_ij). So F / K is a weighted
// mean of the error.

#include <halostep/solvers/obstacle/detail/data/reductions.hpp>

namespace halostep::obstacle {

/// F and K are divided by diag(A).
struct LevelBalance {
  /// Which nodes count, by their w.
  struct Selection {
    double max_contact_weight;  ///< contact holds no heavier node
    double min_stop_weight;     ///< a lighter node limits `free_shifts` only if it is in contact
  };

  double force;             ///< F
  double weight;            ///< the sum of w over the free nodes
  double boundary_links;    ///< the part of K that is due to given values
  double contact_links;     ///< and to contact
  double heaviest_contact;  ///< the largest w of a node that contact holds
  double heaviest_link;     ///< and of a free node beside a held one
  Range free_shifts;        ///< those d that keep the free nodes between the obstacles

  /// Collective. The iterate's halo must be up to date.
  static LevelBalance of(const FineGrid& fine_grid, const AxisWeights& weights,
                         Selection selection);

  friend HALOSTEP_HOST_DEVICE LevelBalance operator+(const LevelBalance& a, const LevelBalance& b) {
    return {a.force + b.force,
            a.weight + b.weight,
            a.boundary_links + b.boundary_links,
            a.contact_links + b.contact_links,
            std::max(a.heaviest_contact, b.heaviest_contact),
            std::max(a.heaviest_link, b.heaviest_link),
            {std::max(a.free_shifts.lowest, b.free_shifts.lowest),
             std::min(a.free_shifts.highest, b.free_shifts.highest)}};
  }
};

}  // namespace halostep::obstacle
