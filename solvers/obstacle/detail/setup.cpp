#include <halostep/solvers/obstacle/detail/setup.hpp>

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/multigrid.hpp>
#include <halostep/solvers/obstacle/detail/data/problem_data.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/hierarchy.hpp>
#include <halostep/solvers/obstacle/detail/singular/closed_box.hpp>
#include <halostep/solvers/obstacle/detail/singular/closed_regions.hpp>
#include <halostep/solvers/obstacle/detail/validation.hpp>

namespace halostep::obstacle {
namespace {

Halo halo_for(const Problem& problem, Method method) {
  Halo halo = pass_halo;
  for (int axis = 0; axis < 3; ++axis)
    halo.periodic[axis] = problem.periodic[axis] && problem.grid.shape[axis] > 1;
  // Geometric transfers read the corners, and so does the result's copy of a periodic axis's first
  // node.
  const bool is_geometric = method == Method::multigrid && !has_varying_operator(problem);
  if (is_geometric || halo.periodic != std::array<bool, 3>{}) halo.reach = Halo::Reach::corners;
  return halo;
}

/// All that a run takes of a rank's device.
double bytes_needed(const Problem& problem, const HaloSetup& setup, Method method) {
  constexpr int petsc_bytes = 640;  // its measured memory per node, matrices included
  const auto nodes = static_cast<double>(DistributedArray<double>::bytes(
                         Block(setup.blocks, setup.comm.rank(), setup.halo))) /
                     8;
  double bytes = 8 * (2 + ProblemData::array_count(problem)) * nodes +
                 static_cast<double>(setup.buffer_bytes());
  if (method == Method::petsc && !setup.device.is_gpu()) bytes += petsc_bytes * nodes;
  if (!has_varying_operator(problem))
    return bytes + (method == Method::multigrid ? multigrid::Hierarchy::bytes(problem, setup) : 0);
  require(
      nodes <= max_stored_nodes,
      "a {} grid with varying coefficients gives a rank {:.3g} nodes, but it can hold only {:.3g}; "
      "use more ranks",
      shape_text(problem.grid.shape), nodes, static_cast<double>(max_stored_nodes));
  // The samples of the data are freed before multigrid starts, unless they are counted above.
  const int samples =
      Discretisation::keeps_arrays(problem) ? 0 : 8 * (Discretisation::array_count(problem) - 1);
  const int levels =
      method == Method::multigrid ? aggregation::Multigrid::bytes_per_node(problem.grid.shape) : 0;
  return bytes + (VaryingOperator::bytes_per_node(problem) + std::max(samples, levels)) * nodes;
}

}  // namespace

IterationSettings checked_settings(const Communicator& comm, const Problem& problem,
                                   const Options& options) {
  return comm.collective_try([&] {
    validate(problem);
    return resolve_options(options);
  });
}

Decomposition split_grid(const Communicator& comm, const Problem& problem, const Options& options) {
  return comm.collective_try([&] {
    return Decomposition::balanced(distinct_nodes(problem), unknowns_of(problem), comm.size(),
                                   options.process_grid);
  });
}

FineGrid make_fine_grid(const Communicator& comm, const Device& device, const Problem& problem,
                        const Options& options, Method method) {
  const ProfileRange range("obstacle: set-up");
  const Grid& grid = problem.grid;
  const Decomposition blocks = split_grid(comm, problem, options);
  const HaloSetup setup{
      comm, device, blocks, halo_for(problem, method), sizeof(double), options.halo_route};
  require_memory(comm, device,
                 comm.collective_try([&] { return bytes_needed(problem, setup, method); }),
                 "a " + shape_text(grid.shape) + " grid");
  return comm.collective_try([&] { return FineGrid(setup, problem); });
}

std::unique_ptr<NullSpace> find_null_space(const Problem& problem, DataLoader& loader) {
  if (problem.steps) return nullptr;
  if (has_varying_operator(problem)) return ClosedRegions::find(loader);
  return is_singular(problem) ? std::make_unique<ClosedBox>(problem) : nullptr;
}

IterationSettings with_relaxation(IterationSettings settings, const Problem& problem,
                                  const Options& options, const FineGrid& fine_grid,
                                  bool is_singular) {
  settings.relaxation = fine_grid.comm().collective_try([&] {
    return resolve_relaxation(problem, options, settings.method, fine_grid.linear_operator(),
                              is_singular);
  });
  return settings;
}

std::unique_ptr<Iteration> make_iteration(const Problem& problem, FineGrid& fine_grid,
                                          const IterationSettings& settings,
                                          const Options& options) {
  if (settings.method == Method::petsc)
    return petsc_iteration(problem, fine_grid, settings, options.petsc_options);
  if (settings.method == Method::multigrid)
    return multigrid_iteration(problem, fine_grid, settings);
  return options.exchange != Exchange::asynchronous ? synchronous_iteration(fine_grid, settings)
                                                    : asynchronous_iteration(fine_grid, settings);
}

}  // namespace halostep::obstacle
