#pragma once
// The colonies' part of a checkpoint. Each list that a colony saves becomes an array, with one row
// for each colony of all ranks.

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/solvers/tsp/detail/colonies.hpp>

namespace halostep::tsp {

void save_colonies(const Communicator& comm, const Plan& plan, Colonies& colonies, State& to);

/// Whether the saved colonies used Crossover::edge_assembly.
bool was_breeding(const State& saved);

/// Each colony continues from the saved colony with its number, modulo the number of saved
/// colonies. If the method or the number of candidates has changed, it takes only that colony's
/// best tour. If the number of ranks or colonies has changed, the first colony gets `best` if that
/// is shorter than its own, so that the best tour is never lost.
void restore_colonies(const Communicator& comm, const ColonySetup& setup, Colonies& colonies,
                      const Tour& best);

}  // namespace halostep::tsp
