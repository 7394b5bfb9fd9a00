#pragma once
// Ten hard kinds of coefficients and domains on (-1, 1)^d, each with two obstacles.

#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "solvers/obstacle/problems.hpp"

namespace halostep::test {

/// Stored data that `fill_row(first node, values)` computes when it is read.
inline BoxReader<double> by_rows(std::function<void(Index3, std::span<double>)> fill_row) {
  return [fill = std::move(fill_row)](const Box& box, std::span<double> to) {
    const auto width = static_cast<std::size_t>(box.shape().x);
    for (int z = box.lower.z; z < box.upper.z; ++z) {
      for (int y = box.lower.y; y < box.upper.y; ++y) {
        fill({box.lower.x, y, z}, to.first(width));
        to = to.subspan(width);
      }
    }
  };
}

/// A Gaussian field of unit variance, as a sum of plane waves. Its correlation length is `thick`
/// on the grid's last axis, and `wide` on the others.
class GaussianField {
 public:
  GaussianField(const Grid& grid, double wide, double thick, int seed) : grid_(grid) {
    Random random(seed);
    const auto normal = [&] {
      const double radius = std::sqrt(-2 * std::log(random.real(1e-12, 1)));
      return radius * std::cos(random.real(0, 2 * std::numbers::pi));
    };
    const int last = grid.shape.z > 1 ? 2 : 1;
    for (Wave& wave : waves_) {
      for (int axis = 0; axis < 3; ++axis)
        wave.number[axis] = normal() / (axis == last ? thick : wide);
      wave.phase = random.real(0, 2 * std::numbers::pi);
    }
  }

  [[nodiscard]] std::vector<double> row(Index3 first, std::size_t length) const {
    // Along a row, each wave follows Chebyshev's recurrence from x = 0, whoever asks.
    std::array<double, wave_count> now{}, before{}, twice_cosine{};
    for (int i = 0; i < wave_count; ++i) {
      const auto& [number, phase] = waves_[i];
      const double step = number[0] * grid_.spacing(0);
      const double angle = phase + number[0] * grid_.first[0] +
                           number[1] * grid_.coordinate(1, first.y) +
                           number[2] * grid_.coordinate(2, first.z);
      now[i] = std::cos(angle);
      before[i] = std::cos(angle - step);
      twice_cosine[i] = 2 * std::cos(step);
    }
    std::vector<double> values(first.x + length);
    for (double& value : values) {
      value = std::reduce(now.begin(), now.end()) * std::sqrt(2.0 / wave_count);
      for (int i = 0; i < wave_count; ++i)
        before[i] = std::exchange(now[i], twice_cosine[i] * now[i] - before[i]);
    }
    return {values.begin() + first.x, values.end()};
  }

 private:
  static constexpr int wave_count = 98;
  struct Wave {
    std::array<double, 3> number;
    double phase;
  };

  Grid grid_;
  std::array<Wave, wave_count> waves_{};
};

/// 100 balls at random places, some of which touch, with `contrast` inside them and 1 elsewhere.
inline BoxReader<double> beads(const Grid& grid, double contrast, int seed = 1) {
  Random random(seed);
  std::vector<std::array<double, 3>> centres(100);
  for (auto& centre : centres) {
    for (int axis = 0; axis < 3; ++axis)
      centre[axis] = grid.shape[axis] > 1 ? random.real(-0.85, 0.85) : 0;
  }
  const double radius = grid.shape.z > 1 ? 0.12 : 0.06;
  return by_rows([=](Index3 first, std::span<double> values) {
    std::ranges::fill(values, 1);
    for (const auto& [x, y, z] : centres) {
      const double left = radius * radius - std::pow(grid.coordinate(1, first.y) - y, 2) -
                          std::pow(grid.coordinate(2, first.z) - z, 2);
      for (int i = 0; left > 0 && i < std::ssize(values); ++i) {
        const double along = grid.coordinate(0, first.x + i) - x;
        if (along * along < left) values[i] = contrast;
      }
    }
  });
}

inline BoxReader<double> log_normal(const Grid& grid) {
  return by_rows(
      [field = GaussianField(grid, 0.1, 0.1, 0)](Index3 first, std::span<double> values) {
        std::ranges::transform(field.row(first, values.size()), values.begin(),
                               [](double value) { return std::exp(2 * value); });
      });
}

/// Thin beds, noise at each node, and winding channels that conduct a thousand times as well.
inline BoxReader<double> channels(const Grid& grid, double factor) {
  const std::array fields{GaussianField(grid, 0.15, 0.02, 0), GaussianField(grid, 1e-4, 1e-4, 1),
                          GaussianField(grid, 0.4, 0.08, 2)};
  return by_rows([=](Index3 first, std::span<double> values) {
    const auto row = [&](int i) { return fields[i].row(first, values.size()); };
    const auto [beds, noise, course] = std::array{row(0), row(1), row(2)};
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = factor * std::exp(2 * beds[i] + noise[i] + (std::abs(course[i]) < 0.25 ? 7 : 0));
  });
}

inline constexpr std::array hard_case_names{"smooth",     "layers",   "beads",    "checker",
                                            "log_normal", "channels", "per_axis", "maze",
                                            "ball",       "vortex"};

/// The shape is that of a cube or a square. The obstacle is a dome, or else flat.
inline Problem hard_case(const std::string& name, Index3 shape, bool has_dome) {
  const bool is_solid = shape.z > 1;
  const double depth = is_solid ? 1 : 0;
  Problem problem{.grid = {shape, {-1, -1, -depth}, {1, 1, depth}}};
  problem.source = Formula(has_dome ? "-3" : "sin(pi*x + y/2) - 0.15");
  problem.obstacle = Formula(has_dome ? "0.25 - 0.3*r^2" : "0");
  const std::string last = is_solid ? "z" : "y";
  const std::map<std::string, std::string> formulas{
      {"smooth", "(1 + 0.82*cos(pi*x)*cos(y))^3"},
      {"layers", "sin(17*" + last + " + 1.3*x + 0.4) > 0.3 ? 1e6 : 1"},
      {"checker",
       "cos(pi*(floor(3.3*x + 0.37) + floor(3.3*y + 0.37) + floor(3.3*z + 0.37))) < 0 ? 1e6 : 1"},
      {"maze", "x + 1.2 - 0.4*floor((x + 1.2)/0.4) > 0.13 || y*sin(7.85*x) > 0.3"}};
  if (formulas.contains(name)) problem.varying_diffusion = Formula(formulas.at(name));
  if (name == "beads") problem.varying_diffusion = beads(problem.grid, 1e6);
  if (name == "log_normal") problem.varying_diffusion = log_normal(problem.grid);
  if (name == "channels") {
    problem.varying_diffusion = channels(problem.grid, 1);
    problem.axis_diffusion[is_solid ? 2 : 1] = channels(problem.grid, 0.1);
  }
  if (name == "per_axis")
    problem.axis_diffusion = {Formula("32^sin(x + 2*y)"), Formula("32^(-sin(x + 2*y))"), 1.0};
  if (name == "ball") problem.level_set = Formula("r - 0.97");
  if (name == "vortex") {
    problem.varying_convection = {Formula("300*y"), Formula("-300*x"), 0.0};
    problem.varying_reaction = Formula("10*x^2");
  }
  return problem;
}

}  // namespace halostep::test
