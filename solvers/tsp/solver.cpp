#include <halostep/solvers/tsp/solver.hpp>

#include <fmt/core.h>

#include <halostep/comm/detail/memory_check.hpp>
#include <halostep/core/detail/gpu.hpp>
#include <halostep/core/detail/stopwatch.hpp>
#include <halostep/solvers/tsp/detail/archipelago.hpp>
#include <halostep/solvers/tsp/detail/exhaustive.hpp>
#include <halostep/solvers/tsp/detail/greedy.hpp>
#include <halostep/solvers/tsp/detail/history.hpp>
#include <halostep/solvers/tsp/detail/lengths.hpp>
#include <halostep/solvers/tsp/detail/neighbours.hpp>
#include <halostep/solvers/tsp/detail/validation.hpp>

namespace halostep::tsp {

namespace {

Plan::Machine least_machine(const Communicator& ranks, const Device& device) {
  return {std::ranges::min(ranks.gather(device.is_gpu() ? gpu::multiprocessors() : 0)),
          std::ranges::min(ranks.gather(device.threads()))};
}

}  // namespace

class Solver::Run {
 public:
  Run(MPI_Comm communicator, const Device& device, Problem given, const Options& options)
      : problem(std::move(given)),
        ranks_(communicator),
        options_(options),
        graph_(ranks_.agree([&] {
          validate(options);
          validate(problem);
          return Graph(problem, device.threads());
        })),
        plan_(ranks_.agree([&, machine = least_machine(ranks_, device)] {
          return Plan::choose(options, machine, graph_.costs());
        })),
        history_(plan_.colonies) {
    result.chosen = plan_.fill_in(options);
    const Costs costs = graph_.costs();
    const Tour initial =
        problem.initial_tour.empty() ? Tour{} : graph_.tour_along(problem.initial_tour);
    if (options.iterations == 0) {
      finish(Ending::iterations,
             initial.nodes.empty() ? greedy_tour(costs, {}, device.threads()) : initial);
    } else if (graph_.size() <= most_exhaustive_nodes) {
      finish(Ending::exhausted, shortest_tour(costs));
    } else {
      require_memory(
          ranks_, device, plan_.bytes(device, costs),
          fmt::format("a search with {} colonies of {} ants", plan_.colonies, plan_.ants));
      const Habitat habitat{
          device, graph_, plan_, initial, ranks_.rank() * plan_.colonies, options.is_interrupted};
      colonies_ = ranks_.agree([&] {
        return plan_.method == Method::mmas ? ant_system(habitat) : iterated_searches(habitat);
      });
      archipelago_ = std::make_unique<Archipelago>(ranks_, costs, plan_, options, *colonies_,
                                                   device.threads());
      set_up_seconds_ = clock_.seconds();
    }
  }

  void advance() {
    if (result.finished) return;
    if (result.iterations == 0 || own_ending() == Ending::none) iterate();
    const Ending ending = archipelago_->confer(result.fraction_done, own_ending());
    if (ending != Ending::none) finish(ending, archipelago_->harvest());
  }

  Problem problem;
  Result result;

 private:
  void iterate() {
    const std::int64_t left = plan_.iterations ? *plan_.iterations - result.iterations : INT64_MAX;
    result.iterations += colonies_->iterate(left, result.fraction_done);
    result.seconds = clock_.seconds();
    result.tours_built = colonies_->tours_built();
    result.fraction_done = fraction_done();
    for (int colony = 0; colony < plan_.colonies; ++colony) {
      const double length = graph_.length_of(colonies_->best_cost(colony));
      history_.note(colony, {ranks_.rank() * plan_.colonies + colony, result.iterations,
                             result.seconds, length});
      result.length = colony == 0 ? length : std::min(result.length, length);
    }
  }

  [[nodiscard]] double fraction_done() const {
    double fraction = 0;
    if (plan_.iterations)
      fraction = static_cast<double>(result.iterations) / static_cast<double>(*plan_.iterations);
    if (options_.seconds) {
      // In whole percents, so that a time limit that is far off changes nothing.
      const double spent =
          (result.seconds - set_up_seconds_) / std::max(*options_.seconds - set_up_seconds_, 1e-9);
      fraction = std::max(fraction, std::floor(100 * spent) / 100);
    }
    return std::min(fraction, 1.0);
  }

  [[nodiscard]] Ending own_ending() const {
    if (options_.target && result.length <= *options_.target) return Ending::target;
    if (plan_.iterations && result.iterations >= *plan_.iterations) return Ending::iterations;
    if (options_.seconds && result.seconds >= *options_.seconds) return Ending::time;
    return options_.is_interrupted() ? Ending::interrupted : Ending::none;
  }

  void finish(Ending ending, const Tour& best) {
    ranks_.agree([&] {
      result.tour = graph_.cities_along(best);
      result.length = checked_length(problem, result.tour);
    });
    keep_initial_tour_if_as_short();
    result.finished = true;
    result.ending = ending;
    result.fraction_done = 1;
    result.history = history_.of_all(ranks_);
    result.iterations = ranks_.max(result.iterations);
    const std::vector<std::int64_t> built = ranks_.gather(result.tours_built);
    result.tours_built = std::reduce(built.begin(), built.end());
    result.seconds = ranks_.max(clock_.seconds());
  }

  void keep_initial_tour_if_as_short() {
    std::vector<int> given = problem.initial_tour;
    if (given.empty() ||
        (options_.iterations != 0 && checked_length(problem, given) > result.length))
      return;
    if (problem.start) std::ranges::rotate(given, std::ranges::find(given, *problem.start));
    result.length = checked_length(problem, given);
    result.tour = std::move(given);
  }

  Stopwatch clock_;
  Communicator ranks_;
  Options options_;
  Graph graph_;
  Plan plan_;
  History history_;
  std::unique_ptr<Colonies> colonies_;
  std::unique_ptr<Archipelago> archipelago_;
  double set_up_seconds_ = 0;
};

Solver::Solver(MPI_Comm communicator, const Device& device, Problem problem, const Options& options)
    : run_(std::make_unique<Run>(communicator, device, std::move(problem), options)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
const Result& Solver::result() const { return run_->result; }
const Problem& Solver::problem() const { return run_->problem; }

}  // namespace halostep::tsp
