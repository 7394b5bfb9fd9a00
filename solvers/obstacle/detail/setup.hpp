#pragma once
// The parts that a run is built from. These functions are collective, and so are their errors.

#include <halostep/solvers/obstacle/detail/data/data_loader.hpp>
#include <halostep/solvers/obstacle/detail/iteration/iteration.hpp>
#include <halostep/solvers/obstacle/detail/singular/null_space.hpp>

namespace halostep::obstacle {

/// Checks the problem and the options, and settles what the options leave open, but for the
/// relaxation.
IterationSettings checked_settings(const Communicator& comm, const Problem& problem,
                                   const Options& options);

Decomposition split_grid(const Communicator& comm, const Problem& problem, const Options& options);

/// Splits the grid, and checks that all the solver's arrays will fit before it allocates any.
FineGrid make_fine_grid(const Communicator& comm, const Device& device, const Problem& problem,
                        const Options& options, Method method);

/// Null unless the problem is singular. Requires its data to have been loaded.
std::unique_ptr<NullSpace> find_null_space(const Problem& problem, DataLoader& loader);

/// Settles the relaxation.
IterationSettings with_relaxation(IterationSettings settings, const Problem& problem,
                                  const Options& options, const FineGrid& fine_grid,
                                  bool is_singular);

std::unique_ptr<Iteration> make_iteration(const Problem& problem, FineGrid& fine_grid,
                                          const IterationSettings& settings,
                                          const Options& options);

}  // namespace halostep::obstacle
