#include <halostep/apps/commands/obstacle/coefficients.hpp>

#include <halostep/core/detail/text/text.hpp>

namespace halostep::obstacle {
namespace {

/// A constant becomes a double, which must be finite, and is identified by its value.
GridFunction read_coefficient(DataOption& option, Index3 shape) {
  GridFunction function = read_grid_function(option, shape);
  if (!constant_value(function)) return function;
  const double value = option.setting().number();
  option.identify_as(fmt::to_string(value));
  return value;
}

using PerAxis = std::array<std::optional<GridFunction>, 3>;

PerAxis read_components(std::array<DataOption, 3>& options, Index3 shape) {
  PerAxis components;
  for (int axis = 0; axis < 3; ++axis) {
    if (options[axis].given()) components[axis] = read_coefficient(options[axis], shape);
  }
  return components;
}

void read_diffusion(ObstacleSettings& settings, Problem& problem) {
  const Index3 shape = problem.grid.shape;
  const GridFunction plain = read_coefficient(settings.diffusion, shape);
  const PerAxis own = read_components(settings.axis_diffusion, shape);
  std::vector<std::optional<double>> constants;
  bool uses_plain = false;
  for (int axis = 0; axis < 3; ++axis) {
    if (shape[axis] == 1) continue;
    constants.push_back(constant_value(own[axis].value_or(plain)));
    uses_plain = uses_plain || !own[axis];
    problem.axis_diffusion[axis] = own[axis];
  }
  const std::optional<double> first = constants.empty() ? std::nullopt : constants.front();
  if (first && std::ranges::count(constants, first) == std::ssize(constants)) {
    problem.diffusion = *first;
    problem.axis_diffusion = {};
  } else if (uses_plain) {
    problem.varying_diffusion = plain;
  }
}

/// The three components of --convection, each a double or a formula.
std::array<GridFunction, 3> read_velocity(Option<std::string>& option, Index3 shape) {
  const Setting& whole = option.setting();
  const std::vector<std::string_view> items = whole.items();
  const bool is_planar = items.size() == 2 && shape.z == 1;
  if (items.size() != 3 && !is_planar && !whole.is("0")) {
    whole.fail_as(
        "in the form BX,BY,BZ, or BX,BY on a plane, with a point for decimals; a dataset goes in "
        "--convection-x, -y or -z");
  }
  std::array<GridFunction, 3> velocity{0.0, 0.0, 0.0};
  std::array<std::function<std::string(const Communicator&)>, 3> formula_texts;
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    const Setting item = whole.part(trim(items[axis]));
    if (dataset_path(item))
      item.fail(fmt::format("give a dataset with --convection-{}", "xyz"[axis]));
    GridData data = read_grid_data(option, item, shape);
    velocity[axis] = constant_value(data.function) ? item.number() : std::move(data.function);
    formula_texts[axis] = std::move(data.identity);
  }
  option.identify_by([velocity, formula_texts](const Communicator& comm) {
    std::array<std::string, 3> texts;
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<double> constant = constant_value(velocity[axis]);
      texts[axis] = constant ? fmt::to_string(*constant) : formula_texts[axis](comm);
    }
    return comma_list(texts);
  });
  return velocity;
}

void read_convection(ObstacleSettings& settings, Problem& problem) {
  const Index3 shape = problem.grid.shape;
  const std::array<GridFunction, 3> plain = read_velocity(settings.convection, shape);
  const PerAxis own = read_components(settings.axis_convection, shape);
  for (int axis = 0; axis < 3; ++axis) {
    const GridFunction speed = own[axis].value_or(plain[axis]);
    if (const std::optional<double> constant = constant_value(speed))
      problem.convection[axis] = *constant;
    else if (shape[axis] > 1)
      problem.varying_convection[axis] = speed;
  }
}

}  // namespace

void read_coefficients(ObstacleSettings& settings, Problem& problem) {
  read_diffusion(settings, problem);
  read_convection(settings, problem);
  const GridFunction reaction = read_coefficient(settings.reaction, problem.grid.shape);
  if (const std::optional<double> constant = constant_value(reaction))
    problem.reaction = *constant;
  else
    problem.varying_reaction = reaction;
}

}  // namespace halostep::obstacle
