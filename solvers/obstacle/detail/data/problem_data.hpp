#pragma once

#include <memory>
#include <optional>

#include <halostep/core/detail/grid/sample.hpp>
#include <halostep/core/detail/math/blas.hpp>
#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/obstacle/detail/domain/discretisation.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

/// Puts a user's data on the fine grid, step by step. What does not change with time is
/// sampled once, and what is the same at every node takes no array. Calls are collective.
class ProblemData {
 public:
  /// How many arrays of the block's size it keeps for this problem.
  static int array_count(const Problem& problem);

  /// Checks the data of the first step, and leaves the fine grid as it is at the start time. A
  /// steady problem's system is set from here on.
  ProblemData(const Problem& problem, FineGrid& fine_grid);

  /// The time at the end of a step, counted from 1.
  [[nodiscard]] double time_after(std::int64_t step) const;
  /// Sets the fine grid's system to that of a step. Its iterate must be the solution of the step
  /// before.
  void load_step(std::int64_t step);
  [[nodiscard]] const Obstacles& obstacles() const { return obstacle_values_; }
  /// The largest difference between the iterate and the solution of the step before the one that
  /// is loaded. It overwrites the unknowns of the fine grid's next array.
  double change_in_step();

  /// Saves or restores the iterate, and what it needs of the steps before. Restoring loads the data
  /// of `step` and sets the fine grid's system, as it must if that step `is_open` to iterations.
  void serialize(const StateArchive& archive, std::int64_t step, bool is_open);

  [[nodiscard]] DataLoader& loader() { return loader_; }

  /// Of the iterate, in the step that is loaded. It overwrites the unknowns of the next array.
  PartialIntegrals integrate();
  /// Queues the work that fills an array on the device with the multiplier. It is not collective.
  void write_multiplier(const Box& box, View<double> to) const;
  [[nodiscard]] bool has_outside() const {
    return discretisation_ && discretisation_->has_outside();
  }

  /// The error of the iterate, if there is an exact solution. It overwrites the fine grid's next
  /// array, boundary and all, so it is for the end of a run.
  std::optional<ErrorNorms> error(double time);

 private:
  using Array = DistributedArray<double>;

  void load_initial(const Sampler& initial);
  void load_rhs(double time, View<double> rhs);
  ArrayOrConstant source_of_step();
  ArrayOrConstant load(const Sampler& sampler, double time, const std::optional<Array>& array);
  void serialize_array(const StateArchive& archive, const std::string& name, const Array& array);
  void load_boundary(double time);
  void load_changing_data(double time);
  void check_obstacle_and_boundary(double time) const;
  [[nodiscard]] double boundary_slack(double time) const;
  void check_source(const ArrayOrConstant& values, double time) const;
  void load_exact(double time);
  Blas& blas();

  FineGrid* fine_grid_;
  Grid grid_;
  double start_time_;
  std::optional<TimeSteps> steps_;
  DataLoader loader_;
  std::optional<Discretisation> discretisation_;  ///< only if the coefficients vary
  Sampler obstacle_;
  Sampler upper_;
  Sampler source_;
  Sampler boundary_;
  std::optional<Formula> boundary_formula_;
  std::optional<Sampler> exact_;
  std::optional<Array> obstacle_array_;
  std::optional<Array> upper_array_;
  std::optional<Array> source_array_;
  std::optional<Array> older_array_;  ///< u before the last step
  std::optional<Array> rhs_array_;    ///< g: the source, and the terms of the earlier steps
  Obstacles obstacle_values_;
  ArrayOrConstant source_values_;
  std::int64_t loaded_step_ = 0;
  bool lacks_rhs_ = false;  ///< true if a state of format 1 has ended with the step
  std::unique_ptr<Blas> blas_;
};

}  // namespace halostep::obstacle
