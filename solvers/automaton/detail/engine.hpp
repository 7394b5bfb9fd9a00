#pragma once

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/automaton/solver.hpp>

namespace halostep::automaton {

/// What one call of Engine::advance did.
struct Advance {
  BigInteger generations;
  /// The population of each generation before the last, if the method computes those.
  std::vector<double> populations{};
};

/// One method of holding and advancing the cells. The solver adds the stimuli, the history and the
/// count of generations. All calls except `window` are collective.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Does a bounded amount of work, which gains from 0 to `max_generations` generations.
  /// Requires max_generations >= 1.
  virtual Advance advance(const BigInteger& max_generations) = 0;
  /// Sets these cells to state 1.
  virtual void stimulate(std::span<const Index3> cells) = 0;
  /// Sets the result's population, and the figures that only this method has.
  virtual void report(Result& result) const = 0;
  /// See Solver::bounds and Solver::sample.
  [[nodiscard]] virtual std::optional<Region> bounds() const = 0;
  [[nodiscard]] virtual std::optional<Region> sample() const { return bounds(); }
  /// The region of this shape that starts at `first`. The caller has validated it.
  [[nodiscard]] virtual Window window(const std::array<BigInteger, 3>& first,
                                      Index3 shape) const = 0;
  virtual void save(const StateArchive& archive) = 0;
};

/// The cells that a rank of the grid engine owns.
Box cells_of_rank(const Problem& problem, const Options& options, int rank, int rank_count);

// Both are collective, and start from the problem's initial states if `from` is empty.
std::unique_ptr<Engine> make_grid_engine(const Communicator& comm, const Device& device,
                                         const Problem& problem, const Options& options,
                                         const State& from);
std::unique_ptr<Engine> make_hashlife_engine(const Communicator& comm, const Problem& problem,
                                             const Options& options, const State& from);

}  // namespace halostep::automaton
