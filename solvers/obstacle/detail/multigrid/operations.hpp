#pragma once
// What a cycle does at one node. The loops are in steps.cu and steps_cpu.cpp.
//
// The top grid of a cycle holds an obstacle problem. The grids below it hold the linear problem of
// a correction, which is held at zero where the top grid is in contact. Transfers take two
// operations, one along x and one across it, so that most nodes are read and written in whole rows.

#include <cstdint>

#include <halostep/solvers/obstacle/detail/multigrid/axis.hpp>

namespace halostep::obstacle::multigrid {

enum class Operation : std::uint8_t {
  // On the top grid.
  project_red,    ///< u to spare
  project_black,  ///< spare to u
  find_free,      ///< the residual to spare, and where it is free to cover
  strain_top,     ///< A times the cover, to spare
  correct_top,
  interpolate,
  // On the grids below.
  clear,
  relax_red,
  relax_black,
  find_residual,
  strain,
  stiffen,  ///< from the free nodes in u and the restricted strain in spare, to inverse and cover
  correct,
  // Between any grid and the next. Their boxes count coarse nodes on the axes that are done.
  restrict_across,  ///< spare to halfway
  restrict_to_rhs,
  restrict_to_spare,
  inject_free,
  spread_along,  ///< the coarse u to halfway
  spread_cover,
};
inline constexpr int operation_count = static_cast<int>(Operation::spread_cover) + 1;

/// One rank's part of a grid, in the memory of its device.
struct TierView {
  static constexpr float held = -1;

  Index3 shape;
  double reaction;
  double relaxation;
  std::array<const double*, 3> before, after;  ///< each axis's couplings
  std::array<const Parents*, 3> parents;
  std::array<const Children*, 3> children;

  View<double> u, spare;
  View<const double> rhs, lower, upper;
  /// One over the diagonal of a correction's problem, or 0 where it is held.
  View<double> inverse;
  /// `held`, or else how much of the coarser grid's free nodes reaches this one.
  View<float> cover;
  View<double> halfway;  ///< fine along x, and coarse across it
  View<double> coarse_u, coarse_spare, coarse_rhs;

  HALOSTEP_HOST_DEVICE void apply(Operation operation, const Site& site) const {
    const Index3 node = site.node;
    const auto [x, y, z] = node;
    const bool is_red = (x + y + z) % 2 == 0;
    using enum Operation;
    switch (operation) {
      case project_red:
        return store(spare[node], is_red, projected(u, site), u[node]);
      case project_black:
        return store(u[node], !is_red, projected(spare, site), spare[node]);
      case find_free:
        return mark_free(site);
      case strain_top:
        return store(spare[node], cover[node] >= 0, product(Covered{cover}, site), 0);
      case correct_top:
        return store(u[node], cover[node] >= 0, confined(u[node] + spread(node), node), u[node]);
      case interpolate:
        return store(u[node], confined(spread(node), node));
      case clear:
        return store(u[node], 0);
      case relax_red:
        return store(spare[node], is_red, relaxed(u, site), u[node]);
      case relax_black:
        return store(u[node], !is_red, relaxed(spare, site), spare[node]);
      case find_residual:
        return store(spare[node], inverse[node] > 0, rhs[node] - stiff_product(u, site), 0);
      case strain:
        return store(spare[node], inverse[node] > 0, stiff_product(Covered{cover}, site), 0);
      case stiffen:
        return set_diagonal(site);
      case correct:
        return store(u[node], inverse[node] > 0, u[node] + spread(node), 0);
      case restrict_across:
        return store(halfway[node], gathered_across(node));
      case restrict_to_rhs:
        return store(coarse_rhs[node], gathered_along(node));
      case restrict_to_spare:
        return store(coarse_spare[node], gathered_along(node));
      case inject_free:
        return store(coarse_u[node], cover[under(node)] >= 0, 1, 0);
      case spread_along: {
        const auto& [left, right, share] = parents[0][x];
        return store(halfway[node], mix(coarse_u[{left, y, z}], coarse_u[{right, y, z}], share));
      }
      case spread_cover: {
        const auto value = static_cast<float>(spread(node));
        cover[node] = cover[node] >= 0 ? value : +held;
      }
    }
  }

  /// The fine node that a coarse one lies on.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Index3 under(Index3 node) const {
    return {children[0][node.x].nodes[1], children[1][node.y].nodes[1],
            children[2][node.z].nodes[1]};
  }

 private:
  struct Covered {
    View<float> cover;
    HALOSTEP_HOST_DEVICE double operator[](Index3 node) const {
      const float value = cover[node];
      return (value + std::fabs(value)) / 2;  // max(value, 0), in a form that gets SIMD
    }
  };

  // Both values are worked out before one is chosen, which lets a compiler use SIMD.
  HALOSTEP_HOST_DEVICE static void store(double& to, bool takes_first, double first,
                                         double second) {
    to = takes_first ? first : second;
  }
  HALOSTEP_HOST_DEVICE static void store(double& to, double value) { to = value; }

  HALOSTEP_HOST_DEVICE static double mix(double left, double right, double share) {
    return left + share * (right - left);
  }

  /// The sum over the neighbours of their couplings times `value`.
  template <class Value>
  [[nodiscard]] HALOSTEP_HOST_DEVICE double pull(const Site& site, const Value& value) const {
    const auto [x, y, z] = site.node;
    return (before[0][x] * value(Index3{site.before.x, y, z}) +
            after[0][x] * value(Index3{site.after.x, y, z})) +
           (before[1][y] * value(Index3{x, site.before.y, z}) +
            after[1][y] * value(Index3{x, site.after.y, z})) +
           (before[2][z] * value(Index3{x, y, site.before.z}) +
            after[2][z] * value(Index3{x, y, site.after.z}));
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double diagonal(const Site& site) const {
    return reaction + pull(site, [](Index3) { return 1.0; });
  }

  /// A v, from differences: they lose no digits where v is large and smooth.
  template <class Values>
  [[nodiscard]] HALOSTEP_HOST_DEVICE double product(const Values& v, const Site& site) const {
    const double centre = v[site.node];
    return reaction * centre + pull(site, [&](Index3 other) { return centre - v[other]; });
  }

  /// The same with a correction's diagonal.
  template <class Values>
  [[nodiscard]] HALOSTEP_HOST_DEVICE double stiff_product(const Values& v, const Site& site) const {
    return v[site.node] / inverse[site.node] - pull(site, [&](Index3 other) { return v[other]; });
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double confined(double value, Index3 node) const {
    return confine(value, lower[node], upper[node]);
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double projected(const View<double>& v,
                                                      const Site& site) const {
    const double residual = rhs[site.node] - product(v, site);
    return confined(v[site.node] + relaxation * residual / diagonal(site), site.node);
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double relaxed(const View<double>& v, const Site& site) const {
    const double load = rhs[site.node] + pull(site, [&](Index3 other) { return v[other]; });
    return mix(v[site.node], load * inverse[site.node], relaxation);
  }

  /// A node on an obstacle is free unless it is pressed onto it.
  HALOSTEP_HOST_DEVICE void mark_free(const Site& site) const {
    const Index3 node = site.node;
    const double residual = rhs[node] - product(u, site);
    const double room_below = u[node] - lower[node];
    const double room_above = upper[node] - u[node];
    const bool is_free = (residual < 0 ? room_below : room_above) > 0;
    spare[node] = is_free ? residual : 0;
    cover[node] = is_free ? 0 : +held;
  }

  /// The finer grid's contact may lie between this grid's nodes. What it adds to the rows of the
  /// Galerkin operator goes on the diagonal.
  HALOSTEP_HOST_DEVICE void set_diagonal(const Site& site) const {
    const Index3 node = site.node;
    const double unseen = std::max(spare[node] - product(u, site), 0.0);
    inverse[node] = u[node] / (diagonal(site) + unseen);
    cover[node] = u[node] > 0 ? 0 : +held;
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double spread(Index3 node) const {
    const Parents& y = parents[1][node.y];
    const Parents& z = parents[2][node.z];
    const auto plane = [&](int k) {
      return mix(halfway[{node.x, y.left, k}], halfway[{node.x, y.right, k}], y.share);
    };
    return mix(plane(z.left), plane(z.right), z.share);
  }

  template <class Value>
  [[nodiscard]] HALOSTEP_HOST_DEVICE static double gathered(const Children& from,
                                                            const Value& value) {
    return from.weights[0] * value(from.nodes[0]) + from.weights[1] * value(from.nodes[1]) +
           from.weights[2] * value(from.nodes[2]);
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double gathered_across(Index3 node) const {
    return gathered(children[2][node.z], [&](int z) {
      return gathered(children[1][node.y], [&](int y) { return spare[{node.x, y, z}]; });
    });
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double gathered_along(Index3 node) const {
    return gathered(children[0][node.x], [&](int x) { return halfway[{x, node.y, node.z}]; });
  }
};

}  // namespace halostep::obstacle::multigrid
