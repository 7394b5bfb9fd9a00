// PETSc's reduced-space active-set Newton method for a VaryingOperator. Each Newton step is a solve
// of its own, for the correction e of the iterate u:
//
//   phi - u <= e <= psi - u,   complementary to   A e + (A u - g).
//
// A u - g is summed from differences, so PETSc's assembled matrix only has to give corrections, and
// its rounding errors at large jumps do not limit the answer.

#include <fmt/format.h>

#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/obstacle/detail/data/fields.hpp>
#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>
#include <halostep/solvers/obstacle/detail/petsc/library.hpp>

namespace halostep::obstacle {
namespace {

/// One Newton step, whatever the size of the residual. Under a large contrast a loose linear solve
/// would leave the stiff bodies where they are.
std::string options_for_matrix(bool is_symmetric) {
  return fmt::format(
      "-snes_type vinewtonrsls -snes_vi_zero_tolerance 0 -snes_linesearch_type basic -snes_max_it "
      "1 "
      "-snes_atol 0 -snes_rtol 0 -snes_stol 0 -snes_divergence_tolerance -1 "
      "-snes_linesearch_maxstep 1e300 -snes_max_linear_solve_fail 100000 "
      "-ksp_type {} -ksp_rtol 1e-4 -ksp_atol 0 -ksp_divtol 1e300 -ksp_max_it 100 -pc_type {} ",
      is_symmetric ? "cg" : "gmres", petsc::algebraic_preconditioner);
}

/// A copy of one of the block's arrays in the host's memory.
template <class T>
std::vector<T> host_copy(const FineGrid& fine_grid, const T* values) {
  std::vector<T> copy(fine_grid.layout().size());
  transfer(fine_grid.device(), values, copy.data(), copy.size() * sizeof(T));
  return copy;
}

class PetscMatrixIteration final : public Iteration {
 public:
  PetscMatrixIteration(FineGrid& fine_grid, const IterationSettings& settings,
                       const std::string& options)
      : fine_grid_(&fine_grid),
        layout_(fine_grid.layout()),
        limit_(settings.limit),
        halos_(fine_grid.setup()),
        own_gpu_(fine_grid.device()) {
    fine_grid.comm().collective_try([&] {
      const petsc::GpuSelection at_the_end(fine_grid.device());
      session_ = std::make_unique<petsc::Session>(
          options_for_matrix(fine_grid.linear_operator().is_symmetric()) + options);
      const petsc::Session::Scope scope(*session_);
      system_ = std::make_unique<LinearSystem>();
      petsc::check(SNESCreate(fine_grid.comm().handle(), system_->newton.slot()));
      petsc::check(SNESSetFromOptions(system_->newton));
    });
  }

  void begin(const ConvergenceMonitor& monitor, const Norms& initial, std::int64_t done) override {
    monitor_ = std::make_unique<ConvergenceMonitor>(monitor);
    monitor_->restart(petsc::sweeps_per_newton_step * done, initial);
    done_ = done;
  }

  IterationStatus advance() override {
    const ProfileRange range("obstacle: PETSc");
    const petsc::GpuSelection at_the_end(fine_grid_->device());
    const petsc::Session::Scope scope(*session_);
    const std::int64_t version = fine_grid_->varying_operator()->matrix().version();
    if (std::exchange(assembled_version_, version) != version) assemble();
    newton_step();
    ++done_;
    ++total_;
    const Norms norms = fine_grid_->norms(fine_grid_->current().view());
    Status status = monitor_->assess(petsc::sweeps_per_newton_step * done_, norms);
    if (status == Status::running && done_ == limit_) status = Status::iteration_limit;
    return {status, done_, norms};
  }

  void serialize(const StateArchive& archive) override {
    if (monitor_) monitor_->serialize(archive);
  }

  [[nodiscard]] std::int64_t own_iterations() const override { return total_; }
  [[nodiscard]] double wait_seconds() const override { return halos_.wait_seconds(); }
  [[nodiscard]] std::string halo_routes() const override { return halos_.routes(); }

 private:
  struct LinearSystem {
    petsc::Matrix matrix;
    petsc::Vector correction, defect, result, lower, upper;
    petsc::Owned<SNES, SNESDestroy> newton;
  };

  /// An unknown of this rank.
  struct Row {
    Index3 node;
    LinkRow<double> a;
    double divisor;
  };

  void read_rows() {
    own_gpu_.restore();
    LinkView matrix = fine_grid_->varying_operator()->matrix().view();
    std::vector<std::vector<float>> links;
    for (LinkArrays* part : {&matrix.high, &matrix.low}) {
      for (float*& side : part->sides)
        side = links.emplace_back(host_copy(*fine_grid_, side)).data();
    }
    std::vector<double> leak = host_copy(*fine_grid_, matrix.leak);
    matrix.leak = leak.data();
    rows_.clear();
    for_each(Device::cpu(1), fine_grid_->owned_unknowns(), [&](Index3 node) {
      const LinkRow<double> a = matrix[layout_.offset(node)];
      if (!a.is_fixed()) rows_.push_back({node, a, matrix.divisor(a)});
    });
  }

  /// PETSc's index of each stored node, or -1, which PETSc ignores, if it is no unknown.
  std::vector<double> number_rows() {
    std::vector<double> numbers(layout_.size(), -1);
    auto number = static_cast<double>(fine_grid_->comm().sum_before(std::ssize(rows_)));
    for (const Row& row : rows_) numbers[layout_.offset(row.node)] = number++;
    const View<double> next = fine_grid_->next().view();
    transfer(fine_grid_->device(), numbers.data(), next.data, numbers.size() * sizeof(double));
    halos_.exchange(next);
    numbers = host_copy(*fine_grid_, next.data);
    fine_grid_->restore_next();
    return numbers;
  }

  void assemble() {
    // A closed region's matrix is singular until the region touches an obstacle.
    constexpr double closed_leak = 1e-10;
    read_rows();
    const std::vector<double> numbers = number_rows();
    const std::vector<std::uint8_t> kinds =
        host_copy(*fine_grid_, fine_grid_->linear_operator().kinds().data);
    MPI_Comm comm = fine_grid_->comm().handle();
    const auto size = static_cast<PetscInt>(rows_.size());
    system_ = std::make_unique<LinearSystem>();
    LinearSystem& s = *system_;
    petsc::check(MatCreateAIJ(comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, 7, nullptr, 6,
                              nullptr, s.matrix.slot()));
    for (const auto& [node, a, divisor] : rows_) {
      const Offsets at = layout_.offsets(node);
      const bool is_closed = (kinds[at.centre] & node_kind::closed) != 0;
      std::array<PetscInt, 7> columns{static_cast<PetscInt>(numbers[at.centre])};
      std::array<double, 7> values{(a.diagonal() + (is_closed ? closed_leak * divisor : 0)) /
                                   unit()};
      for (int side = 0; side < 6; ++side) {
        columns[side + 1] = a.links[side] > 0 ? static_cast<PetscInt>(numbers[at.sides[side]]) : -1;
        values[side + 1] = -a.links[side] / unit();
      }
      petsc::check(
          MatSetValues(s.matrix, 1, columns.data(), 7, columns.data(), values.data(), ADD_VALUES));
    }
    petsc::check(MatAssemblyBegin(s.matrix, MAT_FINAL_ASSEMBLY));
    petsc::check(MatAssemblyEnd(s.matrix, MAT_FINAL_ASSEMBLY));
    for (petsc::Vector* vector : {&s.correction, &s.defect, &s.result, &s.lower, &s.upper})
      petsc::check(MatCreateVecs(s.matrix, vector->slot(), nullptr));

    petsc::check(SNESCreate(comm, s.newton.slot()));
    petsc::check(SNESSetFunction(
        s.newton, s.result,
        [](SNES, Vec correction, Vec result, void* context) {
          const auto* system = static_cast<const LinearSystem*>(context);
          return MatMultAdd(system->matrix, correction, system->defect, result);
        },
        &s));
    petsc::check(SNESSetJacobian(
        s.newton, s.matrix, s.matrix, [](SNES, Vec, Mat, Mat, void*) { return PetscErrorCode{}; },
        nullptr));
    petsc::check(SNESSetFromOptions(s.newton));
  }

  [[nodiscard]] double unit() const {
    return fine_grid_->varying_operator()->matrix().view().unit * LinkView::largest_stored;
  }

  void newton_step() {
    own_gpu_.restore();
    const LinearSystem& s = *system_;
    std::vector<double> u = host_copy(*fine_grid_, fine_grid_->current().view().data);
    const auto on_host = [&](const ArrayOrConstant& values) {
      return values.is_array() ? host_copy(*fine_grid_, values.array.data)
                               : std::vector<double>(u.size(), values.constant);
    };
    const std::vector<double> rhs = on_host(fine_grid_->rhs());
    const std::vector<double> phi = on_host(fine_grid_->obstacles().lower);
    const std::vector<double> psi = on_host(fine_grid_->obstacles().upper);
    {
      const petsc::Entries<double> defects(s.defect);
      const petsc::Entries<double> lows(s.lower);
      const petsc::Entries<double> highs(s.upper);
      for (std::size_t k = 0; k < rows_.size(); ++k) {
        const Offsets at = layout_.offsets(rows_[k].node);
        const std::int64_t i = at.centre;
        defects.data()[k] = (rows_[k].a.times(u[i], at.around(u.data())) - rhs[i]) / unit();
        lows.data()[k] = std::max<double>(phi[i] - u[i], PETSC_NINFINITY);
        highs.data()[k] = std::min<double>(psi[i] - u[i], PETSC_INFINITY);
      }
    }
    petsc::check(VecSet(s.correction, 0));
    petsc::check(SNESVISetVariableBounds(s.newton, s.lower, s.upper));
    petsc::check(SNESSolve(s.newton, nullptr, s.correction));

    const petsc::Entries<const double> corrections(s.correction);
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const std::int64_t i = layout_.offset(rows_[k].node);
      const double step = corrections.data()[k];
      // A correction that is at its bound must put u exactly on the obstacle.
      const double inner = step >= psi[i] - u[i] ? psi[i] : project(u[i] + step, phi[i], psi[i]);
      u[i] = step <= phi[i] - u[i] ? phi[i] : inner;
    }
    own_gpu_.restore();
    transfer(fine_grid_->device(), u.data(), fine_grid_->current().view().data,
             u.size() * sizeof(double));
    halos_.exchange(fine_grid_->current().view());
  }

  FineGrid* fine_grid_;
  Layout layout_;
  std::int64_t limit_;
  HaloExchange halos_;
  petsc::GpuSelection own_gpu_;  ///< outlives PETSc's objects, and is outlived by the GPU's
  std::unique_ptr<petsc::Session> session_;
  std::unique_ptr<LinearSystem> system_;
  std::vector<Row> rows_;
  std::int64_t assembled_version_ = -1;
  std::unique_ptr<ConvergenceMonitor> monitor_;
  std::int64_t done_ = 0;
  std::int64_t total_ = 0;
};

}  // namespace

std::unique_ptr<Iteration> petsc_matrix_iteration(FineGrid& fine_grid,
                                                  const IterationSettings& settings,
                                                  const std::string& options) {
  return std::make_unique<PetscMatrixIteration>(fine_grid, settings, options);
}

}  // namespace halostep::obstacle
