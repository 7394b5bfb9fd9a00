#pragma once

#include <halostep/apps/inputs/table_input.hpp>
#include <halostep/apps/run/checkpoints.hpp>
#include <halostep/solvers/tsp/problem.hpp>

namespace halostep::tsp {

inline constexpr auto method_names = choice_list<Method>({{"auto", Method::automatic},
                                                          {"mmas", Method::mmas},
                                                          {"focused", Method::focused},
                                                          {"ils", Method::ils}});
inline constexpr auto local_search_names =
    choice_list<LocalSearch>({{"none", LocalSearch::none},
                              {"2opt", LocalSearch::two_opt},
                              {"3opt", LocalSearch::three_opt},
                              {"lk", LocalSearch::lin_kernighan}});
inline constexpr auto acceptance_names =
    choice_list<Acceptance>({{"anneal", Acceptance::anneal},
                             {"better", Acceptance::better},
                             {"random-walk", Acceptance::random_walk},
                             {"restart", Acceptance::restart}});
inline constexpr auto migration_names = choice_list<Migration>(
    {{"none", Migration::none}, {"ring", Migration::ring}, {"best", Migration::best}});
inline constexpr auto crossover_names = choice_list<Crossover>(
    {{"partition", Crossover::partition}, {"edge-assembly", Crossover::edge_assembly}});

/// Clamps rather than wraps, so that the solver refuses a count that is out of range.
inline int parse_count(const Setting& setting) {
  return static_cast<int>(std::clamp<std::int64_t>(setting.integer(), INT32_MIN, INT32_MAX));
}

/// The options of `halostep tsp`; see apps/options/option.hpp.
struct TspSettings : Settings {
  // The help follows the order of the groups, and the result's config that of the options.
  OptionGroup problem = group("Problem");
  OptionGroup limits =
      group("Limits (the first that is reached ends the search; without one, it ends by itself)");
  OptionGroup search = group("Search");

  TableOption input =
      problem.add("input", as::table("FILE"), "", "FILE, for a config file", positional("FILE"));
  Option<bool> matrix =
      problem.flag("matrix", "FILE is a table of the distances from each row to each column",
                   identified_through(input));
  Option<std::string> name_column = problem.add(
      "name-column", as::text("NAME"), "",
      "the column with the cities' names (default: name, city, label, place, location, stop or id)",
      may_change_on_resume);
  Option<bool> open = problem.flag("open", "find a path, which does not return");
  Option<std::string> start =
      problem.add("start", as::text("NAME"), "",
                  "the first city: its name, its TSPLIB number, or its row from 1");
  Option<std::string> end =
      problem.add("end", as::text("NAME"), "", "the last city; this implies --open");
  Option<std::filesystem::path> initial_tour =
      problem.add("initial-tour", as::table("FILE"), "", "a .tour, .csv or .h5 tour to improve",
                  may_change_on_resume);

  Option<Method> method = search.add(
      "method", as::one_of(method_names), "auto",
      "the MAX-MIN ant system, focused ants, or iterated local search", may_change_on_resume);
  Option<int> colonies = search.add("colonies", as::custom("N", parse_count), "",
                                    "on each rank (default: chosen for the problem and the device)",
                                    may_change_on_resume);
  Option<Migration> migration =
      search.add("migration", as::one_of(migration_names), "ring",
                 "whose best tour a colony merges into its own", may_change_on_resume);
  Option<Crossover> crossover =
      search.add("crossover", as::one_of(crossover_names), "",
                 "how the colonies' tours are combined (default: edge-assembly if the time allows)",
                 may_change_on_resume);
  Option<bool> lock_step =
      search.flag("lock-step", "make ranks wait for each other, so that a run repeats exactly",
                  may_change_on_resume);
  Option<std::uint64_t> seed = seed_option(search, may_change_on_resume);
  Option<LocalSearch> local_search = search.add(
      "local-search", as::one_of(local_search_names), "",
      "lk is chains of 3-opt moves (default: none for mmas, and else lk)", may_change_on_resume);
  Option<int> candidates =
      search.add("candidates", as::custom("N", parse_count), "",
                 "the neighbours of a city that are tried (default: 20 for mmas, and else 8)",
                 may_change_on_resume);
  Option<Acceptance> acceptance =
      search.add("acceptance", as::one_of(acceptance_names), "anneal",
                 "which changed tours ils and focused go on from", may_change_on_resume);
  Option<int> ants =
      search.add("ants", as::custom("N", parse_count), "",
                 "of a colony, or the searches of ils (default: chosen)", may_change_on_resume);
  Option<double> alpha =
      search.add("alpha", as::number("A"), "1", "the power of the pheromone", may_change_on_resume);
  Option<double> beta = search.add("beta", as::number("B"), "2",
                                   "the power of one over the distance", may_change_on_resume);
  Option<double> persistence =
      search.add("persistence", as::number("P"), "",
                 "the share of pheromone that stays (default: 0.98 without "
                 "a local search, and else 0.8)",
                 may_change_on_resume);

  Option<double> search_time =
      limits.add("search-time", as::number("SECONDS"), "",
                 "set-up included, but not reading and writing", may_change_on_resume);
  Option<std::int64_t> iterations = limits.add(
      "iterations", as::integer("N"), "", "0 only measures the initial tour", may_change_on_resume);
  Option<double> target = limits.add("target", as::number("LENGTH"), "",
                                     "a tour this short is enough", may_change_on_resume);

  OutputOptions output{*this,
                       {.other_formats = "FILE.tour, .csv, .gpx and .geojson are as for --tour"}};
  Option<std::filesystem::path> tour =
      output.group.add("tour", as::file("FILE"), "",
                       "the tour in TSPLIB's format (.tour), as the input's rows with their "
                       "distances (.csv), or for maps (.gpx, .geojson)",
                       may_change_on_resume);
  CheckpointOptions checkpoint{*this};
};

}  // namespace halostep::tsp
