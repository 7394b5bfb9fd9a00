#include <halostep/apps/commands/automaton/input.hpp>

#include <halostep/apps/commands/automaton/regions.hpp>
#include <halostep/apps/inputs/grid_block.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/boxes.hpp>
#include <halostep/core/detail/state/checksum.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/patterns/rle3_file.hpp>
#include <halostep/io/results/checkpoint_file.hpp>
#include <halostep/io/text/file_line.hpp>
#include <halostep/solvers/automaton/validation.hpp>

namespace halostep::automaton {
namespace {

constexpr Index3 default_shape{64, 64, 64};
/// The steps of a series are counted in 64 bits, not as a BigInteger.
constexpr std::int64_t max_series_steps = 1'000'000'000'000'000;

std::vector<Stimulus> read_stimuli(std::span<const Setting> settings,
                                   const BigInteger& first_generation) {
  std::vector<Stimulus> stimuli;
  for (const Setting& setting : settings) {
    for (const std::string_view item : setting.items(";")) {
      const std::size_t at = item.find('@');
      stimuli.push_back({parse_cell(setting.part(item.substr(0, at))),
                         at == std::string_view::npos
                             ? first_generation
                             : setting.part(item.substr(at + 1)).big_integer()});
    }
  }
  return stimuli;
}

Region read_window(const Setting& setting, const Problem& problem) {
  const std::vector<std::string_view> ends = setting.items();
  if (ends.size() != 2 && ends.size() != 6)
    setting.fail_as("cells in the form A,B or X0,X1,Y0,Y1,Z0,Z1");
  Region region;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    region.first[axis] = setting.part(ends[2 * axis % ends.size()]).big_integer();
    region.last[axis] = setting.part(ends[(2 * axis + 1) % ends.size()]).big_integer();
  }
  setting.with_location([&] { validate_window(region, problem.shape, problem.edges); });
  return region;
}

Options read_options(const Context& context, const AutomatonSettings& settings) {
  Options options{.method = settings.method.value(),
                  .table_bytes = settings.memory.value(),
                  .halo_route = settings.general().halo_route.value()};
  options.stop_every = settings.output.every.if_given();
  if (context.caller.step_interval > 0)
    options.stop_every = context.stop_interval(options.stop_every.value_or(0));
  if (settings.process_grid.given()) options.process_grid = settings.process_grid.value();
  if (options.method == Method::hashlife && settings.general().device.setting().is("cuda"))
    settings.general().device.fail("hashlife runs on the CPU; the method grid uses GPUs");
  return options;
}

void check_choice_of_start(const AutomatonSettings& settings) {
  const int starts =
      int{settings.input.given()} + int{settings.fill.given()} + int{settings.initial.given()};
  require(starts <= 1, "give only one start: a pattern, --fill or --initial");
  require(starts == 1 || settings.stimulus.given() || settings.stimulus_interval.given(),
          "nothing would happen; give a pattern FILE.rle3, --fill 0.2, --initial FILE.h5:/state "
          "or --stimulus 0,0,0");
  if (settings.fill_size.given() && !settings.fill.given())
    settings.fill_size.fail("add --fill DENSITY");
  if (settings.position.given() && !settings.input.given())
    settings.position.fail("name a pattern to place");
}

/// Sets the shape and the edges.
void read_space(const AutomatonSettings& settings, const Rle3Header& header, Method method,
                Problem& problem) {
  const std::optional<Index3> stored =
      settings.initial.given() ? stored_shape(settings.initial) : std::nullopt;
  if (settings.initial.given() && !stored)
    settings.initial.fail_as("a dataset, such as FILE.h5:/state or FILE.npy");
  problem.shape = settings.grid.given() ? settings.grid.value()
                                        : stored.value_or(header.grid.value_or(default_shape));
  if (settings.edges.given())
    problem.edges = settings.edges.value();
  else if (method == Method::hashlife)
    problem.edges = settings.grid.given() || stored ? Edges::dead : Edges::none;
}

/// The place of the pattern's first corner. `location` is that of its header.
Index3 place_pattern(const AutomatonSettings& settings, const Rle3Header& header,
                     const std::string& location, const Problem& problem) {
  const Index3 corner = settings.position.given() ? settings.position.value() : header.position;
  const Index3 shape = header.shape;
  // Even without edges, a file must agree with its own size.
  const bool is_free = problem.edges == Edges::none && (settings.position.given() || !header.grid);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t end = std::int64_t{corner[axis]} + shape[axis];
    require(is_free ? end <= max_cell_index : corner[axis] >= 0 && end <= problem.shape[axis],
            "{}: the pattern of {} at {},{},{} does not fit the box of {}; give a larger --grid, "
            "or another --position",
            location, shape_text(shape), corner.x, corner.y, corner.z, shape_text(problem.shape));
  }
  return corner;
}

/// Keeps the text, and parses it again for each reading.
PatternReader pattern_reader(std::string text, const std::string& file, Index3 corner) {
  return [kept = std::make_shared<const std::string>(std::move(text)), file,
          corner](const auto& visit) {
    parse_rle3(*kept, file,
               [&](const CellRun& run) { visit({run.first + corner, run.length, run.state}); });
  };
}

void read_fill(const AutomatonSettings& settings, Problem& problem) {
  const Index3 sides = settings.fill_size.given() ? settings.fill_size.value() : problem.shape;
  if (problem.edges == Edges::none) problem.shape = Hull()({{}, problem.shape}, {{}, sides}).upper;
  const Index3 spare = problem.shape - sides;
  const Index3 corner{spare.x / 2, spare.y / 2, spare.z / 2};
  problem.start = RandomFill{{corner, corner + sides}, settings.fill.value()};
}

/// Sets the generations and the stimuli.
void read_times(AutomatonSettings& settings, const Rle3Header& header, Problem& problem) {
  require(settings.steps.given(), "give the number of generations with --steps");
  problem.steps = settings.steps.value();
  if (problem.steps < 0) settings.steps.fail_as("a number of generations");
  problem.first_generation = BigInteger::parse(header.generation);
  problem.seed = settings.seed.value();
  problem.stimuli = read_stimuli(settings.stimulus.each(), problem.first_generation);
  if (settings.stimulus_interval.given())
    problem.stimulus_interval = settings.stimulus_interval.value();
  const BigInteger last = problem.first_generation + problem.steps;
  if (std::ranges::any_of(problem.stimuli, [&](const Stimulus& s) { return s.generation > last; }))
    settings.warn("a stimulus comes after the last generation, " + last.text());
}

/// `file` is empty if there is no pattern.
Problem read_problem(AutomatonSettings& settings, Method method, std::string pattern_text,
                     const std::string& file) {
  check_choice_of_start(settings);
  const Rle3Header header = file.empty() ? Rle3Header() : parse_rle3(pattern_text, file);
  const std::string location = file_line(file, header.line);
  require(settings.rule.given() || !header.rule.empty(),
          "give a --rule, such as 3D4,5/5 or excitable:5,30, or a pattern that has one");
  Problem problem;
  problem.rule =
      settings.rule.given() ? settings.rule.value() : parse_rule(Setting(header.rule, location));
  read_space(settings, header, method, problem);
  if (!file.empty()) {
    problem.read_pattern = pattern_reader(std::move(pattern_text), file,
                                          place_pattern(settings, header, location, problem));
  }
  if (settings.fill.given()) read_fill(settings, problem);
  if (settings.initial.given())
    problem.start =
        std::get<BoxReader<double>>(read_grid_function(settings.initial, problem.shape));
  read_times(settings, header, problem);
  settings.rule.resolve(rule_text(problem.rule));
  settings.grid.resolve(shape_text(problem.shape));
  settings.edges.resolve(name_of(problem.edges, edge_names));
  return problem;
}

void check_series(AutomatonSettings& settings, const Request& request) {
  if (!request.options.stop_every) return;
  const Setting every =
      settings.output.every.given() ? settings.output.every.setting() : Setting("", "every");
  if (request.problem.steps > max_series_steps) every.fail("a series can span up to 1e15 steps");
  if (request.options.method == Method::hashlife && !request.window &&
      !fits_default_window(Region::of({{}, request.problem.shape})))
    every.fail("the box is too large for a series; give a --window");
  if (request.problem.edges == Edges::none && !request.window)
    settings.warn(
        fmt::format("the series shows only the box of {}; choose other cells with --window",
                    shape_text(request.problem.shape)));
}

std::uint64_t checksum_of_start(const Communicator& comm, const AutomatonSettings& settings,
                                const Problem& problem) {
  if (const auto* read = std::get_if<BoxReader<double>>(&problem.start)) {
    const auto* array = settings.initial.setting().in_memory<GridArray>();
    return array != nullptr && array->block ? array->block->checksum(comm)
                                            : checksum_of(comm, problem.shape, *read);
  }
  Checksum sum;
  const auto append = [&](const Box& box, double value) {
    for (const Index3 corner : {box.lower, box.upper})
      sum.append(std::array{1.0 * corner.x, 1.0 * corner.y, 1.0 * corner.z, value});
  };
  if (const auto* fill = std::get_if<RandomFill>(&problem.start))
    append(fill->box, fill->density);
  else if (problem.read_pattern)
    problem.read_pattern([&](const CellRun& run) { append(run.box(), run.state); });
  sum.append(problem.first_generation.text());
  return sum.value();
}

}  // namespace

Request read_request(const Context& context, AutomatonSettings& settings) {
  const ProfileRange range("automaton: read input");
  const Communicator& comm = context.comm;
  const Options options = comm.collective_try([&] { return read_options(context, settings); });
  const std::filesystem::path file = comm.collective_try([&] {
    if (!settings.input.given()) return std::filesystem::path();
    if (has_extension(settings.input.setting().text(), {".h5", ".hdf5", ".nc", ".mat", ".npy"}))
      settings.input.fail("give a dataset as --initial FILE.h5:/state or --initial FILE.npy");
    return settings.input.input_file();
  });
  std::string text;
  if (!file.empty()) comm.on_root([&] { text = read_text(file, max_rle3_bytes); });
  text = comm.broadcast(std::move(text), 0);
  return comm.collective_try([&] {
    Request request{
        read_problem(settings, options.method, std::move(text), file.string()), options, {}};
    if (settings.window.given())
      request.window = read_window(settings.window.setting(), request.problem);
    check_series(settings, request);
    return request;
  });
}

void identify(const Communicator& comm, AutomatonSettings& settings, const Problem& problem) {
  settings.input.identify_as(checksum_text(checksum_of_start(comm, settings, problem)));
  Checksum stimuli;
  for (const auto& [cell, generation] : problem.stimuli)
    stimuli.append(fmt::format("{},{},{}@{}", cell.x, cell.y, cell.z, generation.text()));
  settings.stimulus.identify_as(checksum_text(stimuli.value()));
}

}  // namespace halostep::automaton
