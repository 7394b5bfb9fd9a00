#include <halostep/solvers/obstacle/detail/domain/discretisation.hpp>

#include <fmt/format.h>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/obstacle/detail/data/fields.hpp>
#include <halostep/solvers/obstacle/detail/time_steps.hpp>

namespace halostep::obstacle {
namespace {

/// The data that a problem's equations read, by what it enters and where it is sampled.
struct DataItems {
  struct Item {
    GridFunction function;
    bool is_in_matrix;
    bool takes_array;
  };
  std::vector<Item> items;

  explicit DataItems(const Problem& problem) {
    const auto in_cells = [&](const std::optional<GridFunction>& function, bool is_in_matrix) {
      if (function) items.push_back({*function, is_in_matrix, !is_uniform(*function)});
    };
    const auto on_surface = [&](const GridFunction& function, bool is_in_matrix, bool is_wall) {
      items.push_back(
          {function, is_in_matrix, is_wall && std::holds_alternative<BoxReader<double>>(function)});
    };
    const auto condition = [&](const std::optional<FluxCondition>& given, bool is_wall) {
      if (!given) return;
      on_surface(given->flux, false, is_wall);
      on_surface(given->transfer, true, is_wall);
    };
    in_cells(problem.varying_diffusion, true);
    in_cells(problem.varying_reaction, true);
    in_cells(problem.source, false);
    for (int axis = 0; axis < 3; ++axis) {
      in_cells(problem.axis_diffusion[axis], true);
      in_cells(problem.varying_convection[axis], true);
      for (const auto& face : problem.face_flux[axis]) condition(face, false);
    }
    condition(problem.wall_flux, true);
    if (problem.level_set && !problem.wall_flux) on_surface(problem.boundary, false, true);
  }

  [[nodiscard]] bool change(bool of_matrix) const {
    return std::ranges::any_of(items, [&](const Item& item) {
      return item.is_in_matrix == of_matrix && depends_on_time(item.function);
    });
  }
};

Box face_of(const Grid& grid, int side) {
  Box face = grid.nodes();
  face.lower[side / 2] = side % 2 == 0 ? 0 : grid.shape[side / 2] - 1;
  face.upper[side / 2] = face.lower[side / 2] + 1;
  return face;
}

std::string fault_text(Fault fault, const std::string& surface, const std::string& place) {
  switch (fault) {
    case Fault::value_not_finite:
      return fmt::format("the boundary on {} is not finite at {}", surface, place);
    case Fault::flux_not_finite:
      return fmt::format("the flux through {} is not finite at {}", surface, place);
    case Fault::transfer_not_finite:
      return fmt::format("the transfer coefficient on {} is not finite at {}", surface, place);
    case Fault::transfer_negative:
      return fmt::format(
          "the transfer coefficient on {} is negative at {}; in k du/dn + a u = g, the normal "
          "points outwards and a must not be negative",
          surface, place);
    case Fault::below_obstacle:
      return fmt::format(
          "the boundary on {} is below the obstacle beside {}; raise the boundary or lower the "
          "obstacle, which "
          "are both 0 unless given",
          surface, place);
    case Fault::above_upper_obstacle:
      return fmt::format(
          "the boundary on {} is above the upper obstacle beside {}; lower the boundary, which is "
          "0 unless "
          "given",
          surface, place);
    case Fault::too_weak:
      return fmt::format(
          "the diffusion at {} is less than {:g} of its largest value; raise it, or make it 0 to "
          "mark the node as outside",
          place, 1 / LinkView::max_contrast);
    case Fault::diagonal_not_positive:
      return fmt::format(
          "the reaction at {} is so negative that it leaves the operator without a positive "
          "diagonal, so no relaxation can converge",
          place);
    default:
      return fmt::format(
          "the data give a coefficient that is not finite at {}; rescale the problem", place);
  }
}

}  // namespace

int Discretisation::array_count(const Problem& problem) {
  return 1 + (problem.level_set ? 1 : 0) +
         static_cast<int>(
             std::ranges::count_if(DataItems(problem).items, &DataItems::Item::takes_array));
}

bool Discretisation::keeps_arrays(const Problem& problem) {
  const DataItems items(problem);
  return problem.steps &&
         (items.change(true) || items.change(false) || depends_on_time(problem.boundary));
}

Discretisation::Samples::Samples(const Problem& problem, DataLoader& loader,
                                 VaryingOperator& target, double time)
    : domain(problem, loader, target, time),
      reaction(loader, problem.varying_reaction.value_or(problem.reaction)),
      source(loader, problem.source) {
  diffusion.emplace_back(loader, problem.varying_diffusion.value_or(problem.diffusion));
  for (int axis = 0; axis < 3; ++axis) {
    const auto& own = problem.axis_diffusion[axis];
    diffusion_names[axis] = own ? fmt::format("diffusion along {}", "xyz"[axis]) : "diffusion";
    if (problem.grid.shape[axis] == 1) continue;
    axis_diffusion[axis] = own ? &diffusion.emplace_back(loader, *own) : &diffusion.front();
    convection[axis].emplace(loader,
                             problem.varying_convection[axis].value_or(problem.convection[axis]));
    for (int end = 0; end < 2; ++end) {
      if (const auto& face = problem.face_flux[axis][end])
        conditions.push_back({2 * axis + end, {loader, face->flux}, {loader, face->transfer}});
    }
  }
  if (const auto& wall = problem.wall_flux) {
    conditions.push_back({{}, {loader, wall->flux}, {loader, wall->transfer}});
  } else if (problem.level_set) {
    wall_values.emplace(loader, problem.boundary);
  }
}

Discretisation::Discretisation(const Problem& problem, DataLoader& loader, VaryingOperator& target,
                               double time)
    : loader_(&loader),
      target_(&target),
      samples_(std::make_unique<Samples>(problem, loader, target, time)),
      min_inverse_dt_(min_inverse_dt(problem)),
      has_link_diffusion_(problem.has_link_diffusion),
      matrix_changes_(DataItems(problem).change(true)),
      load_changes_(DataItems(problem).change(false)),
      keeps_samples_(keeps_arrays(problem)) {
  const FineGrid& fine_grid = loader.fine_grid();
  fine_grid.comm().collective_try(
      [&] { load_.reserve(fine_grid.device(), fine_grid.layout().size()); });
  domain_changes_ =
      problem.steps && std::ranges::any_of(samples_->diffusion, &Coefficient::depends_on_time);
  find_domain(time);
  has_outside_ = problem.level_set || domain_changes_ || samples_->domain.has_outside();
}

bool Discretisation::move_domain(double time) {
  if (domain_changes_) find_domain(time);
  return domain_changes_;
}

void Discretisation::find_domain(double time) {
  samples_->domain.apply_diffusion(diffusion_at(time), samples_->diffusion_names, time);
  if (has_link_diffusion_ && samples_->domain.has_outside()) {
    throw CollectiveError(
        Error::Cause::input,
        "the diffusion belongs to the links, so no node may have zero along every axis");
  }
}

std::array<ArrayOrConstant, 3> Discretisation::diffusion_at(double time) const {
  std::array<ArrayOrConstant, 3> values;
  for (int axis = 0; axis < 3; ++axis) {
    if (Coefficient* along = samples_->axis_diffusion[axis]) values[axis] = along->on_nodes(time);
  }
  return values;
}

Assembly Discretisation::sample(double time) {
  const FineGrid& fine_grid = loader_->fine_grid();
  Assembly assembly{loader_->grid(),
                    fine_grid.block().owned,
                    fine_grid.unknowns(),
                    samples_->domain.geometry(),
                    target_->kind_array(),
                    diffusion_at(time),
                    has_link_diffusion_,
                    {},
                    samples_->reaction.on_nodes(time),
                    samples_->source.on_nodes(time),
                    target_->matrix().view(),
                    target_->is_symmetric(),
                    target_->steady_leak(),
                    load_.data()};
  for (int axis = 0; axis < 3; ++axis) {
    if (auto& speed = samples_->convection[axis]) assembly.convection[axis] = speed->on_nodes(time);
  }
  return assembly;
}

void Discretisation::assemble(double time, const Obstacles& obstacles) {
  if (!samples_ || assembled_at_ == time) return;
  const ProfileRange range("obstacle: assemble");
  const FineGrid& fine_grid = loader_->fine_grid();
  const Device& device = fine_grid.device();
  const Communicator& comm = fine_grid.comm();
  const bool has_new_matrix = !assembled_at_ || matrix_changes_;
  Assembly assembly = sample(time);
  // The faces' given values enter only the energy, also where they meet a face with a flux.
  if (has_new_matrix || load_changes_ || !samples_->conditions.empty()) {
    comm.collective_try([&] {
      const DataChecks checks = loader_->checks(time);
      const Box box = fine_grid.owned_unknowns();
      for (int axis = 0; axis < 3; ++axis)
        checks.finite(fmt::format("convection along {}", "xyz"[axis]), assembly.convection[axis],
                      box);
      checks.finite("reaction", assembly.reaction, box);
      checks.finite("source", assembly.source, box);
    });
    if (has_new_matrix) target_->matrix().scale_for(comm.max(largest_link(device, assembly)));
    assembly.matrix = target_->matrix().view();
    assemble_rows(device, assembly);
    boundary_terms_ = add_boundaries(assembly, time, obstacles);
    loader_->exchange(fine_grid.layout().view(assembly.leak));
    loader_->exchange(fine_grid.layout().view(assembly.load));
  }
  if (has_new_matrix) {
    exchange_links();
    const RowSurvey survey = survey_rows(device, assembly, min_inverse_dt_);
    check(survey.report, "", time);
    const double rows = std::max(comm.sum(survey.rows), 1.0);
    target_->matrix_was_assembled(std::exp2(comm.sum(survey.log_link_sum) / rows),
                                  comm.sum(survey.negative_leaks) > 0);
  }
  target_->set_fixed_terms(
      boundary_terms_.integral,
      boundary_terms_.energy +
          energy_of_given_nodes(device, assembly, fine_grid.current().view().data));
  assembled_at_ = time;
  if (!keeps_samples_) samples_.reset();
}

AssemblyReport Discretisation::add_boundaries(const Assembly& assembly, double time,
                                              const Obstacles& obstacles) {
  const Device& device = loader_->fine_grid().device();
  AssemblyReport all;
  const auto add = [&](const AssemblyReport& report, const std::string& surface) {
    check(report, surface, time);
    all.integral += report.integral;
    all.energy += report.energy;
  };
  for (auto& [side, flux, transfer] : samples_->conditions) {
    const auto face = side ? std::optional(face_of(assembly.grid, *side)) : std::nullopt;
    const FluxData data{flux.at_points(time, face), transfer.at_points(time, face)};
    if (side && face) {
      add(add_flux_face(device, assembly, *side, *face, data,
                        loader_->fine_grid().current().view().data),
          face_name(*side));
    } else {
      add(add_flux_wall(device, assembly, data), "the wall");
    }
  }
  if (auto& values = samples_->wall_values)
    add(add_given_wall(device, assembly, values->at_points(time), obstacles), "the wall");
  return all;
}

/// In a symmetric matrix, the links before the first stored layer are also read as those after the
/// last, where the grid may end. No row needs them, so they are set to zero.
void Discretisation::exchange_links() {
  const Layout& layout = target_->matrix().layout();
  for (const auto& [side, links] : target_->matrix().arrays()) {
    loader_->exchange(layout.view(links.data()));
    Box first = layout.stored;
    first.upper[side / 2] = first.lower[side / 2] + 1;
    if (target_->is_symmetric())
      clear(loader_->fine_grid().device(), layout.view(links.data()), first);
  }
}

void Discretisation::check(const AssemblyReport& report, const std::string& surface,
                           double time) const {
  loader_->fine_grid().comm().collective_try([&] {
    if (report.fault == Fault::none) return;
    throw input_error(fault_text(report.fault, surface, loader_->checks(time).place(report.node)));
  });
}

}  // namespace halostep::obstacle
