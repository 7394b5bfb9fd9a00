#include <halostep/solvers/automaton/solver.hpp>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/state/history_thinner.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/automaton/detail/engine.hpp>
#include <halostep/solvers/automaton/detail/stimulus_schedule.hpp>
#include <halostep/solvers/automaton/validation.hpp>

namespace halostep::automaton {
namespace {

/// An archive holds doubles, so a number of any size is stored as its decimal digits.
void serialize_decimal(const StateArchive& archive, const std::string& name, BigInteger& number) {
  const std::string text = number.text();
  std::vector digits(text.begin(), text.end());
  archive.serialize(name, digits);
  number = BigInteger::parse({digits.data(), digits.size()});
}

}  // namespace

Region Region::of(const Box& box) {
  return {{box.lower.x, box.lower.y, box.lower.z},
          {box.upper.x - 1, box.upper.y - 1, box.upper.z - 1}};
}

class Solver::Run {
 public:
  Run(const Communicator& comm, const Device& device, const Problem& problem,
      const Options& options, const State& from)
      : comm_(comm),
        shape_(problem.shape),
        edges_(problem.edges),
        first_(problem.first_generation),
        last_(first_ + problem.steps),
        stop_every_(options.stop_every),
        stimuli_(problem),
        engine_(options.method == Method::grid
                    ? make_grid_engine(comm, device, problem, options, from)
                    : make_hashlife_engine(comm, problem, options, from)) {
    result_.generation = first_;
    if (from.empty()) {
      enter_generation();
      return;
    }
    serialize_records(StateArchive::restoring(from));
    comm.collective_try([&] {
      require(result_.generation <= last_,
              "the run has already reached generation {}, so it cannot end at {}",
              result_.generation.text(), last_.text());
    });
    stimuli_.take(result_.generation);  // the saved cells already include these
    update_result();
  }

  void advance() {
    if (result_.finished) return;
    const Stopwatch clock;
    // The engine may run freely up to the next stimulus, the next stop or the end.
    BigInteger max_generations = stimuli_.next(last_) - result_.generation;
    if (stop_every_)
      max_generations =
          std::min<BigInteger>(max_generations, *stop_every_ - steps_done() % *stop_every_);
    const Advance done = engine_->advance(max_generations);
    HALOSTEP_ASSERT(done.generations <= max_generations);
    double generation = result_.generation.approximate();
    for (const double population : done.populations)
      thinner_.append(result_.history, Census{++generation, population});
    result_.generation = result_.generation + done.generations;
    if (done.generations > 0) enter_generation();
    result_.seconds += comm_.max(clock.seconds());
  }

  State pause() {
    const ProfileRange range("automaton: save state");
    State state;
    serialize_records(StateArchive::saving(state));
    engine_->save(StateArchive::saving(state));
    return state;
  }

  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] std::optional<Region> bounds() const { return engine_->bounds(); }
  [[nodiscard]] std::optional<Region> sample() const { return engine_->sample(); }

  [[nodiscard]] Window window(const Region& region) const {
    Window window = engine_->window(region.first, validate_window(region, shape_, edges_));
    window.states = [owned = window.owned, read = window.states](const Box& box,
                                                                 std::span<std::uint8_t> to) {
      if (box.empty()) return;
      require_readable_box(box, owned, 1, to.size());
      read(box, to);
    };
    return window;
  }

 private:
  [[nodiscard]] std::int64_t steps_done() const { return (result_.generation - first_).clamped(); }

  /// Applies the stimuli of the generation that has just been reached, and records its population.
  void enter_generation() {
    if (const auto cells = stimuli_.take(result_.generation); !cells.empty()) {
      const ProfileRange range("automaton: stimuli");
      engine_->stimulate(cells);
    }
    update_result();
    thinner_.append(result_.history,
                    Census{result_.generation.approximate(), result_.population.approximate()});
  }

  void update_result() {
    engine_->report(result_);
    result_.finished = result_.generation >= last_;
  }

  void serialize_records(const StateArchive& archive) {
    serialize_decimal(archive, "generation", result_.generation);
    archive.serialize("seconds", result_.seconds);
    const StateArchive history = archive.under("history");
    history.serialize("generation", result_.history, &Census::generation);
    history.serialize("population", result_.history, &Census::population);
    thinner_.serialize(history);
  }

  Communicator comm_;
  Index3 shape_;
  Edges edges_;
  BigInteger first_;
  BigInteger last_;
  std::optional<std::int64_t> stop_every_;
  StimulusSchedule stimuli_;
  std::unique_ptr<Engine> engine_;
  HistoryThinner thinner_;
  Result result_;
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options, const State& from) {
  const ProfileRange range("automaton: set-up");
  const Communicator comm(communicator);
  comm.collective_try([&] { validate(problem, options); });
  run_ = std::make_unique<Run>(comm, device, problem, options, from);
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
State Solver::pause() { return run_->pause(); }
const Result& Solver::result() const { return run_->result(); }
std::optional<Region> Solver::bounds() const { return run_->bounds(); }
std::optional<Region> Solver::sample() const { return run_->sample(); }
Window Solver::window(const Region& region) const { return run_->window(region); }

Box input_box(MPI_Comm communicator, const Problem& problem, const Options& options) {
  const Communicator comm(communicator);
  return comm.collective_try([&] {
    validate(problem, options);
    if (options.method == Method::grid)
      return cells_of_rank(problem, options, comm.rank(), comm.size());
    return comm.is_root() ? Box{{}, problem.shape} : Box{};
  });
}

}  // namespace halostep::automaton
