#include <halostep/solvers/obstacle/solver.hpp>

#include <limits>
#include <utility>

#include <halostep/comm/detail/memory_check.hpp>
#include <halostep/core/detail/require.hpp>
#include <halostep/core/detail/stopwatch.hpp>
#include <halostep/solvers/obstacle/detail/fields.hpp>
#include <halostep/solvers/obstacle/detail/history.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/hierarchy.hpp>
#include <halostep/solvers/obstacle/detail/problem_data.hpp>
#include <halostep/solvers/obstacle/detail/validation.hpp>

namespace halostep::obstacle {
namespace {

Sweeps checked_sweeps(const Communicator& ranks, const Problem& problem, const Options& options) {
  return ranks.agree([&] {
    validate(problem);
    return choose_sweeps(problem, options);
  });
}

Level finest_level(const Communicator& ranks, const Device& device, const Problem& problem,
                   const Options& options, Method method) {
  const Grid& grid = problem.grid;
  const Decomposition blocks = ranks.agree([&] {
    return Decomposition::balanced(grid.shape, unknowns_of(problem), ranks.size(),
                                   options.process_grid);
  });
  constexpr int petsc_arrays = 80;  // as measured, with its matrices
  const bool has_hierarchy = method == Method::multigrid;
  const Halo halo = has_hierarchy ? Halo{pass_reach, Halo::Reach::corners} : pass_halo;
  const HaloSetup setup{ranks, device, blocks, halo, sizeof(double), options.halo_route};
  const auto array_bytes =
      static_cast<double>(DistributedArray<double>::bytes(Block(blocks, ranks.rank(), halo)));
  require_memory(
      ranks, device,
      (2 + ProblemData::array_count(problem)) * array_bytes +
          static_cast<double>(setup.buffer_bytes()) +
          (method == Method::petsc && !device.is_gpu() ? petsc_arrays * array_bytes : 0) +
          (has_hierarchy ? multigrid::Hierarchy::bytes(problem, setup) : 0),
      "a " + shape_text(grid.shape) + " grid");
  return ranks.agree([&] { return Level(setup, Stencil(problem)); });
}

std::unique_ptr<Iteration> make_iteration(const Problem& problem, Level& level,
                                          const Sweeps& sweeps, const Options& options) {
  if (sweeps.method == Method::petsc)
    return petsc_iteration(problem, level, sweeps, options.petsc_options);
  if (sweeps.method == Method::multigrid) return multigrid_iteration(problem, level, sweeps);
  return options.exchange != Exchange::asynchronous ? synchronous_iteration(level, sweeps)
                                                    : asynchronous_iteration(level, sweeps);
}

}  // namespace

/// Takes the steps one after another, and keeps the record of them.
class Solver::Run {
 public:
  Run(const Communicator& ranks, const Device& device, const Problem& problem,
      const Options& options)
      : sweeps_(checked_sweeps(ranks, problem, options)),
        criteria_{options.tolerance, sweeps_.relaxation, Stencil(problem).jacobi_radius(),
                  problem.grid.shape},
        step_count_(problem.steps ? problem.steps->count : 1),
        in_time_(problem.steps.has_value()),
        level_(finest_level(ranks, device, problem, options, sweeps_.method)),
        data_(problem, level_) {
    result_.method = sweeps_.method;
    result_.exchange = options.exchange.value_or(Exchange::synchronous);
    result_.relaxation = sweeps_.relaxation;
    iteration_ = make_iteration(problem, level_, sweeps_, options);
    result_.process_grid = level_.setup().blocks.process_grid();
    result_.halo_routes = iteration_->halo_routes();
    result_.time = problem.start_time;
    result_.iterations_per_rank.resize(ranks.size());
    device.synchronize();
    ranks.barrier();  // so that no rank's clock counts another's set-up
  }

  void advance() {
    if (result_.status != Status::running) return;
    const Stopwatch clock;
    const Standing standing = judge_ ? iteration_->advance() : begin_step();
    result_.seconds += clock.seconds();
    result_.iterations = iterations_before_step_ + standing.iterations;
    if (!standing.norms) return;
    const double residual = judge_->relative(*standing.norms);
    if (standing.status != Status::running) end_step(standing, residual);
    thinner_.append(result_.history, {result_.iterations, result_.seconds, residual});
  }

  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] const Level& level() const { return level_; }
  [[nodiscard]] const Obstacles& obstacles() const { return data_.obstacles(); }

  void check_request(const Box& box, std::size_t values) const {
    require_readable_box(box, level_.block().owned, 1, values);
  }

 private:
  Standing begin_step() {
    const std::int64_t step = std::ssize(result_.steps) + 1;
    data_.load_step(step);
    result_.time = data_.time_after(step);
    put_reference_in_next(level_, data_.obstacles().lower);
    const Norms reference = level_.norms(level_.next().view());
    const Norms initial = level_.norms(level_.current().view());
    judge_ = std::make_unique<Judge>(criteria_, reference.residual, initial.residual);
    iteration_->begin(*judge_, initial);
    Status status = judge_->verdict(0, initial);
    // Changes below the tolerance add up over many short steps, so a step is never skipped for
    // that. Nor is a cycle, which is cheap and finds the smooth errors that the residual hides.
    const bool always_works = in_time_ || sweeps_.method == Method::multigrid;
    if (status == Status::converged && always_works && sweeps_.limit > 0 &&
        !judge_->at_rounding_level(initial))
      status = Status::running;
    return {status == Status::running && sweeps_.limit == 0 ? Status::iteration_limit : status, 0,
            initial};
  }

  void end_step(const Standing& standing, double residual) {
    judge_.reset();
    gather_figures();
    result_.fell_back = iteration_->fell_back();
    result_.steps.push_back(
        {result_.time, standing.iterations, residual, result_.seconds - seconds_before_step_});
    iterations_before_step_ = result_.iterations;
    seconds_before_step_ = result_.seconds;
    if (std::isnan(residual) || residual > result_.residual) result_.residual = residual;
    if (standing.status == Status::converged && std::ssize(result_.steps) < step_count_) return;

    result_.status = standing.status;
    result_.error = data_.error(result_.time);
    if (result_.error && !std::isfinite(standing.norms.value_or(Norms{}).solution)) {
      result_.error->max = result_.error->l2 = std::numeric_limits<double>::infinity();
    }
  }

  void gather_figures() {
    struct Figures {
      std::int64_t iterations;
      double seconds;
      double wait_seconds;
    };
    const std::vector<Figures> all =
        level_.ranks().gather(Figures{iteration_->own_iterations(), result_.seconds,
                                      iteration_->wait_seconds() + level_.wait_seconds()});
    std::ranges::transform(all, result_.iterations_per_rank.begin(), &Figures::iterations);
    result_.iterations = std::ranges::max(result_.iterations_per_rank);
    result_.seconds = std::ranges::max(all, {}, &Figures::seconds).seconds;
    result_.wait_seconds = std::ranges::max(all, {}, &Figures::wait_seconds).wait_seconds;
  }

  Sweeps sweeps_;
  Judge::Criteria criteria_;
  std::int64_t step_count_;
  bool in_time_;
  Level level_;
  ProblemData data_;
  std::unique_ptr<Iteration> iteration_;
  std::unique_ptr<Judge> judge_;  ///< null between steps
  Result result_;
  HistoryThinner thinner_;
  std::int64_t iterations_before_step_ = 0;
  double seconds_before_step_ = 0;
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options)
    : run_(std::make_unique<Run>(Communicator(communicator), device, problem, options)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
const Result& Solver::result() const { return run_->result(); }
Box Solver::owned() const { return run_->level().block().owned; }

BoxReader<double> Solver::solution() const {
  return [run = run_.get()](const Box& box, std::span<double> to) {
    run->check_request(box, to.size());
    read_values(run->level(), {run->level().current().view()}, box, to);
  };
}

BoxReader<double> Solver::obstacle() const {
  return [run = run_.get()](const Box& box, std::span<double> to) {
    run->check_request(box, to.size());
    read_values(run->level(), run->obstacles().lower, box, to);
  };
}

BoxReader<double> Solver::upper_obstacle() const {
  return [run = run_.get()](const Box& box, std::span<double> to) {
    run->check_request(box, to.size());
    read_values(run->level(), run->obstacles().upper, box, to);
  };
}

BoxReader<std::int8_t> Solver::contact() const {
  return [run = run_.get()](const Box& box, std::span<std::int8_t> to) {
    run->check_request(box, to.size());
    read_contact(run->level(), run->obstacles(), box, to);
  };
}

}  // namespace halostep::obstacle
