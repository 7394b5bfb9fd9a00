#include <halostep/apps/commands/tsp/report.hpp>

#include <halostep/apps/commands/tsp/options.hpp>
#include <halostep/apps/commands/tsp/roads.hpp>
#include <halostep/apps/commands/tsp/rounding.hpp>

namespace halostep::tsp {
namespace {

std::string ending_name(Ending ending) {
  // In the order of Ending.
  constexpr std::array names{
      "", "exhausted", "target", "iterations", "search-time", "interrupted", "optimal"};
  return names[static_cast<std::size_t>(ending)];
}

std::string search_text(const Result& result) {
  if (result.ending == Ending::exhausted) return "every tour was tried, so this is the shortest";
  const int colonies = result.chosen.colonies.value_or(0);
  std::string ending = ending_name(result.ending);
  if (result.ending == Ending::interrupted) ending = "an interruption";
  if (result.ending == Ending::optimal) ending = "the bound";
  return fmt::format(
      "{}{}, {} {} a rank, {} in {:.3g} s; ended by {}",
      name_of(result.chosen.method, method_names),
      result.chosen.crossover == Crossover::edge_assembly ? " with edge assembly" : "", colonies,
      colonies == 1 ? "colony" : "colonies", counted(result.tours_built, "tour"), result.seconds,
      ending);
}

std::string bound_text(const Result& result, const LengthFormat& format) {
  if (std::isinf(result.lower_bound)) return "none: every route takes a missing road";
  const std::string bound = format.text(result.lower_bound);
  if (std::isinf(result.gap_bound())) return bound + ", which says nothing about this route";
  // The bound on lengths that are not whole numbers stays below them by the rounding of the costs.
  constexpr double rounding = 1e-7;
  const bool is_solved = result.ending == Ending::optimal || result.ending == Ending::exhausted;
  if (result.gap_bound() <= (is_solved ? rounding : 0))
    return bound + "; this route is proved to be the shortest";
  // Rounding to two digits must not flatter the route.
  const double percent = 100 * result.gap_bound();
  const double step = std::pow(10, std::floor(std::log10(percent)) - 1);
  return fmt::format("{}; this route is at most {:g}% longer than the shortest", bound,
                     std::ceil(percent / step) * step);
}

/// An end of the route. A city without a name is shown by its row of the table.
std::string end_text(const CityFile& file, int city) {
  const std::string text = city_text(file, city);
  if (text.starts_with('"')) return fmt::format("{} (row {})", text, city + 1);
  return file.rows.empty() ? text : fmt::format("{}: {}", text, excerpt(file.rows[city]));
}

SummaryValue length_value(const std::string& name, double length, const LengthFormat& format) {
  if (format.is_exact(length)) return {name, static_cast<std::int64_t>(length)};
  return {name, length};
}

}  // namespace

std::string LengthFormat::text(double length) const {
  return (is_exact(length) ? fmt::format("{:.0f}", length) : fmt::format("{:.8g}", length)) +
         (unit.empty() ? "" : " " + unit);
}

Summary summary_of(const Communicator& comm, const Problem& problem, const Result& result,
                   const CityFile& file, const LengthFormat& format) {
  const auto from_root = [&](const auto& text) {
    return comm.broadcast(comm.is_root() ? text() : std::string(), 0);
  };
  const Options& chosen = result.chosen;
  const bool open = problem.open;
  const std::int64_t count = problem.cities.size();
  const int start = result.tour.front();
  Summary summary{
      fmt::format("a {} {} through {} {}", open ? "path" : "tour",
                  std::isinf(result.length) ? "with missing roads"
                                            : "of length " + format.text(result.length),
                  count, count == 1 ? "city" : "cities"),
      {{"start", from_root([&] { return end_text(file, start); })}},
      {{"seconds", result.seconds},
       length_value("length", result.length, format),
       length_value("lower_bound", result.lower_bound, format),
       {"gap_bound", result.gap_bound()},
       {"bound_seconds", result.bound_seconds},
       {"length_unit", format.unit},
       {"cities", count},
       {"open", open},
       {"start", from_root([&] { return file.name(start); })},
       {"start_row", std::int64_t{start + 1}},
       {"tours_built", result.tours_built},
       {"iterations", result.iterations},
       {"ended_by", ending_name(result.ending)},
       {"colonies", std::int64_t{chosen.colonies.value_or(0)}},
       {"ants", std::int64_t{chosen.ants.value_or(0)}},
       {"candidates", std::int64_t{chosen.candidates.value_or(0)}},
       {"seed", static_cast<std::int64_t>(chosen.seed)},
       {"method", name_of(chosen.method, method_names)},
       {"local_search",
        name_of(chosen.local_search.value_or(LocalSearch::none), local_search_names)},
       {"migration", name_of(chosen.migration, migration_names)},
       {"crossover", name_of(chosen.crossover.value_or(Crossover::partition), crossover_names)}}};
  if (open)
    summary.rows.emplace_back("end", from_root([&] { return end_text(file, result.tour.back()); }));
  summary.rows.emplace_back("search", search_text(result));
  summary.rows.emplace_back("bound", bound_text(result, format));
  summary.failure_reason = from_root([&] { return missing_road_failure(problem, result, file); });
  // One of these is for matrices, and the other for points.
  summary.warning = from_root([&] {
    return missing_road_warning(problem, result.tour, file) +
           rounding_warning(problem, result.tour);
  });
  if (chosen.target && result.length > *chosen.target) {
    summary.warning = fmt::format("the target of {} was not reached{}{}", *chosen.target,
                                  summary.warning.empty() ? "" : "; ", summary.warning);
  }
  return summary;
}

Table history_table(const std::vector<Record>& history, const std::string& unit) {
  return {"history",
          {{"seconds", column(history, &Record::seconds), "s"},
           {"colony",
            column(history, [](const Record& record) { return std::int64_t{record.colony}; })},
           {"iteration", column(history, &Record::iteration)},
           {"length", column(history, &Record::length), unit}}};
}

}  // namespace halostep::tsp
