#include <halostep/solvers/tsp/solver.hpp>

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/detail/bound/lower_bound.hpp>
#include <halostep/solvers/tsp/detail/graph/exhaustive.hpp>
#include <halostep/solvers/tsp/detail/graph/greedy.hpp>
#include <halostep/solvers/tsp/detail/graph/lengths.hpp>
#include <halostep/solvers/tsp/detail/graph/neighbours.hpp>
#include <halostep/solvers/tsp/detail/islands/colony_state.hpp>
#include <halostep/solvers/tsp/detail/islands/history.hpp>
#include <halostep/solvers/tsp/detail/islands/island_model.hpp>
#include <halostep/solvers/tsp/detail/validation.hpp>
#include <halostep/solvers/tsp/validation.hpp>

namespace halostep::tsp {

namespace {

/// All ranks need the same plan, so it is made for the weakest of their devices. Collective.
Plan::Machine weakest_machine(const Communicator& comm, const Device& device) {
  return {comm.min(device.is_gpu() ? gpu::multiprocessors() : 0), comm.min(device.threads())};
}

/// A search that was saved without edge assembly has too few colonies for it, so by default it goes
/// on as it was.
Options for_resuming(Options options, const State& from) {
  if (!from.arrays.empty() && !options.crossover && !was_breeding(from))
    options.crossover = Crossover::partition;
  return options;
}

}  // namespace

/// The search on one rank. The Graph states the problem, the Plan settles the options, the Colonies
/// search, the IslandModel connects them to the other ranks, and the LowerBound judges their tours.
class Solver::Run {
 public:
  Run(MPI_Comm communicator, const Device& device, Problem given, const Options& options,
      const State& from)
      : problem(std::move(given)),
        comm_(communicator),
        options_(options),
        graph_(comm_.collective_try([&] {
          const ProfileRange range("tsp: build graph");
          validate(options);
          validate(problem);
          return Graph(problem, device.threads());
        })),
        plan_(comm_.collective_try([&, machine = weakest_machine(comm_, device)] {
          return Plan::choose(for_resuming(options, from), machine, graph_.costs());
        })),
        history_(plan_.colonies) {
    result.chosen = plan_.fill_in(options);
    const Costs costs = graph_.costs();
    const Tour initial =
        problem.initial_tour.empty() ? Tour{} : graph_.tour_along(problem.initial_tour);
    const bool resumes = !from.arrays.empty();
    const bool only_measures = options.iterations == 0 && !resumes;
    const auto unsearched = [&] {
      return initial.nodes.empty() ? greedy_tour(costs, {}, device.threads()) : initial;
    };
    if (graph_.size() <= max_exhaustive_nodes) {
      const Tour shortest = shortest_tour(costs);
      result.lower_bound = graph_.lower_length(shortest.cost);
      finish(only_measures ? Ending::iterations : Ending::exhausted,
             only_measures ? unsearched() : shortest);
    } else if (only_measures) {
      // The greedy tour is that of the unpenalised costs.
      const Tour tour = unsearched();
      create_bound(device, nullptr);
      comm_.collective_try([&] {
        if (!options.is_interrupted()) bound_->advance(1);
      });
      finish(Ending::iterations, tour);
    } else {
      if (resumes) serialize_result(StateArchive::restoring(from));
      create_colonies({device, graph_, plan_, initial, comm_.rank() * plan_.colonies,
                       comm_.size() > 1, resumes ? &from : nullptr, result.iterations});
    }
  }

  void advance() {
    if (result.finished && result.ending != Ending::interrupted) return;
    if (std::exchange(result.finished, false)) update_result();
    result.ending = Ending::none;
    // A rank that has reached a limit only votes. Its first iteration is always taken, because ants
    // have no tour before it.
    if (iterations_ == 0 || own_ending() == Ending::none) iterate();
    const Ending ending =
        islands_->poll(result.fraction_done, own_ending(), options_.is_interrupted());
    if (ending != Ending::none) finish(ending, islands_->final_tour());
  }

  State pause() {
    require(result.finished, "a search can be paused only once it has been interrupted");
    const ProfileRange range("tsp: save state");
    State state;
    if (!colonies_) return state;
    const StateArchive archive = StateArchive::saving(state);
    serialize_result(archive);
    islands_->serialize(archive, 1);
    if (std::vector<Cost> penalties = graph_.penalties(); !penalties.empty())
      archive.serialize("penalties", penalties);
    // Ranks may be at different stages of the bound, and all must give the same records.
    for (const State own = bound_->saved(); const auto& [name, values] : own.records)
      state.records[name] = comm_.broadcast(values, 0);
    comm_.collective_try([&] { save_colonies(comm_, plan_, *colonies_, state); });
    return state;
  }

  Problem problem;
  Result result;

 private:
  /// Collective.
  void create_bound(const Device& device, const State* saved) {
    comm_.collective_try([&] {
      bound_ = std::make_unique<LowerBound>(device, graph_, plan_, options_.is_interrupted, saved);
    });
  }

  /// Sets up the search, or resumes it. Collective.
  void create_colonies(const ColonySetup& setup) {
    const ProfileRange range("tsp: set up colonies");
    const Costs costs = graph_.costs();
    require_memory(comm_, setup.device, plan_.bytes(setup.device, costs, setup.has_other_ranks),
                   fmt::format("a search with {} colonies of {} ants", plan_.colonies, plan_.ants));
    create_bound(setup.device, setup.saved);
    comm_.collective_try([&] {
      colonies_ = plan_.method == Method::mmas ? make_ant_system(setup)
                                               : make_iterated_local_search(setup, *bound_);
      if (setup.saved != nullptr)
        restore_colonies(comm_, setup, *colonies_, graph_.tour_along(result.tour));
    });
    islands_ = std::make_unique<IslandModel>(comm_, costs, plan_, options_, *colonies_,
                                             setup.device.threads());
    set_up_seconds_ += clock_.seconds();
    if (setup.saved == nullptr) return;
    iterations_ = result.iterations;
    earlier_seconds_ = result.seconds;
    earlier_tours_ = (comm_.is_root() ? result.tours_built : 0) - colonies_->tours_built();
    update_result();
    islands_->serialize(StateArchive::restoring(*setup.saved), result.fraction_done);
  }

  void serialize_result(const StateArchive& archive) {
    archive.serialize("tour", result.tour);
    archive.serialize("iterations", result.iterations);
    archive.serialize("tours_built", result.tours_built);
    archive.serialize("seconds", result.seconds);
    archive.serialize("set_up_seconds", set_up_seconds_);
    history_.serialize(comm_, archive.under("history"), result.history);
  }

  void iterate() {
    const std::int64_t left = plan_.iterations ? *plan_.iterations - iterations_ : INT64_MAX;
    bound_->advance(result.fraction_done);
    iterations_ += colonies_->iterate(left, result.fraction_done);
    update_result();
  }

  /// Sets the result to the progress of this rank alone, and extends the history.
  void update_result() {
    result.iterations = iterations_;
    result.seconds = earlier_seconds_ + clock_.seconds();
    result.tours_built = earlier_tours_ + colonies_->tours_built();
    result.fraction_done = fraction_done();
    best_cost_ = colonies_->best_cost(0);
    for (int colony = 0; colony < plan_.colonies; ++colony) {
      const Cost cost = colonies_->best_cost(colony);
      history_.add(colony, {comm_.rank() * plan_.colonies + colony, result.iterations,
                            result.seconds, graph_.length_of(cost)});
      best_cost_ = std::min(best_cost_, cost);
    }
    result.length = graph_.length_of(best_cost_);
    result.lower_bound = graph_.lower_length(bound_->cost());
  }

  /// The progress towards the nearer limit. It drives the annealing and the migrations.
  [[nodiscard]] double fraction_done() const {
    double fraction = 0;
    if (plan_.iterations)
      fraction = static_cast<double>(result.iterations) / static_cast<double>(*plan_.iterations);
    if (options_.seconds) {
      // Time counts in whole percent, so that a distant time limit does not disturb a search that
      // is limited by its iterations.
      const double spent =
          (result.seconds - set_up_seconds_) / std::max(*options_.seconds - set_up_seconds_, 1e-9);
      fraction = std::max(fraction, std::floor(100 * spent) / 100);
    }
    return std::min(fraction, 1.0);
  }

  /// The limit that this rank has reached, if any.
  [[nodiscard]] Ending own_ending() const {
    if (options_.target && result.length <= *options_.target) return Ending::target;
    if (graph_.meets(best_cost_, bound_->cost())) return Ending::optimal;
    if (plan_.iterations && result.iterations >= *plan_.iterations) return Ending::iterations;
    return options_.seconds && result.seconds >= *options_.seconds ? Ending::time : Ending::none;
  }

  /// Checks the tour against the problem itself, and gathers the result of all ranks. Collective.
  void finish(Ending ending, const Tour& best) {
    const ProfileRange range("tsp: gather result");
    comm_.collective_try([&] {
      result.tour = graph_.cities_along(best);
      result.length = checked_length(problem, result.tour);
      if (bound_) bound_->wait();
    });
    if (bound_) {
      const Cost bound = comm_.max(bound_->cost());
      result.lower_bound = graph_.lower_length(bound);
      result.bound_seconds = comm_.max(bound_->seconds());
      // The last stage, or the last merge, may have closed the gap.
      const bool ran_out = ending == Ending::iterations || ending == Ending::time;
      if (ran_out && colonies_ && graph_.meets(best.cost, bound)) ending = Ending::optimal;
    }
    keep_initial_tour_if_as_short();
    result.finished = true;
    result.ending = ending;
    result.fraction_done = 1;
    result.history = history_.all_gather(comm_);
    result.iterations = comm_.max(result.iterations);
    result.tours_built = comm_.sum(result.tours_built);
    result.seconds = comm_.max(earlier_seconds_ + clock_.seconds());
  }

  /// The graph groups coincident cities and rounds the costs, so its best tour could be slightly
  /// longer than the user's. With no iterations, the user's tour is returned in any case.
  void keep_initial_tour_if_as_short() {
    std::vector<int> given = problem.initial_tour;
    if (given.empty() ||
        ((options_.iterations != 0 || colonies_) && checked_length(problem, given) > result.length))
      return;
    if (problem.start) std::ranges::rotate(given, std::ranges::find(given, *problem.start));
    result.length = checked_length(problem, given);
    result.tour = std::move(given);
  }

  Stopwatch clock_;
  Communicator comm_;
  Options options_;
  Graph graph_;
  Plan plan_;
  History history_;
  std::unique_ptr<LowerBound> bound_;
  std::unique_ptr<Colonies> colonies_;
  std::unique_ptr<IslandModel> islands_;
  Cost best_cost_ = 0;  ///< of this rank's colonies
  std::int64_t iterations_ = 0;
  std::int64_t earlier_tours_ =
      0;  ///< the tours of earlier attempts that the colonies do not count
  double earlier_seconds_ = 0;
  double set_up_seconds_ = 0;
};

Solver::Solver(MPI_Comm communicator, const Device& device, Problem problem, const Options& options,
               const State& from)
    : run_(std::make_unique<Run>(communicator, device, std::move(problem), options, from)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
State Solver::pause() { return run_->pause(); }
const Result& Solver::result() const { return run_->result; }
const Problem& Solver::problem() const { return run_->problem; }

}  // namespace halostep::tsp
