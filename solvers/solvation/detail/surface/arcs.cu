// Two accessible spheres meet in a circle. A walk round it skips each part that a third sphere
// covers, and what is left are arcs. These are the edges of Connolly's (1983) analytic surface.

#include <numbers>

#include <halostep/solvers/solvation/detail/make_lists.hpp>
#include <halostep/solvers/solvation/detail/surface/arcs.hpp>

namespace halostep::solvation {
namespace {

constexpr double half_turn = std::numbers::pi;
constexpr double full_turn = 2 * std::numbers::pi;

/// Two spheres share several cells. They are paired in the one that holds the middle of their lens.
struct OverlappingSpheres {
  AccessibleSpheres spheres;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool meet_in(int cell, const Ball& a, const Ball& b) const {
    const double squared = a.squared_distance(b.centre);
    if (squared >= (a.radius + b.radius) * (a.radius + b.radius)) return false;
    const double d = std::sqrt(squared);
    const double along = (std::max(-a.radius, d - b.radius) + std::min(a.radius, d + b.radius)) / 2;
    const CellGrid& grid = spheres.cells.grid;
    return grid.number_of(
               grid.cell_of(a.centre + (d > 0 ? along / d : 0) * (b.centre - a.centre))) == cell;
  }

  HALOSTEP_HOST_DEVICE void operator()(int atom, ListWriter<int>& neighbours) const {
    const Ball own = spheres[atom];
    spheres.cells.grid.for_each_cell(own, [&](int cell) {
      for (const int other : spheres.cells.balls[cell]) {
        if (other != atom && meet_in(cell, own, spheres[other])) neighbours.add(other);
      }
    });
  }
};

/// The points `centre + radius (first cos t + second sin t)`. Its radius is 0 if there is none.
struct Circle {
  Vector3 centre;
  Vector3 first, second;
  double radius;

  HALOSTEP_HOST_DEVICE static Circle where_meet(const Ball& a, const Ball& b) {
    const double d = std::sqrt(a.squared_distance(b.centre));
    if (d <= std::fabs(a.radius - b.radius)) return {};
    const Vector3 axis = (1 / d) * (b.centre - a.centre);
    const double along = (d + (a.radius - b.radius) * (a.radius + b.radius) / d) / 2;
    const Vector3 normal =
        cross(axis, std::fabs(axis[0]) < 0.5 ? Vector3{1, 0, 0} : Vector3{0, 1, 0});
    const Vector3 first = (1 / std::sqrt(dot(normal, normal))) * normal;
    return {a.centre + along * axis, first, cross(axis, first),
            std::sqrt(std::max(a.radius * a.radius - along * along, 0.0))};
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE Vector3 direction(double t) const {
    return std::cos(t) * first + std::sin(t) * second;
  }
};

/// The part of a circle that a sphere covers, as seen from the angle t. With the sphere's centre at
/// c from the circle's, the points in the direction e are covered if
///
///   2 radius (c . e) > radius^2 + |c|^2 - (the sphere's radius)^2.
struct Cover {
  double middle = 0;  ///< its angle minus t, from -pi to pi
  double half = 0;    ///< half its angle

  HALOSTEP_HOST_DEVICE Cover(const Circle& circle, double t, const Ball& sphere) {
    const Vector3 c = sphere.centre - circle.centre;
    const double x = dot(c, circle.first);
    const double y = dot(c, circle.second);
    const double least = (circle.radius * circle.radius + dot(c, c) -
                          sphere.radius * sphere.radius + AccessibleSpheres::slack) /
                         (2 * circle.radius);
    if (least * least >= x * x + y * y) {
      half = least < 0 ? +full_turn : 0;
      return;
    }
    middle = std::remainder(std::atan2(y, x) - t, full_turn);
    half = std::acos(std::max(-1.0, std::min(least / std::sqrt(x * x + y * y), 1.0)));
  }

  /// From t, if that is covered.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double angle_to_end() const {
    return std::max(middle + half, 0.0);
  }
  /// From t, if that is not covered.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double angle_to_start() const {
    if (half == 0) return full_turn;
    return middle < 0 ? full_turn + middle - half : std::max(middle - half, 0.0);
  }
};

struct ArcsOfPair {
  /// Each step of the walk goes this much further, so that rounding cannot hold it on an end.
  static constexpr double overstep = 1e-7;

  AccessibleSpheres spheres;
  ListsView<int> neighbours;

  HALOSTEP_HOST_DEVICE void operator()(int pair, ListWriter<Arc>& arcs) const {
    const int atom = neighbours.list_of(pair);
    if (neighbours.items[pair] < atom) return;
    const Circle circle = Circle::where_meet(spheres[atom], spheres[neighbours.items[pair]]);
    double t = 0;
    while (circle.radius > 0 && t < full_turn) {
      const Vector3 point = circle.centre + circle.radius * circle.direction(t);
      if (const int cover = spheres.cover_of(point, neighbours[atom]); cover >= 0) {
        t += Cover(circle, t, spheres[cover]).angle_to_end() + overstep;
        continue;
      }
      double angle = full_turn - t;
      for (const int other : neighbours[atom])
        angle = std::min(angle, Cover(circle, t, spheres[other]).angle_to_start());
      arcs.add({circle.centre, circle.direction(t + angle / 2),
                circle.direction(t + (angle + half_turn) / 2), circle.radius, std::cos(angle / 2),
                std::sin(angle / 2)});
      t += angle + overstep;
    }
  }
};

struct EncloseArc {
  const Arc* arcs;
  Ball* balls;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    const Arc& arc = arcs[index];
    balls[index] = {arc.centre + arc.radius * std::max(arc.cos_half, 0.0) * arc.middle,
                    arc.radius * (arc.cos_half > 0 ? arc.sin_half : 1)};
  }
};

}  // namespace

Buffer<Arc> find_arcs(const Device& device, const AccessibleSpheres& spheres, int count) {
  const Lists<int> neighbours = make_lists<int>(device, count, OverlappingSpheres{spheres});
  Lists<Arc> arcs =
      make_lists<Arc>(device, neighbours.total(), ArcsOfPair{spheres, neighbours.view()});
  device.synchronize();
  return std::move(arcs.items);
}

Buffer<Ball> balls_around(const Device& device, std::span<const Arc> arcs) {
  Buffer<Ball> balls(device, arcs.size());
  for_each_index(device, static_cast<int>(arcs.size()), EncloseArc{arcs.data(), balls.data()});
  return balls;
}

}  // namespace halostep::solvation
