#pragma once

#include <optional>
#include <span>
#include <vector>

#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::tsp {

/// Whether every distance between the cities is an integer, so that tour lengths below 2^53 are
/// exact. This holds for TSPLIB's metrics, and for a matrix whose entries off the diagonal are all
/// integers or infinite. Not collective.
bool has_integer_distances(const Cities& cities);

/// The very large number from which a matrix's distances seem to mark missing roads: the least of
/// its up to three longest finite ones that is at least ten times all below it. Not collective.
std::optional<double> stand_in_for_no_road(const Cities& cities);

/// The distance from each city of a tour to the next, in the problem's unit. The last is the
/// distance back to the first city, or zero for an open path. Not collective.
///
/// Nothing is checked: `problem` must be one that a Solver accepts, and `tour` must hold at least
/// one city, and only indices of the problem's cities. Result::tour of a finished search does.
std::vector<double> leg_lengths(const Problem& problem, std::span<const int> tour);

}  // namespace halostep::tsp
