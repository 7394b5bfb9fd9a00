// The obstacle problem by PETSc's reduced-space active-set Newton method (Benson and Munson 2006).
// PETSc works on a copy of the fine grid's data, and the fine grid's own residual says when to
// stop. A cold start uses grid sequencing: each coarser grid is solved roughly, to start the next.

#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>

#include <deque>

#include <fmt/format.h>

#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/solvers/obstacle/detail/data/fields.hpp>
#include <halostep/solvers/obstacle/detail/petsc/snes_level.hpp>
#include <halostep/solvers/obstacle/solver.hpp>

namespace halostep::obstacle {
namespace {

using petsc::GpuSelection;
using petsc::Session;
using petsc::SnesLevel;
using petsc::sweeps_per_newton_step;

/// The limits on counts are so high that only the ConvergenceMonitor ends a solve, and `snes_rtol`
/// applies only to the coarser grids. The linear solves are loose, because the active set changes
/// in the next step anyway. Under convection the Galerkin operators of geometric multigrid are
/// unstable, so an algebraic preconditioner takes its place.
std::string default_options(const Problem& problem, bool is_nested) {
  const bool is_symmetric = problem.convection == std::array<double, 3>{};
  return fmt::format(
      "-snes_type vinewtonrsls -snes_vi_zero_tolerance 0 -snes_linesearch_type basic "
      "-snes_rtol 1e-3 -snes_max_it 100000 -snes_max_funcs -1 -snes_max_linear_solve_fail 100000 "
      "-ksp_type {} -ksp_rtol 1e-2 -ksp_max_it 100 -pc_type {} -mg_levels_ksp_type richardson "
      "-mg_levels_pc_type sor -mg_levels_ksp_max_it 1 ",
      is_symmetric ? "cg" : "gmres",
      is_symmetric && is_nested ? "mg" : petsc::algebraic_preconditioner);
}

class PetscIteration final : public Iteration {
 public:
  PetscIteration(const Problem& problem, FineGrid& fine_grid, const IterationSettings& settings,
                 const std::string& options)
      : fine_grid_(&fine_grid),
        limit_(settings.limit),
        halos_(fine_grid.setup()),
        own_gpu_(fine_grid.device()) {
    const Decomposition& blocks = fine_grid.setup().blocks;
    const int depth = SnesLevel::depth_under(blocks);
    // A bad option fails on all ranks alike.
    fine_grid.comm().collective_try([&] {
      staging_ = Buffer<double>(fine_grid.device(),
                                fine_grid.device().is_gpu() ? fine_grid.block().owned.size() : 0);
      const GpuSelection at_the_end(fine_grid.device());
      session_ = std::make_unique<Session>(default_options(problem, depth > 0) + options);
      const Session::Scope scope(*session_);
      levels_.emplace_back(fine_grid.comm(), problem, blocks);
      for (int i = 0; i < depth; ++i) levels_.emplace_back(&levels_.back());
    });
  }

  void begin(const ConvergenceMonitor& monitor, const Norms& initial, std::int64_t done) override {
    monitor_ = std::make_unique<ConvergenceMonitor>(monitor);
    monitor_->restart(sweeps_per_newton_step * done, initial);
    if (done > 0 || !monitor.is_poor_guess(initial)) keep_only_the_finest();
    state_ = {Status::running, done, initial};
  }

  IterationStatus advance() override {
    const ProfileRange range("obstacle: PETSc");
    const GpuSelection at_the_end(fine_grid_->device());
    const Session::Scope scope(*session_);
    for (SnesLevel& level : levels_) level.set_inverse_dt(fine_grid_->inverse_dt());
    SnesLevel& finest = levels_.front();
    copy_to_petsc({fine_grid_->current().view()}, finest.u);
    copy_to_petsc(fine_grid_->rhs(), finest.rhs);
    copy_to_petsc(fine_grid_->obstacles().lower, finest.lower);
    copy_to_petsc(fine_grid_->obstacles().upper, finest.upper);
    for (std::size_t i = 1; i < levels_.size(); ++i) levels_[i].inject(levels_[i - 1]);
    for (; levels_.size() > 1; levels_.pop_back()) {
      levels_.back().solve();
      levels_[levels_.size() - 2].interpolate(levels_.back());
    }
    take_newton_steps();
    return state_;
  }

  void serialize(const StateArchive& archive) override {
    if (monitor_) monitor_->serialize(archive);
    bool is_alone = levels_.size() == 1;
    archive.serialize("is_alone", is_alone);
    if (is_alone) keep_only_the_finest();
  }

  [[nodiscard]] std::int64_t own_iterations() const override { return total_; }
  [[nodiscard]] double wait_seconds() const override { return halos_.wait_seconds(); }
  [[nodiscard]] std::string halo_routes() const override { return halos_.routes(); }

 private:
  /// Works for about a second. A Newton step depends on the iterate alone, so where the calls end
  /// changes no result.
  void take_newton_steps() {
    const std::int64_t before = state_.iterations;
    const Stopwatch clock;
    bool breaks = false;
    levels_.front().solve([&](int steps) {
      if (steps == 0) return false;
      breaks = check_step(before + steps) || fine_grid_->comm().max(clock.seconds()) > 1;
      return breaks;
    });
    // PETSc gives up if it finds no step to take.
    if (!breaks && !check_step(state_.iterations)) state_.status = Status::stalled;
    total_ += state_.iterations - before;
  }

  void keep_only_the_finest() {
    while (levels_.size() > 1) levels_.pop_back();
    own_gpu_.restore();
  }

  void copy_to_petsc(const ArrayOrConstant& values, Vec vector) const {
    const Box& owned = fine_grid_->block().owned;
    const petsc::Entries<double> entries(vector);
    own_gpu_.restore();
    read_values(*fine_grid_, values, owned,
                {entries.data(), static_cast<std::size_t>(owned.size())});
  }

  /// Copies PETSc's iterate to the fine grid and assesses it. Returns true if the step has ended.
  bool check_step(std::int64_t steps) {
    const Device& device = fine_grid_->device();
    const petsc::Entries<const double> entries(levels_.front().u);
    own_gpu_.restore();
    transfer(device, entries.data(), staging_.data(), staging_.span().size_bytes());
    copy(device,
         packed_view(device.is_gpu() ? staging_.data() : entries.data(), fine_grid_->block().owned),
         fine_grid_->current().view(), fine_grid_->owned_unknowns());
    halos_.exchange(fine_grid_->current().view());

    const Norms norms = fine_grid_->norms(fine_grid_->current().view());
    Status status = monitor_->assess(sweeps_per_newton_step * steps, norms);
    if (status == Status::running && steps == limit_) status = Status::iteration_limit;
    state_ = {status, steps, norms};
    return status != Status::running;
  }

  FineGrid* fine_grid_;
  std::int64_t limit_;
  HaloExchange halos_;
  Buffer<double> staging_;
  GpuSelection own_gpu_;  ///< outlives PETSc's objects, and is outlived by the GPU's
  std::unique_ptr<Session> session_;
  std::deque<SnesLevel> levels_;  ///< the finest first; the others serve only to start it
  std::unique_ptr<ConvergenceMonitor> monitor_;
  IterationStatus state_;
  std::int64_t total_ = 0;
};

}  // namespace

std::unique_ptr<Iteration> petsc_iteration(const Problem& problem, FineGrid& fine_grid,
                                           const IterationSettings& settings,
                                           const std::string& options) {
  if (fine_grid.varying_operator() != nullptr)
    return petsc_matrix_iteration(fine_grid, settings, options);
  return std::make_unique<PetscIteration>(problem, fine_grid, settings, options);
}

std::string petsc_version() {
  return fmt::format("{}.{}.{}", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR);
}

}  // namespace halostep::obstacle
