#pragma once
// Random problems with varying coefficients, and their exact discrete solutions.

#include "solvers/obstacle/direct_solution.hpp"
#include "solvers/obstacle/problems.hpp"

namespace halostep::test {

using obstacle::FluxCondition;

enum class Wall : std::uint8_t { none, given, flux, mask };

/// Draws data on a grid.
struct RandomData {
  Random* random;
  Index3 shape;

  [[nodiscard]] Field<> field(double low, double high) const {
    Field<> values(Box{{}, shape});
    std::ranges::generate(values.values, [&] { return random->real(low, high); });
    return values;
  }
  /// An array or a constant.
  GridFunction operator()(double low, double high) const {
    if (random->integer(0, 3) == 0) return random->real(low, high);
    return field(low, high).reader();
  }
  [[nodiscard]] GridFunction diffusion(double contrast, double share_of_zeros) const {
    Field<> values = field(0, 1);
    for (double& value : values.values)
      value = random->real(0, 1) < share_of_zeros ? 0 : 0.1 * std::pow(contrast, value);
    return values.reader();
  }
  [[nodiscard]] FluxCondition condition() const { return {(*this)(-2, 2), (*this)(0, 5)}; }
};

inline void add_random_faces(Problem& problem, const RandomData& data, int axis) {
  problem.periodic[axis] = data.random->integer(0, 3) == 0;
  for (int end = 0; end < 2; ++end) {
    if (problem.periodic[axis]) problem.zero_flux[axis][end] = false;
    if (!problem.periodic[axis] && !problem.zero_flux[axis][end] && data.random->coin())
      problem.face_flux[axis][end] = data.condition();
  }
}

/// Rough data of every kind, with a positive reaction so that there is one solution. The diffusion
/// varies by up to `contrast`, and may be zero at some nodes.
inline Problem random_varying_problem(Random& random, Index3 shape, Wall wall,
                                      double contrast = 10) {
  Problem problem = random_problem(random, shape);
  const RandomData data{&random, shape};
  problem.varying_diffusion =
      data.diffusion(contrast, shape.product() > 200 && random.coin() ? 0.1 : 0);
  problem.varying_reaction = data(0.5, 3);
  const bool flows = random.coin();
  for (int axis = 0; axis < 3; ++axis) {
    const double speed = 2 / problem.grid.spacing(axis);
    problem.varying_convection[axis] = flows ? data(-speed, speed) : 0.0;
    if (random.integer(0, 5) == 0) problem.axis_diffusion[axis] = data.diffusion(contrast, 0.05);
    if (shape[axis] > 1) add_random_faces(problem, data, axis);
  }
  if (wall == Wall::none) return problem;
  Field<> level = data.field(-1, 0.3);
  level[{shape.x / 2, shape.y / 2, shape.z / 2}] = -1;
  if (wall == Wall::mask) {
    for (double& value : level.values) value = value < 0 ? 1 : 0;
  }
  problem.level_set = level.reader();
  if (wall == Wall::flux || (wall == Wall::mask && random.coin()))
    problem.wall_flux = data.condition();
  return problem;
}

/// The largest difference over the nodes inside the domain. It is NaN if the two disagree on them.
inline double distance_inside(const Field<>& part, const Field<>& whole) {
  Field<> first = part;
  Field<> second = whole;
  each_node(part.box, [&](Index3 node) {
    if (std::isnan(part[node]) && std::isnan(whole[node])) first[node] = second[node] = 0;
  });
  return distance(first, second);
}

/// The equations of docs/discretisation.md as difference formulas with ghost nodes, for one step at
/// most and with no flux wall. It shares no code with the solver.
class VaryingReference {
 public:
  explicit VaryingReference(Problem problem)
      : problem_(std::move(problem)),
        level_(sampled(problem_.level_set.value_or(-1.0))),
        boundary_(sampled(problem_.boundary)) {
    for (int axis = 0; axis < 3; ++axis) {
      diffusion_.push_back(sampled(problem_.axis_diffusion[axis].value_or(
          problem_.varying_diffusion.value_or(problem_.diffusion))));
      convection_.push_back(
          sampled(problem_.varying_convection[axis].value_or(problem_.convection[axis])));
    }
  }

  /// NaN outside the domain.
  [[nodiscard]] Field<> solution() const {
    const Box nodes = problem_.grid.nodes();
    const Field<> source = sampled(problem_.source);
    const Field<> lower = sampled(problem_.obstacle);
    const Field<> upper = sampled(problem_.upper_obstacle);
    const Field<> initial = sampled(problem_.initial);
    const Field<> reaction = sampled(problem_.varying_reaction.value_or(problem_.reaction));
    const double inverse_dt = problem_.steps ? 1 / problem_.steps->dt : 0;
    std::vector<Row> rows;
    each_node(nodes, [&](Index3 node) {
      Row& row = rows.emplace_back(source[node] + inverse_dt * initial[node], lower[node],
                                   upper[node], boundary_[node], DirectSolution::State::given);
      if (!is_unknown(node)) return;
      row.state = DirectSolution::State::free;
      row.reaction = reaction[node] + inverse_dt;
      for (int side = 0; side < 6; ++side) {
        if (problem_.grid.shape[side / 2] > 1)
          add_side(row, node, side / 2, side % 2 == 0 ? -1 : 1);
      }
    });
    const DirectSolution direct(nodes, rows);
    Field<> u(nodes);
    each_node(nodes, [&](Index3 node) {
      u[node] = is_inside(wrapped(node)) ? direct[index_of(wrapped(node))] : NAN;
    });
    return u;
  }

 private:
  using Row = DirectSolution::Row;

  [[nodiscard]] Field<> sampled(const GridFunction& function) const {
    const Grid& grid = problem_.grid;
    if (const auto* reader = std::get_if<BoxReader<double>>(&function))
      return {grid.nodes(), *reader};
    const auto* formula = std::get_if<Formula>(&function);
    Field<> values(grid.nodes());
    each_node(values.box, [&](Index3 n) {
      values[n] = formula == nullptr ? std::get<double>(function)
                                     : (*formula)(grid.coordinate(0, n.x), grid.coordinate(1, n.y),
                                                  grid.coordinate(2, n.z), 0);
    });
    return values;
  }
  [[nodiscard]] int index_of(Index3 node) const {
    return node.x + problem_.grid.shape.x * (node.y + problem_.grid.shape.y * node.z);
  }
  [[nodiscard]] Index3 wrapped(Index3 node) const {
    for (int axis = 0; axis < 3; ++axis) {
      const int period = problem_.grid.shape[axis] - 1;
      if (problem_.periodic[axis]) node[axis] = (node[axis] + period) % period;
    }
    return node;
  }
  [[nodiscard]] bool is_inside(Index3 node) const {
    bool conducts = false;
    for (int axis = 0; axis < 3; ++axis)
      conducts = conducts || (problem_.grid.shape[axis] > 1 && diffusion_[axis][node] > 0);
    return conducts && level_[node] < 0;
  }
  [[nodiscard]] bool is_unknown(Index3 node) const {
    for (int side = 0; side < 6; ++side) {
      const int axis = side / 2;
      const int last = problem_.grid.shape[axis] - 1;
      if (last > 0 && node[axis] == side % 2 * last && !problem_.periodic[axis] &&
          !problem_.zero_flux[axis][side % 2] && !problem_.face_flux[axis][side % 2])
        return false;
    }
    return wrapped(node) == node && is_inside(node);
  }

  [[nodiscard]] double coupling(double k, Index3 node, int axis, int step) const {
    const double h = problem_.grid.spacing(axis);
    const double away = step * convection_[axis][node];
    return k / (h * h) + (std::abs(away) * h <= 2 * k ? -away / 2 : std::max(-away, 0.0)) / h;
  }

  void add_side(Row& row, Index3 node, int axis, int step) const {
    const auto moved = [&](int by) {
      Index3 other = node;
      other[axis] += by;
      return wrapped(other);
    };
    const bool is_ghost = !problem_.grid.nodes().contains(moved(step));
    const int inwards = is_ghost ? -step : step;
    const Index3 other = moved(inwards);
    const double own = diffusion_[axis][node];
    const double theirs = is_inside(other) ? diffusion_[axis][other] : 0;
    const double k = own + theirs > 0 ? 2 * own * theirs / (own + theirs) : 0;
    if (is_inside(other)) row.links[index_of(other)] += coupling(k, node, axis, step);
    if (level_[other] >= 0) {
      const double theta = level_[node] / (level_[node] - level_[other]);
      const double outer = diffusion_[axis][other];
      const bool is_smooth = outer > own / 2 && outer < 2 * own;
      const double link =
          coupling(is_smooth ? 2 * own * outer / (own + outer) : own, node, axis, inwards) / theta;
      row.reaction += link;
      row.source += link * std::lerp(boundary_[node], boundary_[other], theta);
    }
    const auto& condition = problem_.face_flux[axis][step > 0 ? 1 : 0];
    if (!is_ghost || !condition) return;
    const double h = problem_.grid.spacing(axis);
    const double factor = k > 0 ? coupling(k, node, axis, step) * 2 * h / k : 2 / h;
    row.reaction += factor * sampled(condition->transfer)[node];
    row.source += factor * sampled(condition->flux)[node];
  }

  Problem problem_;
  Field<> level_, boundary_;
  std::vector<Field<>> diffusion_, convection_;
};

}  // namespace halostep::test
