#pragma once
// Models whose means are known. `length` is the work of one replication.

#include <halostep/solvers/replicate/model.hpp>

namespace halostep::replicate {

struct KnownModel {
  Model model;
  double mean;
};

/// Four times the share of `length` random points of a square that lie in its circle.
KnownModel pi_model(int length);
/// The squared distance of a walker after `length` moves, each to one of the 32 squares that lie
/// four away on a board. Each move is a branch of its own, as in a model of 32 kinds of event.
KnownModel walk_model(int length);
/// The mean wait before service of `length` customers of an M/M/1 queue that starts in equilibrium.
/// The arrival rate must be below the service rate.
KnownModel queue_model(int length, double arrival_rate, double service_rate);

}  // namespace halostep::replicate
