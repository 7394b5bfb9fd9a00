#pragma once
// The parts of a Plan that have rules of their own.

#include <halostep/solvers/tsp/detail/plan/time_model.hpp>

namespace halostep::tsp {

/// The stages of the bound that fit into its part of the time.
Plan::Bound plan_bound(const TimeModel& model, const Costs& graph, bool is_timed);

Crossover default_crossover(const Options& options, const TimeModel& model, const Costs& graph);
/// Sets the colonies, their searches and the schedule for Crossover::edge_assembly.
void plan_breeding(Plan& plan, const Options& options, const TimeModel& model, const Costs& graph);

}  // namespace halostep::tsp
