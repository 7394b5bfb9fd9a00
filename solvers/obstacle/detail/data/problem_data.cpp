#include <halostep/solvers/obstacle/detail/data/problem_data.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/solvers/obstacle/detail/data/fields.hpp>
#include <halostep/solvers/obstacle/detail/data/reductions.hpp>

namespace halostep::obstacle {
namespace {

/// A source that changes is sampled straight into each step's right-hand side.
bool keeps_source_array(const Problem& problem) {
  return !has_varying_operator(problem) && !is_uniform(problem.source) &&
         !(problem.steps && depends_on_time(problem.source));
}

/// With constant coefficients, implicit Euler finds the last solution in its right-hand side.
bool keeps_older_array(const Problem& problem) {
  return problem.steps && (problem.steps->second_order || has_varying_operator(problem));
}

}  // namespace

int ProblemData::array_count(const Problem& problem) {
  int count = 0;
  if (has_varying_operator(problem))
    count = Discretisation::keeps_arrays(problem) ? Discretisation::array_count(problem) : 1;
  return count + (is_uniform(problem.obstacle) ? 0 : 1) +
         (is_uniform(problem.upper_obstacle) ? 0 : 1) + (keeps_source_array(problem) ? 1 : 0) +
         (problem.steps ? 1 : 0) + (keeps_older_array(problem) ? 1 : 0);
}

ProblemData::ProblemData(const Problem& problem, FineGrid& fine_grid)
    : fine_grid_(&fine_grid),
      grid_(problem.grid),
      start_time_(problem.start_time),
      steps_(problem.steps),
      loader_(problem, fine_grid) {
  const ProfileRange range("obstacle: load data");
  const Device& device = fine_grid.device();
  if (const auto* formula = std::get_if<Formula>(&problem.boundary)) boundary_formula_ = *formula;
  Sampler initial;
  fine_grid.comm().collective_try([&] {
    obstacle_ = Sampler(device, grid_, problem.obstacle);
    upper_ = Sampler(device, grid_, problem.upper_obstacle);
    source_ = Sampler(device, grid_, problem.source);
    boundary_ = Sampler(device, grid_, problem.boundary);
    initial = Sampler(device, grid_, problem.initial);
    if (problem.exact) exact_.emplace(device, grid_, *problem.exact);
    if (!is_uniform(problem.obstacle)) obstacle_array_.emplace(device, fine_grid.block());
    if (!is_uniform(problem.upper_obstacle)) upper_array_.emplace(device, fine_grid.block());
    if (keeps_source_array(problem)) source_array_.emplace(device, fine_grid.block());
    if (steps_) rhs_array_.emplace(device, fine_grid.block());
    if (keeps_older_array(problem)) older_array_.emplace(device, fine_grid.block());
    if (steps_ && !older_array_) blas();  // implicit Euler needs it, so a failure should come here
  });
  const double first_time = time_after(1);
  if (VaryingOperator* varying = fine_grid.varying_operator())
    discretisation_.emplace(problem, loader_, *varying, first_time);
  // This only checks the exact solution, so that a bad one is reported before the solve.
  load_exact(time_after(steps_ ? steps_->count : 1));
  load_initial(initial);

  obstacle_values_ = {load(obstacle_, first_time, obstacle_array_),
                      load(upper_, first_time, upper_array_)};
  load_boundary(first_time);
  check_obstacle_and_boundary(first_time);
  if (discretisation_) {
    zero_undefined(fine_grid, fine_grid.block().stored);
    discretisation_->assemble(first_time, obstacle_values_);
    source_values_ = discretisation_->load();
  } else {
    source_values_ = load(source_, first_time,
                          source_array_ || is_uniform(problem.source) ? source_array_ : rhs_array_);
    check_source(source_values_, first_time);
  }
  if (steps_) load_changing_data(start_time_);
  if (!steps_) fine_grid.set_data(source_values_, obstacle_values_);
  loader_.release_buffers();
}

void ProblemData::load_initial(const Sampler& initial) {
  loader_.fill(initial, start_time_, {fine_grid_->unknowns()}, fine_grid_->current().view());
  fine_grid_->comm().collective_try([&] {
    loader_.checks(start_time_, node_kind::inside)
        .finite("initial value", {fine_grid_->current().view()}, fine_grid_->owned_unknowns());
  });
  const VaryingOperator* varying = fine_grid_->varying_operator();
  if (varying == nullptr || !varying->cells().has_flux_wall || initial.uniform_value(0)) return;
  load_boundary(start_time_);
  extend_across_wall(loader_, *fine_grid_);
}

double ProblemData::time_after(std::int64_t step) const {
  return steps_ ? start_time_ + elapsed_after(*steps_, step) : start_time_;
}

void ProblemData::load_step(std::int64_t step) {
  if (!steps_ || !rhs_array_) return;
  const ProfileRange range("obstacle: load step");
  HALOSTEP_ASSERT(step >= 1 && step <= steps_->count);
  loaded_step_ = step;
  const Array& rhs_array = *rhs_array_;
  const BackwardDifference difference = BackwardDifference::of(*steps_, step);
  const double time = time_after(step);
  const bool has_moved = discretisation_ && discretisation_->move_domain(time);
  load_changing_data(time);
  // Nodes that have come into the domain have had no check yet.
  if (has_moved && !boundary_.depends_on_time()) load_boundary(time);
  if (has_moved || obstacle_.depends_on_time() || upper_.depends_on_time() ||
      boundary_.depends_on_time())
    check_obstacle_and_boundary(time);

  const View<double> rhs = rhs_array.view();
  load_rhs(time, rhs);
  lacks_rhs_ = false;
  if (older_array_) {
    start_second_order_step(*fine_grid_, difference, older_array_->view(), rhs);
  } else {
    blas().axpy(difference.last, fine_grid_->current().storage(), rhs_array.storage());
  }
  fine_grid_->set_inverse_dt(difference.inverse_dt);
  fine_grid_->set_data({rhs}, obstacle_values_);
}

/// Sets g to the source of a step.
void ProblemData::load_rhs(double time, View<double> rhs) {
  const Box& stored = fine_grid_->block().stored;
  if (discretisation_) discretisation_->assemble(time, obstacle_values_);
  if (discretisation_ || source_array_)
    return copy(fine_grid_->device(), source_values_.array, rhs, stored);
  source_.sample(time, stored, rhs);
  if (source_.depends_on_time()) check_source({rhs}, time);
}

/// On the owned nodes. It may be in the fine grid's next array, which must then be restored.
ArrayOrConstant ProblemData::source_of_step() {
  if (discretisation_ || !steps_ || !source_.depends_on_time()) return source_values_;
  const double time = time_after(loaded_step_);
  if (const auto value = source_.uniform_value(time)) return {{}, *value};
  source_.sample(time, fine_grid_->block().owned, fine_grid_->next().view());
  return {fine_grid_->next().view()};
}

/// Implicit Euler keeps no old solution, but its right-hand side gives u_old = (g - f) dt.
double ProblemData::change_in_step() {
  if (!steps_ || !rhs_array_) return 0;
  if (older_array_) return largest_change(*fine_grid_, older_array_->view(), {{}, 0}, 1);
  const View<const double> rhs = rhs_array_->view();
  const double dt = length_of(*steps_, loaded_step_);
  const ArrayOrConstant source = source_of_step();
  const double change = largest_change(*fine_grid_, rhs, source, dt);
  if (source.array.data == fine_grid_->next().view().data) fine_grid_->restore_next();
  return change;
}

PartialIntegrals ProblemData::integrate() {
  const ProfileRange range("obstacle: integrals");
  const ArrayOrConstant source = source_of_step();
  const LinearOperator& a = fine_grid_->linear_operator();
  PartialIntegrals sums =
      a.integrate({fine_grid_->rhs(), obstacle_values_}, source, fine_grid_->current().view());
  if (source.array.data == fine_grid_->next().view().data) fine_grid_->restore_next();
  if (!a.is_symmetric()) sums.energy = std::numeric_limits<double>::quiet_NaN();
  if (lacks_rhs_) sums.contact_force = std::numeric_limits<double>::quiet_NaN();
  return fine_grid_->comm().sum(sums);
}

void ProblemData::write_multiplier(const Box& box, View<double> to) const {
  if (steps_ && loaded_step_ == 0) return write_values(*fine_grid_, {}, box, to);
  const ArrayOrConstant unknown{{}, std::numeric_limits<double>::quiet_NaN()};
  const StepData data{lacks_rhs_ ? unknown : fine_grid_->rhs(), obstacle_values_};
  fine_grid_->linear_operator().multiplier(data, fine_grid_->current().view(), box, to);
}

void ProblemData::serialize(const StateArchive& archive, std::int64_t step, bool is_open) {
  bool has_rhs = loaded_step_ > 0 && !lacks_rhs_;
  if (archive.restores()) {
    has_rhs = is_open || archive.has_array("rhs");
    if (has_rhs) load_step(step);
    if (!has_rhs) load_changing_data(time_after(step));
    loaded_step_ = step;
    lacks_rhs_ = !has_rhs && step > 0;
  }
  serialize_array(archive, "u", fine_grid_->current());
  if (older_array_) serialize_array(archive, "older_u", *older_array_);
  if (rhs_array_ && has_rhs) serialize_array(archive, "rhs", *rhs_array_);
  if (archive.restores()) loader_.release_buffers();
}

void ProblemData::serialize_array(const StateArchive& archive, const std::string& name,
                                  const Array& array) {
  if (archive.restores()) {
    return loader_.fill(Sampler(fine_grid_->device(), grid_, archive.array(name, grid_.shape)), 0,
                        {grid_.nodes()}, array.view());
  }
  archive.save_array(name, {grid_.shape, fine_grid_->reported(),
                            [fine_grid = fine_grid_, view = array.view()](const Box& box, auto to) {
                              read_values(*fine_grid, {view}, box, to);
                            }});
}

std::optional<ErrorNorms> ProblemData::error(double time) {
  if (!exact_) return std::nullopt;
  const ProfileRange range("obstacle: error norms");
  load_exact(time);
  const ErrorNorms mine = fine_grid_->comm().collective_try([&] {
    subtract_iterate_from_next(*fine_grid_);
    const std::span<const double> errors = fine_grid_->next().storage();
    return ErrorNorms{blas().max_magnitude(errors), blas().norm(errors)};
  });
  ErrorNorms all = fine_grid_->comm().all_reduce(mine, [](ErrorNorms a, ErrorNorms b) {
    return ErrorNorms{std::max(a.max, b.max), std::hypot(a.l2, b.l2)};
  });
  double cell = 1;
  for (int axis = 0; axis < 3; ++axis) cell *= grid_.shape[axis] > 1 ? grid_.spacing(axis) : 1;
  all.l2 *= std::sqrt(cell);
  return all;
}

/// Samples into the array if there is one, and otherwise gives the constant.
ArrayOrConstant ProblemData::load(const Sampler& sampler, double time,
                                  const std::optional<Array>& array) {
  if (!array) return {{}, sampler.uniform_value(time).value_or(0)};
  loader_.fill(sampler, time, {grid_.nodes()}, array->view());
  return {array->view()};
}

/// Into both arrays of the iterate, since a pass writes only the unknowns.
void ProblemData::load_boundary(double time) {
  const std::vector<Box> faces = difference(fine_grid_->block().stored, fine_grid_->unknowns());
  loader_.fill(boundary_, time, faces, fine_grid_->current().view());
  for (const Box& face : faces) {
    copy(fine_grid_->device(), fine_grid_->current().view(), fine_grid_->next().view(), face);
  }
}

void ProblemData::load_changing_data(double time) {
  if (obstacle_.depends_on_time()) obstacle_values_.lower = load(obstacle_, time, obstacle_array_);
  if (upper_.depends_on_time()) obstacle_values_.upper = load(upper_, time, upper_array_);
  if (boundary_.depends_on_time()) load_boundary(time);
}

/// Into the fine grid's next array.
void ProblemData::load_exact(double time) {
  if (!exact_) return;
  fine_grid_->comm().collective_try([&] {
    exact_->sample(time, fine_grid_->block().owned, fine_grid_->next().view());
    loader_.checks(time, node_kind::inside)
        .finite("exact solution", {fine_grid_->next().view()}, fine_grid_->block().owned);
  });
}

void ProblemData::check_obstacle_and_boundary(double time) const {
  const Communicator& comm = fine_grid_->comm();
  const View<const double> u = fine_grid_->current().view();
  const std::vector<Box> faces = difference(fine_grid_->block().owned, fine_grid_->unknowns());
  const DataChecks check = loader_.checks(time);
  comm.collective_try([&] { check.obstacles(obstacle_values_, fine_grid_->block().owned); });
  const bool is_clean = check.is_clean_boundary(u, obstacle_values_, fine_grid_->block().owned);
  if (comm.min(is_clean ? 1 : 0) == 1) return;

  comm.collective_try([&] {
    for (const Box& face : faces) check.finite("boundary", {u}, face);
  });
  fill_undefined_corners(*fine_grid_);
  for (const Box& face : difference(fine_grid_->block().stored, fine_grid_->unknowns()))
    zero_undefined(*fine_grid_, face);
  const double slack = boundary_slack(time);
  comm.collective_try([&] {
    for (const Box& face : faces) check.boundary_between(u, obstacle_values_, face, slack);
  });
}

/// The rounding error of a boundary value that should be 0, judged by the other boundary values. If
/// they should all be 0, as those of sin(pi*x)*sin(pi*y), the formula's value inside the box
/// serves.
double ProblemData::boundary_slack(double time) const {
  constexpr double single_precision = 2e-7;
  constexpr double formula_precision = 1e-12;
  constexpr double no_special_place = 0.381966;
  const auto at = [&](int axis) {
    return std::lerp(grid_.first[axis], grid_.last[axis], no_special_place);
  };
  const double size = boundary_range(*fine_grid_).magnitude();
  if (!boundary_formula_) return single_precision * size;
  const double inside = std::abs((*boundary_formula_)(at(0), at(1), at(2), time));
  return formula_precision * std::max(size, std::isfinite(inside) ? inside : 0);
}

void ProblemData::check_source(const ArrayOrConstant& values, double time) const {
  fine_grid_->comm().collective_try(
      [&] { loader_.checks(time).finite("source", values, fine_grid_->owned_unknowns()); });
}

/// Made on first use, because starting cuBLAS takes longer than many a steady solve.
Blas& ProblemData::blas() {
  if (!blas_) blas_ = Blas::on(fine_grid_->device());
  return *blas_;
}

}  // namespace halostep::obstacle
