#pragma once

#include <halostep/apps/inputs/dataset_path.hpp>
#include <halostep/apps/run/output_options.hpp>
#include <halostep/core/formula.hpp>

namespace halostep::gradient {

/// Where the values at the nodes come from.
using NodalSource = std::variant<Formula, DatasetPath, MemoryArray>;

inline NodalSource parse_nodal_source(const Setting& setting) {
  if (const auto* array = setting.in_memory<MemoryArray>()) return *array;
  if (std::optional<DatasetPath> path = dataset_path(setting)) return *std::move(path);
  Formula formula = setting.with_location([&] { return Formula(setting.text()); });
  if (formula.depends_on_time())
    setting.fail("a formula has no t here; give a series as a dataset of shape (times, nodes)");
  return formula;
}

/// The options of `halostep gradient`; see apps/options/option.hpp.
struct GradientSettings : Settings {
  OptionGroup problem = group("Problem");
  Option<std::filesystem::path> input = problem.add("input", as::file("MESH", ValueKind::mesh), "",
                                                    "for a config file", positional("MESH"));
  Option<NodalSource> values = problem.add(
      "values", as::or_in_memory(ValueKind::array, as::custom("FIELD", parse_nodal_source)), "z",
      "a formula in x, y and the mesh's own field z; or FILE.h5:/dataset or FILE.npy, "
      "of shape (nodes) or (times, nodes), in the order of the mesh's nodes");
  Option<bool> geographic = problem.flag(
      "geographic", "x and y are longitude and latitude in degrees; slopes are per metre");
  Option<std::int64_t> cache = cache_option(problem);

  OutputOptions output{*this, {}};
};

}  // namespace halostep::gradient
