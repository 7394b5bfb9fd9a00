#pragma once

#include <halostep/apps/run/summary.hpp>
#include <halostep/io/tours/city_file.hpp>
#include <halostep/solvers/tsp/solver.hpp>

namespace halostep::tsp {

/// How the length of a tour is shown.
struct LengthFormat {
  bool has_integer_distances;
  std::string unit;

  /// Whether the length is a whole number that a double holds exactly.
  [[nodiscard]] bool is_exact(double length) const {
    return has_integer_distances && length < 0x1p53;
  }
  [[nodiscard]] std::string text(double length) const;
};

/// `file` has the cities' names on the first rank. Collective.
Summary summary_of(const Communicator& comm, const Problem& problem, const Result& result,
                   const CityFile& file, const LengthFormat& format);
/// Each improvement of the best tour.
Table history_table(const std::vector<Record>& history, const std::string& unit);

}  // namespace halostep::tsp
