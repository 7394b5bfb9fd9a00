#include <halostep/apps/inputs/grid_input.hpp>

#include <halostep/apps/inputs/file_domain.hpp>
#include <halostep/apps/inputs/grid_block.hpp>
#include <halostep/apps/inputs/interpolated_reader.hpp>
#include <halostep/apps/options/identity.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/io/results/checkpoint_file.hpp>

namespace halostep {
namespace {

GridSource parse_grid_source(const Setting& setting) {
  if (const auto* array = setting.in_memory<GridArray>()) return *array;
  if (const auto* array = setting.in_memory<MemoryArray>()) return *array;
  if (std::optional<DatasetPath> path = dataset_path(setting)) return *std::move(path);
  return setting.text();
}

/// Nothing for a formula or a GridArray.
std::optional<GridDataset> open_dataset(const Setting& setting, const GridSource& source) {
  return setting.with_location([&]() -> std::optional<GridDataset> {
    if (const auto* array = std::get_if<MemoryArray>(&source))
      return GridDataset(ArrayReader(*array, "the array"));
    const auto* path = std::get_if<DatasetPath>(&source);
    if (path == nullptr) return std::nullopt;
    return GridDataset(path->file, path->name);
  });
}

/// What a dataset or an array says of its grid.
struct StoredGrid {
  Index3 shape;
  std::optional<GridDataset> dataset{};  ///< whose file may have coordinates
  bool may_be_coarser = false;
};

std::optional<StoredGrid> stored_grid(const Setting& setting) {
  const GridSource source = parse_grid_source(setting);
  if (const auto* array = std::get_if<GridArray>(&source)) return StoredGrid{array->shape};
  const std::optional<GridDataset> dataset = open_dataset(setting, source);
  if (!dataset) return std::nullopt;
  return StoredGrid{dataset->shape(), dataset};
}

/// In the order of the options' declarations, and then that of `parts`.
std::vector<StoredGrid> stored_grids(const Settings& settings, const DataOption& may_be_coarser,
                                     std::span<const Setting> parts) {
  std::vector<StoredGrid> grids;
  const auto add = [&](const Setting& value, bool is_free_in_shape) {
    if (std::optional<StoredGrid> stored = stored_grid(value))
      grids.emplace_back(*std::move(stored)).may_be_coarser = is_free_in_shape;
  };
  for (const OptionRecord* option : settings.options()) {
    if (option->memory_kind == ValueKind::grid_array && !option->given.empty())
      add(option->setting(), option == &may_be_coarser.record());
  }
  for (const Setting& part : parts) add(part, false);
  return grids;
}

Index3 shape_of_first(std::span<const StoredGrid> stored, Index3 default_shape) {
  if (stored.empty()) return default_shape;
  const auto binding = std::ranges::find(stored, false, &StoredGrid::may_be_coarser);
  return binding == stored.end() ? stored.front().shape : binding->shape;
}

std::vector<double> parse_domain(const Setting& setting) {
  if (setting.is("file")) return {};
  return setting.numbers({2, 4, 6}, "A,B or X0,X1,Y0,Y1,Z0,Z1");
}

auto checksum_identity(Index3 shape, BoxReader<double> read) {
  return [read = std::move(read), shape](const Communicator& comm) {
    return checksum_text(checksum_of(comm, shape, read));
  };
}

GridData data_of_formula(const Setting& value) {
  std::string text = lower_case(value.text());
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return {value.with_location([&] { return Formula(value.text()); }), value.text(),
          [text](const Communicator&) { return text; }};
}

GridData data_of_array(const Setting& value, const GridArray& array, Index3 shape) {
  if (array.shape != shape) {
    value.fail(fmt::format("the array has {} nodes, but the grid has {}", shape_text(array.shape),
                           shape_text(shape)));
  }
  if (!array.block) return {array.read, value.text(), checksum_identity(shape, array.read)};
  return {array.read, value.text(), [block = array.block](const Communicator& comm) {
            return checksum_text(block->checksum(comm));
          }};
}

GridData data_of_dataset(GridDataset dataset, std::string config_text, Index3 shape) {
  const BoxReader<double> read = dataset.reader(shape);
  // The checkpoint format sums the stored numbers of the missing values, which are not used.
  dataset.ignore_missing();
  return {read, std::move(config_text), checksum_identity(shape, dataset.reader(shape))};
}

}  // namespace

ValueType<GridSource> as::grid_data(std::string value_name) {
  return {.value_name = std::move(value_name),
          .parse = parse_grid_source,
          .memory_kind = ValueKind::grid_array};
}

ValueType<std::vector<double>> as::domain() {
  return custom("A,B", parse_domain, comma_list<std::vector<double>>);
}

Grid grid_in_domain(Index3 shape, const DomainOption& domain) {
  const std::vector<double> ends = domain.value();
  if (ends.empty()) return grid_from_files({}, shape, domain);
  if (ends.size() == 4 && shape.z > 1) domain.fail("the grid has three axes, so give Z0,Z1 too");
  Grid grid{shape};
  for (int axis = 0; axis < 3; ++axis) {
    // An axis that was left out lies at 0, so that it does not add to the variable r.
    const bool is_left_out = shape[axis] == 1 && 2 * axis >= std::ssize(ends);
    grid.first[axis] = is_left_out ? 0 : ends[std::size_t{2} * axis % ends.size()];
    grid.last[axis] = is_left_out ? 0 : ends[(2 * axis + 1) % ends.size()];
  }
  return grid;
}

std::string domain_text(const Grid& grid) {
  return fmt::format("{},{},{},{},{},{}", grid.first[0], grid.last[0], grid.first[1], grid.last[1],
                     grid.first[2], grid.last[2]);
}

Grid read_grid(Settings& settings, Option<Index3>& shape, DomainOption& domain,
               Index3 default_shape, const DataOption& may_be_coarser,
               std::span<const Setting> parts) {
  const std::vector<StoredGrid> stored = stored_grids(settings, may_be_coarser, parts);
  const Index3 nodes = shape.if_given().value_or(shape_of_first(stored, default_shape));
  std::vector<GridDataset> datasets;
  for (const StoredGrid& each : stored) {
    if (each.dataset) datasets.push_back(*each.dataset);
  }
  const auto places_grid = [](const GridDataset& dataset) {
    return dataset.is_in_memory() &&
           (dataset.coordinates(0) || dataset.coordinates(1) || dataset.coordinates(2));
  };
  const bool is_from_file =
      domain.value().empty() || (!domain.given() && std::ranges::any_of(datasets, places_grid));
  const Grid grid =
      is_from_file ? grid_from_files(datasets, nodes, domain) : grid_in_domain(nodes, domain);
  warn_of_placement(settings, datasets, grid, domain);
  shape.resolve(shape_text(grid.shape));
  if (is_from_file) domain.resolve(domain_text(grid));
  domain.identify_as(domain_text(grid));
  return grid;
}

std::optional<Index3> stored_shape(const DataOption& option) {
  const std::optional<StoredGrid> stored = stored_grid(option.setting());
  return stored ? std::optional(stored->shape) : std::nullopt;
}

GridData read_grid_data(AnyOption& option, const Setting& value, Index3 shape) {
  const GridSource source = parse_grid_source(value);
  if (const auto* array = std::get_if<GridArray>(&source))
    return data_of_array(value, *array, shape);
  const std::optional<GridDataset> dataset = open_dataset(value, source);
  if (!dataset) return data_of_formula(value);
  const auto* path = std::get_if<DatasetPath>(&source);
  if (path != nullptr) option.note_input(path->file);
  return value.with_location([&] {
    return data_of_dataset(*dataset, path != nullptr ? absolute_text(*path) : value.text(), shape);
  });
}

GridFunction read_grid_function(DataOption& option, Index3 shape) {
  GridData data = read_grid_data(option, option.setting(), shape);
  option.resolve(std::move(data.config_text));
  option.identify_by(std::move(data.identity));
  return std::move(data.function);
}

GridFunction read_coarser_grid_function(DataOption& option, Index3 shape, double far_from_data) {
  const std::optional<Index3> stored = stored_shape(option);
  if (!stored || !is_coarser(*stored, shape)) return read_grid_function(option, shape);
  const auto coarse = std::get<BoxReader<double>>(read_grid_function(option, *stored));
  // A checksum does not tell two shapes of one size apart.
  option.identify_by([checksum = option.record().identity_text, nodes = shape_text(*stored)](
                         const Communicator& comm) { return nodes + " " + checksum(comm); });
  return interpolated_reader({*stored, coarse}, shape, far_from_data);
}

std::optional<double> constant_value(const GridFunction& function) {
  if (const auto* number = std::get_if<double>(&function)) return *number;
  const auto* formula = std::get_if<Formula>(&function);
  if (formula == nullptr || formula->depends_on_position() || formula->depends_on_time())
    return std::nullopt;
  return (*formula)(0, 0, 0, 0);
}

}  // namespace halostep
