// The solver takes the time steps. For each, ProblemData puts the data on the FineGrid, and an
// Iteration works there until the ConvergenceMonitor is content with the residual. The ErrorControl
// then ends the step, or sends it back for more work. RunHistory keeps the result.

#include <halostep/solvers/obstacle/solver.hpp>

#include <limits>
#include <utility>

#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/obstacle/detail/data/fields.hpp>
#include <halostep/solvers/obstacle/detail/data/problem_data.hpp>
#include <halostep/solvers/obstacle/detail/error/control.hpp>
#include <halostep/solvers/obstacle/detail/run_history.hpp>
#include <halostep/solvers/obstacle/detail/setup.hpp>

namespace halostep::obstacle {

/// The state of a run. A steady problem counts as one step. A step is open while it iterates, and
/// closed once it has a record in the result.
class Solver::Run {
 public:
  Run(const Communicator& comm, const Device& device, const Problem& problem,
      const Options& options, const State& from)
      : Run(comm, device, problem, options, checked_settings(comm, problem, options)) {
    if (!from.empty()) restore(StateArchive::restoring(from));
    device.synchronize();
    comm.barrier();  // so that no rank's clock counts another's set-up
  }

  void advance() {
    if (result().status != Status::running) return;
    const Stopwatch clock;
    IterationStatus state = iterate();
    if (state.status != Status::running) state = review(state);
    history_.add_work(state.iterations, clock.seconds());
    record(state);
  }

  State pause() {
    history_.gather(*iteration_, fine_grid_, true);
    State state;
    const StateArchive archive = StateArchive::saving(state);
    if (in_step_) control_.bound_open_step();
    std::vector<double> settings = current_settings();
    // If the new settings have not been applied to the step yet, only the method is saved, so that
    // a resumed run again sees a change.
    if (reopened_) settings.resize(1);
    serialize_position(archive, settings);
    control_.serialize(archive);
    data_.serialize(archive, 0, in_step_ || last_step_can_continue());
    iteration_->serialize(archive.under("iteration"));
    return state;
  }

  [[nodiscard]] const Result& result() const { return history_.result; }
  [[nodiscard]] const FineGrid& fine_grid() const { return fine_grid_; }
  [[nodiscard]] const ProblemData& data() const { return data_; }

  /// A reader of the values that `write(run, box, view)` puts in the device's memory.
  template <class T, class Write>
  [[nodiscard]] BoxReader<T> reader(Write write) const {
    return DeviceReader<T>{fine_grid_.device(), [this, write](const Box& box, std::span<T> to) {
                             require_readable_box(box, fine_grid_.reported(), 1, to.size());
                             write(*this, box, packed_view(to.data(), box));
                           }};
  }

 private:
  Run(const Communicator& comm, const Device& device, const Problem& problem,
      const Options& options, const IterationSettings& settings)
      : options_(options),
        step_count_(problem.steps ? problem.steps->count : 1),
        is_time_dependent_(problem.steps.has_value()),
        fine_grid_(make_fine_grid(comm, device, problem, options, settings.method)),
        data_(problem, fine_grid_),
        null_space_(find_null_space(problem, data_.loader())),
        settings_(with_relaxation(settings, problem, options, fine_grid_, null_space_ != nullptr)),
        iteration_(make_iteration(problem, fine_grid_, settings_, options)),
        history_(comm),
        control_(problem, options, settings_, fine_grid_, data_, *iteration_, null_space_.get(),
                 history_.result) {
    Result& result = history_.result;
    result.method = settings_.method;
    result.exchange = options.exchange.value_or(Exchange::synchronous);
    result.relaxation = settings_.relaxation;
    result.process_grid = fine_grid_.setup().blocks.process_grid();
    result.halo_routes = iteration_->halo_routes();
    result.time = problem.start_time;
  }

  [[nodiscard]] std::int64_t steps_closed() const { return std::ssize(result().steps); }

  IterationStatus iterate() {
    if (const auto state = std::exchange(reopened_, {})) return *state;
    return in_step_ ? iteration_->advance() : begin_step();
  }

  IterationStatus begin_step() {
    data_.load_step(steps_closed() + 1);
    history_.result.time = data_.time_after(steps_closed() + 1);
    put_reference_in_next(fine_grid_, data_.obstacles().lower);
    const double reference = fine_grid_.norms(fine_grid_.next().view()).residual;
    const Norms initial = fine_grid_.norms(fine_grid_.current().view());
    control_.begin_step(reference, initial.residual);
    in_step_ = true;
    return start_iteration(initial, 0);
  }

  /// Starts to iterate, after `done` iterations that were made before a pause.
  IterationStatus start_iteration(const Norms& norms, std::int64_t done) {
    ConvergenceMonitor monitor = control_.monitor();
    iteration_->begin(monitor, norms, done);
    if (!control_.can_converge()) return {Status::stalled, done, norms};
    Status status = monitor.assess(0, norms);
    // Changes below the tolerance add up over many short steps, so a step is never skipped for
    // that. Nor is a cycle, which is cheap and finds the smooth errors that the residual hides.
    const bool must_work =
        done == 0 && (is_time_dependent_ || settings_.method == Method::multigrid);
    if (status == Status::converged && must_work && settings_.limit > 0 &&
        !monitor.at_rounding_level(norms))
      status = Status::running;
    return {status == Status::running && done >= settings_.limit ? Status::iteration_limit : status,
            done, norms};
  }

  /// Lets the error decide whether a step that the residual has ended is really over.
  IterationStatus review(IterationStatus state) {
    if (!state.norms) return state;
    state.status = control_.review(state.status, *state.norms, state.iterations);
    if (state.status == Status::running)
      iteration_->go_on(control_.monitor(), *state.norms, state.iterations);
    return state;
  }

  /// Adds a convergence check to the history, and closes the step if it has ended.
  void record(const IterationStatus& state) {
    if (!state.norms) return;
    HALOSTEP_ASSERT(in_step_);
    const double residual = control_.monitor().relative(*state.norms);
    if (state.status != Status::running) {
      in_step_ = false;
      const bool is_last = state.status != Status::converged || steps_closed() + 1 == step_count_;
      const PartialIntegrals sums =
          is_last || options_.integrate_each_step ? data_.integrate() : PartialIntegrals{};
      history_.gather(*iteration_, fine_grid_, is_last);
      history_.close_step(state.iterations, residual,
                          options_.integrate_each_step ? integrals_of(sums) : Integrals{});
      last_solution_norm_ = state.norms->solution;
      if (is_last) finish(state.status, sums);
    }
    history_.add_check(residual);
  }

  static Integrals integrals_of(const PartialIntegrals& sums) {
    return {sums.u, sums.energy, sums.contact_volume, sums.contact_force};
  }

  void finish(Status status, const PartialIntegrals& sums) {
    Result& result = history_.result;
    result.status = status;
    control_.release_memory();
    result.contact_fraction = sums.contact_nodes / sums.unknowns;
    result.integrals = integrals_of(sums);
    result.error = data_.error(result.time);
    if (result.error && !std::isfinite(last_solution_norm_))
      result.error->max = result.error->l2 = std::numeric_limits<double>::infinity();
  }

  /// With the same settings, a resumed run repeats the iterations of an unbroken one. Checkpoints
  /// hold these numbers, the method first.
  [[nodiscard]] std::vector<double> current_settings() const {
    std::vector<double> settings{static_cast<double>(settings_.method),
                                 static_cast<double>(result().exchange), settings_.relaxation,
                                 options_.tolerance, static_cast<double>(settings_.limit)};
    if (options_.error_tolerance) settings.push_back(*options_.error_tolerance);
    return settings;
  }

  /// Whether other settings could take the step that ended the run further: it has failed, or it is
  /// a steady solve, which a tighter tolerance would continue.
  [[nodiscard]] bool last_step_can_continue() const {
    const Status status = result().status;
    return status != Status::running && (status != Status::converged || !is_time_dependent_);
  }

  void serialize_position(const StateArchive& archive, std::vector<double>& settings) {
    history_.serialize(archive);
    archive.serialize("in_step", in_step_);
    archive.serialize("rules", settings);
    archive.serialize("last_size", last_solution_norm_);
  }

  /// With the saved settings, the run goes on exactly where it paused. With others, the iteration
  /// starts afresh from the saved iterate, and a last step that can continue is opened again. So is
  /// one whose error has not been estimated.
  void restore(const StateArchive& archive) {
    std::vector<double> settings;
    serialize_position(archive, settings);
    const bool goes_on_as_saved = settings == current_settings() &&
                                  (ErrorControl::is_in(archive) || !last_step_can_continue());
    if (!goes_on_as_saved && last_step_can_continue()) {
      history_.reopen_step();
      in_step_ = true;
    }
    const std::int64_t step = steps_closed() + (in_step_ ? 1 : 0);
    fine_grid_.comm().collective_try([&] { require_steps_reach(step_count_, step); });
    data_.serialize(archive, step, in_step_ || last_step_can_continue());
    control_.serialize(archive);

    if (in_step_) {
      if (settings.empty() || settings[0] != current_settings()[0]) history_.reset_step_count();
      if (!goes_on_as_saved) control_.restart_step();
      const IterationStatus state = start_iteration(fine_grid_.norms(fine_grid_.current().view()),
                                                    history_.iterations_in_step());
      if (!goes_on_as_saved) reopened_ = state;
    } else if (last_step_can_continue()) {
      finish(result().status, data_.integrate());
    } else if (step == step_count_) {
      finish(Status::converged, data_.integrate());
    } else {
      history_.result.status = Status::running;
    }
    if (goes_on_as_saved) iteration_->serialize(archive.under("iteration"));
  }

  Options options_;
  std::int64_t step_count_;
  bool is_time_dependent_;
  FineGrid fine_grid_;
  ProblemData data_;
  std::unique_ptr<NullSpace> null_space_;
  IterationSettings settings_;
  std::unique_ptr<Iteration> iteration_;
  RunHistory history_;
  ErrorControl control_;
  bool in_step_ = false;
  /// The status of a step that was resumed with other settings. Those may end the step at once, but
  /// only `advance` may close a step, so the status waits here.
  std::optional<IterationStatus> reopened_;
  double last_solution_norm_ = 0;  ///< of the latest step
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options, const State& from)
    : run_(std::make_unique<Run>(Communicator(communicator), device, problem, options, from)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
State Solver::pause() { return run_->pause(); }
const Result& Solver::result() const { return run_->result(); }
Box Solver::owned() const { return run_->fine_grid().reported(); }

BoxReader<double> Solver::solution() const {
  return run_->reader<double>([](const Run& run, const Box& box, View<double> to) {
    write_solution(run.fine_grid(), box, to);
  });
}

BoxReader<double> Solver::obstacle() const {
  return run_->reader<double>([](const Run& run, const Box& box, View<double> to) {
    write_values(run.fine_grid(), run.data().obstacles().lower, box, to);
  });
}

BoxReader<double> Solver::upper_obstacle() const {
  return run_->reader<double>([](const Run& run, const Box& box, View<double> to) {
    write_values(run.fine_grid(), run.data().obstacles().upper, box, to);
  });
}

BoxReader<std::int8_t> Solver::contact() const {
  return run_->reader<std::int8_t>([](const Run& run, const Box& box, View<std::int8_t> to) {
    write_contact(run.fine_grid(), run.data().obstacles(), box, to);
  });
}

BoxReader<double> Solver::multiplier() const {
  return run_->reader<double>([](const Run& run, const Box& box, View<double> to) {
    run.data().write_multiplier(box, to);
  });
}

BoxReader<std::int8_t> Solver::inside() const {
  return run_->reader<std::int8_t>([](const Run& run, const Box& box, View<std::int8_t> to) {
    write_inside(run.fine_grid(), box, to);
  });
}

bool Solver::has_outside() const { return run_->data().has_outside(); }

Box input_box(MPI_Comm communicator, const Problem& problem, const Options& options) {
  const Communicator comm(communicator);
  checked_settings(comm, problem, options);
  return split_grid(comm, problem, options).owned(comm.rank());
}

}  // namespace halostep::obstacle
