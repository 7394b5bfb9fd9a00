#include <halostep/apps/commands/tsp/input.hpp>

#include <halostep/apps/commands/tsp/roads.hpp>
#include <halostep/apps/inputs/column_table.hpp>
#include <halostep/apps/inputs/dialect_options.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/state/checksum.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/tours/tour_file.hpp>
#include <halostep/solvers/tsp/validation.hpp>

namespace halostep::tsp {
namespace {

Options read_options(const TspSettings& settings) {
  const Options options{.method = settings.method.value(),
                        .colonies = settings.colonies.if_given(),
                        .migration = settings.migration.value(),
                        .lock_step = settings.lock_step.value(),
                        .seed = settings.seed.value(),
                        .candidates = settings.candidates.if_given(),
                        .local_search = settings.local_search.if_given(),
                        .acceptance = settings.acceptance.value(),
                        .ants = settings.ants.if_given(),
                        .alpha = settings.alpha.value(),
                        .beta = settings.beta.value(),
                        .persistence = settings.persistence.if_given(),
                        .seconds = settings.search_time.if_given(),
                        .iterations = settings.iterations.if_given(),
                        .target = settings.target.if_given(),
                        .crossover = settings.crossover.if_given()};
  validate(options);
  return options;
}

/// The index of the city that an option names, or -1 if it is not given.
int named_city(const Option<std::string>& option, const CityFile& file) {
  if (!option.given()) return -1;
  return option.setting().with_location([&] { return file.city_called(option.value()); });
}

std::vector<int> read_initial_tour(TspSettings& settings, const CityFile& file) {
  const Setting& value = settings.initial_tour.setting();
  if (const auto* table = value.in_memory<ColumnTable>())
    return value.with_location([&] { return tour_of(*table); });
  return read_tour(table_file(settings.initial_tour), file, read_dialect(settings));
}

/// The first rank reads the files, and broadcasts what the solver needs.
Problem read_problem(const Communicator& comm, TspSettings& settings, CityFile& file) {
  Problem problem;
  std::vector<int> ends;
  comm.collective_try([&] {
    require(settings.input.given(), "name a file of cities: halostep tsp FILE.tsp");
    if (settings.name_column.given() && settings.matrix.value())
      settings.name_column.fail("a matrix has its names above its columns or beside its rows");
  });
  file = read_city_table(comm, settings, settings.input, settings.matrix.value(),
                         settings.name_column.if_given().value_or(""));
  comm.on_root([&] {
    ends = {named_city(settings.start, file), named_city(settings.end, file)};
    if (settings.initial_tour.given()) problem.initial_tour = read_initial_tour(settings, file);
  });
  ends = comm.broadcast(ends, 0);
  if (ends[0] >= 0) problem.start = ends[0];
  if (ends[1] >= 0) problem.end = ends[1];
  problem.open = settings.open.value() || problem.end;
  problem.initial_tour = comm.broadcast(std::move(problem.initial_tour), 0);
  problem.cities = {comm.value_of(0, file.cities.metric), comm.broadcast(file.cities.points, 0),
                    comm.broadcast(std::move(file.cities.weights), 0),
                    comm.broadcast(file.cities.fixed_edges, 0)};
  comm.on_root([&] { require_roads_at_every_stop(problem, file); });
  return problem;
}

/// A checkpoint knows the cities by their checksum, and the ends by their rows.
void identify(TspSettings& settings, const Problem& problem) {
  Checksum cities;
  cities.append(static_cast<std::uint64_t>(problem.cities.metric));
  cities.append(problem.cities.points);
  cities.append(problem.cities.weights);
  for (const auto& edge : problem.cities.fixed_edges) {
    for (const int city : edge) cities.append(city);
  }
  const auto row = [](std::optional<int> city) {
    return city ? fmt::format("row {}", *city + 1) : "none";
  };
  settings.input.identify_as(checksum_text(cities.value()));
  settings.open.identify_as(fmt::to_string(problem.open));
  settings.start.identify_as(row(problem.start));
  settings.end.identify_as(row(problem.end));
}

}  // namespace

Request read_request(const Context& context, TspSettings& settings) {
  const ProfileRange range("tsp: read input");
  Request request;
  request.options = context.comm.collective_try([&] { return read_options(settings); });
  request.problem = read_problem(context.comm, settings, request.file);
  if (settings.checkpoint.file.given()) identify(settings, request.problem);
  return request;
}

}  // namespace halostep::tsp
