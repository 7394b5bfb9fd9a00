#pragma once
// What the command says about missing roads. The cities' names are on the first rank only.

#include <halostep/io/tours/city_file.hpp>
#include <halostep/solvers/tsp/solver.hpp>

namespace halostep::tsp {

/// A city for a message: its name in quotes, or else its TSPLIB number or its row from 1.
std::string city_text(const CityFile& file, int city);

/// Throws an input error that names a stop which no road reaches or leaves, unless it can be an end
/// of the path.
void require_roads_at_every_stop(const Problem& problem, const CityFile& file);

/// Names the legs of the result that are marked as missing roads, or gives "" if it has none.
std::string missing_road_failure(const Problem& problem, const Result& result,
                                 const CityFile& file);

/// A warning if the tour has legs whose very large number or zero seems to stand for a missing
/// road, or "".
std::string missing_road_warning(const Problem& problem, std::span<const int> tour,
                                 const CityFile& file);

}  // namespace halostep::tsp
