#pragma once
// One generation of edge assembly crossover, on the device. Each colony's tour A is paired with
// another tour B, and gets a child for each of their AB-cycles (edge_assembly.hpp).
//
// Taking every child that is shorter would soon make all tours alike. As in Nagata and Kobayashi
// (2013), the variety of the tours is measured by the entropy of their edges,
//
//   S = -sum_e f_e ln f_e,
//
// where f_e is the number of tours with edge e. Here a child is proposed to the host if it lowers
// the free energy, as in the thermodynamical genetic algorithm (Mori et al. 1995):
//
//   gain + T d (change of S) > 0,   and   gain > -T d.
//
// T is the temperature, and d the local spacing of the nodes. Unlike the choice of one best child,
// this rule lets a generation change a tour in many places, so the number of generations does not
// grow with the number of nodes.

#include <halostep/solvers/tsp/detail/local_search/proposed_moves.hpp>
#include <halostep/solvers/tsp/detail/local_search/tour_store.hpp>

namespace halostep::tsp {

/// The other parent of a colony's children.
struct Mate {
  int row;             ///< in the TourStore
  std::uint32_t salt;  ///< for AbCycle
};

/// The arguments of a generation's kernel.
struct Generation {
  /// The warps that a multiprocessor is to hold. It limits the registers of a thread to 80.
  static constexpr int resident_warps = 24;
  /// A job makes the children whose cycles start at this many nodes. That is two or three.
  static constexpr int nodes_per_job = 256;
  /// The unit of `entropy_steps`. Integers add up alike on every device.
  static constexpr float entropy_unit = 0x1p-16F;

  Costs costs;
  Candidates candidates;  ///< for joining subtours
  TourStore::View store;
  const float* spacings;  ///< d for each node
  /// For each f up to twice the store's rows, (f + 1) ln(f + 1) - f ln f.
  const int* entropy_steps;
  int colonies;
  int jobs;  ///< per colony
  float temperature;
  int block_percentage;  ///< of the children, which may get further cycles

  // In memory that both the host and the device reach:
  const Mate* mates;
  ProposedMoves* proposals;  ///< for each job of each colony in turn
};

/// On a GPU the work is queued.
void run_generation(const Device& device, const Generation& generation);

}  // namespace halostep::tsp
