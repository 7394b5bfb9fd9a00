#pragma once

#include <deque>

#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/solvers/option/detail/results/sensitivities.hpp>
#include <halostep/solvers/option/detail/stepping/valuation.hpp>

namespace halostep::option {

/// The valuations that a contract needs, one after another, and the result that follows from them.
/// There is one on each level, and for the Greeks one more on each level for each bump.
class Pricing {
 public:
  /// Without `comm` it makes no MPI call, and keeps no grid. With it, it is collective.
  Pricing(const Communicator* comm, const Device& device, const Problem& problem,
          const Options& options);
  Pricing(const Pricing&) = delete;
  Pricing& operator=(const Pricing&) = delete;
  ~Pricing() = default;

  void advance();
  [[nodiscard]] const Result& result() const { return result_; }

  [[nodiscard]] const Setup& setup() const { return setup_; }
  /// The lattice of Result::grid, and the nodes of it that this rank gives out.
  [[nodiscard]] const Lattice& lattice() const { return grid_stages_.front().lattice; }
  [[nodiscard]] Box owned() const;
  /// Today's values on that lattice. Throws an Error unless the run has finished.
  [[nodiscard]] const ValueGrid& grid() const;

 private:
  struct Task {
    std::span<const Stage> stages;
    std::optional<int> level{};  ///< none if it is only for the grid
    std::optional<Bump> bump{};
  };

  void plan(const Options& options);
  void plan_grid(double refinement);
  void require_room() const;
  void finish_task(const Valuation& valuation);
  void conclude();

  Stopwatch clock_;
  std::optional<Communicator> comm_;
  Setup setup_;
  bool has_greeks_;
  double largest_payoff_;
  std::deque<std::vector<Stage>> plans_;  ///< of each level, and then any for the grid alone
  std::deque<Task> tasks_;                ///< the last leaves the grid
  std::span<const Stage> grid_stages_;    ///< those of that last one
  std::optional<Valuation> valuation_;
  std::vector<LevelValues> levels_;
  ExerciseBoundary boundary_;
  double work_ = 0;  ///< nodes times steps
  double work_done_ = 0;
  Result result_;
};

}  // namespace halostep::option
