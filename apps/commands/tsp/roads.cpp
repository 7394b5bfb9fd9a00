#include <halostep/apps/commands/tsp/roads.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/tsp/lengths.hpp>

namespace halostep::tsp {
namespace {

/// Such as `the leg from "a" to "b" and 2 more`, for the legs whose lengths are from `least` to
/// `most`, or "" if there is none.
std::string legs_text(const Problem& problem, std::span<const int> tour, const CityFile& file,
                      double least, double most) {
  const auto is_meant = [&](double leg) { return leg >= least && leg <= most; };
  std::vector<double> legs = leg_lengths(problem, tour);
  if (problem.open || tour.size() == 1) legs.pop_back();
  const auto count = std::ranges::count_if(legs, is_meant);
  if (count == 0) return "";
  const std::size_t first = std::ranges::find_if(legs, is_meant) - legs.begin();
  return fmt::format("the leg from {} to {}{}", city_text(file, tour[first]),
                     city_text(file, tour[(first + 1) % tour.size()]),
                     count > 1 ? fmt::format(" and {} more", count - 1) : "");
}

/// Cities at one place give a matrix a few zeros. One that lists only the roads has many.
bool has_many_zeros(const Cities& cities) {
  constexpr double max_share = 0.25;
  const std::size_t size = cities.size();
  double zeros = 0;
  for (std::size_t i = 0; i < cities.weights.size(); ++i)
    zeros += cities.weights[i] == 0 && i % (size + 1) != 0 ? 1 : 0;
  const auto others = static_cast<double>(size * (size - 1));
  return zeros > max_share * others && zeros < others;
}

/// For each city, whether a road leads to it, and whether one leaves it.
std::array<std::vector<char>, 2> roads_at_stops(const Cities& cities) {
  const int size = cities.size();
  std::vector<char> is_reached(size);
  std::vector<char> is_left(size);
  auto weight = cities.weights.begin();
  for (int from = 0; from < size; ++from) {
    for (int to = 0; to < size; ++to) {
      if (!std::isinf(*weight++) && from != to) is_left[from] = is_reached[to] = 1;
    }
  }
  return {is_reached, is_left};
}

}  // namespace

std::string city_text(const CityFile& file, int city) {
  if (!file.names.empty() && !file.names[city].empty()) return in_quotes(excerpt(file.names[city]));
  return fmt::format("{} {}", file.ids.empty() ? "row" : "city", file.id(city));
}

void require_roads_at_every_stop(const Problem& problem, const CityFile& file) {
  const int size = problem.cities.size();
  if (problem.cities.metric != Metric::matrix || size == 1) return;
  const auto [is_reached, is_left] = roads_at_stops(problem.cities);
  // A path may have one stop of each kind, at its ends.
  std::optional<int> start = problem.start;
  std::optional<int> end = problem.end;
  for (int city = 0; city < size; ++city) {
    if (is_reached[city] != 0 && is_left[city] != 0) continue;
    require(is_reached[city] != 0 || is_left[city] != 0,
            "{} cannot be reached or left: its row and its column have no road",
            city_text(file, city));
    const bool is_source = is_reached[city] == 0;
    std::optional<int>& only = is_source ? start : end;
    if (!only) only = city;
    require(problem.open && only == city, "{} cannot be {}: its {} has no road{}",
            city_text(file, city), is_source ? "reached" : "left", is_source ? "column" : "row",
            problem.open ? fmt::format(", and the path must {} at {}", is_source ? "start" : "end",
                                       city_text(file, only.value_or(city)))
                         : "");
  }
}

std::string missing_road_failure(const Problem& problem, const Result& result,
                                 const CityFile& file) {
  if (!std::isinf(result.length)) return "";
  const std::string legs = legs_text(problem, result.tour, file, INFINITY, INFINITY);
  if (legs.empty()) return "";
  return fmt::format(
      "there is no road for {}; {}", legs,
      std::isinf(result.lower_bound)
          ? "every route takes a missing road"
          : "a longer search may find a route that keeps to the roads, if there is one");
}

std::string missing_road_warning(const Problem& problem, std::span<const int> tour,
                                 const CityFile& file) {
  if (problem.cities.metric != Metric::matrix) return "";
  if (const std::optional<double> large = stand_in_for_no_road(problem.cities)) {
    if (const std::string legs = legs_text(problem, tour, file, *large, INFINITY); !legs.empty())
      return fmt::format(
          "the route takes {} with a very large distance of {} or more, which seems to mean a "
          "missing road; "
          "write inf for those to make this an error",
          legs, *large);
  }
  const std::string legs = legs_text(problem, tour, file, 0, 0);
  if (legs.empty() || !has_many_zeros(problem.cities)) return "";
  return fmt::format(
      "many distances are 0, which counts as a free road, and the route takes {}; for a missing "
      "road, write inf",
      legs);
}

}  // namespace halostep::tsp
