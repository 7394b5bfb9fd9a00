#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/tsp/input.hpp>
#include <halostep/apps/commands/tsp/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep {
namespace tsp {
namespace {

constexpr const char* description = R"(
FILE is a TSPLIB file of type TSP or ATSP, or a table (CSV, HDF5 or FILE.h5:/group) with the columns x, y
and optionally z, or lat and lon in degrees, and optionally name. In a matrix, a cell that is empty, inf, NA or
null means that there is no road. The summary gives a lower bound, which no tour can beat. Ctrl-C ends the
search, and still writes the best tour.

Example:
  halostep tsp stops.csv --start depot --search-time 5 --tour route.csv -o route.h5
)";

void resolve_choices(TspSettings& settings, const Options& chosen) {
  settings.method.resolve(name_of(chosen.method, method_names));
  settings.local_search.resolve(
      name_of(chosen.local_search.value_or(LocalSearch::none), local_search_names));
  settings.migration.resolve(name_of(chosen.migration, migration_names));
  settings.crossover.resolve(
      name_of(chosen.crossover.value_or(Crossover::partition), crossover_names));
  settings.colonies.resolve(std::to_string(chosen.colonies.value_or(1)));
  settings.ants.resolve(std::to_string(chosen.ants.value_or(1)));
  settings.candidates.resolve(std::to_string(chosen.candidates.value_or(1)));
  if (chosen.iterations) settings.iterations.resolve(std::to_string(*chosen.iterations));
}

/// In cities times seconds of search.
JobSize size_of(const Problem& problem, double seconds) {
  // Below this, either the CPU has time to find the optimum, or the search is shorter than the
  // start.
  constexpr double break_even = 100;
  return {problem.cities.size() * seconds, break_even};
}

Job start(Context& context, TspSettings& settings) {
  Request request = read_request(context, settings);
  // Without a time limit the tour repeats, but depends on the device, which must not change.
  if (request.options.seconds)
    settle_device(context, size_of(request.problem, *request.options.seconds));
  else
    settle_on_any_gpu(context);
  const auto output = std::make_shared<Output>(context, settings.output, 0, Output::Format::tour);
  std::vector<std::filesystem::path> paths =
      output->own_files(settings, settings.tour, Output::Format::tour);
  context.comm.collective_try([&] {
    for (const std::filesystem::path& path : paths)
      require(!is_map_file(path) || is_on_the_globe(request.problem.cities),
              "{} is a map, which needs cities with latitudes and longitudes", path.string());
  });
  const auto checkpoints = std::make_shared<Checkpoints>(context, settings.checkpoint, *output);
  request.options.is_interrupted = [stop = checkpoints->stop_request()] {
    return stop->is_raised();
  };
  const auto stepper = std::make_shared<TspStepper>(context, std::move(request), std::move(paths),
                                                    checkpoints->take_state());
  resolve_choices(settings, stepper->result().chosen);
  return {stepper, output, checkpoints};
}

}  // namespace
}  // namespace tsp

Command tsp_command() {
  return Command::of("tsp", "Find a short tour or path through cities", tsp::description,
                     tsp::start);
}

}  // namespace halostep
