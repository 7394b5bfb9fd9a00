#include <halostep/apps/commands/field/targets.hpp>

#include <halostep/core/detail/text/require.hpp>

namespace halostep::field {
namespace {

constexpr Index3 default_shape{65, 65, 65};

/// An axis of one node lies in the middle.
Grid grid_around(const Bounds& bounds, Index3 shape) {
  Grid grid{shape, bounds.lower, bounds.upper};
  for (int axis = 0; axis < 3; ++axis) {
    if (shape[axis] == 1) grid.first[axis] = grid.last[axis] = bounds.middle(axis);
  }
  return grid;
}

/// Nodes exactly `spacing` apart that cover the bounds: about their middle, or from their lower
/// corner.
Grid grid_with_spacing(const Bounds& bounds, double spacing, bool centred) {
  Grid grid{};
  for (int axis = 0; axis < 3; ++axis) {
    // A width that is a whole number of cells must not gain one by rounding.
    const double cells = std::max(std::ceil(bounds.width(axis) / spacing - 1e-9), 0.0);
    require(cells < max_nodes_per_axis,
            "this gives {:.3g} nodes over a width of {:.3g} in {}; the limit is {}, so "
            "widen it or narrow the --padding or --domain",
            cells + 1, bounds.width(axis), "xyz"[axis], max_nodes_per_axis);
    grid.shape[axis] = static_cast<int>(cells) + 1;
    grid.first[axis] = centred ? bounds.middle(axis) - cells * spacing / 2 : bounds.lower[axis];
    grid.last[axis] = grid.first[axis] + cells * spacing;
  }
  return grid;
}

Bounds default_domain(const FieldSettings& settings, const Bounds& sources, double padding) {
  if (settings.periodic.given()) return {{}, settings.periodic.value()};
  Bounds bounds = sources;
  if (settings.padding.given()) padding = settings.padding.value();
  require_not_negative(padding, "the padding");
  for (int axis = 0; axis < 3; ++axis) {
    bounds.lower[axis] -= padding;
    bounds.upper[axis] += padding;
  }
  return bounds;
}

/// In angstroms: a half, but finer for a small molecule and coarser for a huge one.
double suitable_spacing(const Bounds& domain) {
  constexpr double few_nodes = 4e6;
  constexpr double many_nodes = 1e8;
  const auto nodes_at = [&](double spacing) {
    return domain.width(0) * domain.width(1) * domain.width(2) / std::pow(spacing, 3);
  };
  if (nodes_at(0.25) <= few_nodes) return 0.25;
  return nodes_at(0.5) <= many_nodes ? 0.5 : 1;
}

}  // namespace

double usual_padding(const Bounds& sources, bool molecule) {
  constexpr double solvent_padding = 10;  // angstroms
  if (molecule) return solvent_padding;
  return sources.longest_side() > 0 ? sources.longest_side() / 4 : 1;
}

Grid read_target_grid(FieldSettings& settings, const Bounds& sources, double default_padding) {
  const Index3 shape = settings.grid.if_given().value_or(default_shape);
  const bool has_domain = settings.domain.given();
  Grid grid = has_domain ? grid_in_domain(shape, settings.domain)
                         : grid_around(default_domain(settings, sources, default_padding), shape);
  const Bounds domain{grid.first, grid.last};
  const bool centred = !has_domain && !settings.periodic.given();
  if (const auto spacing = settings.spacing.if_given()) {
    if (*spacing <= 0) settings.spacing.fail_as("a positive length");
    grid = settings.spacing.setting().with_location(
        [&] { return grid_with_spacing(domain, *spacing, centred); });
  } else if (!settings.grid.given() && settings.model.value() == Model::poisson_boltzmann) {
    const double suitable = suitable_spacing(domain);
    require(domain.longest_side() / suitable < max_nodes_per_axis - 1,
            "the grid would be {:.3g} angstroms wide, which is too much for a molecule",
            domain.longest_side());
    grid = grid_with_spacing(domain, suitable, centred);
  }
  for (int axis = 0; axis < 3 && settings.padding.given(); ++axis) {
    if (grid.shape[axis] > 1 && grid.first[axis] == grid.last[axis])
      settings.padding.fail(fmt::format(
          "all sources have the same {}, so the grid would have no width there", "xyz"[axis]));
  }
  settings.grid.resolve(shape_text(grid.shape));
  settings.domain.resolve(domain_text(grid));
  return grid;
}

}  // namespace halostep::field
