#include <halostep/apps/grid_options.hpp>

#include <optional>

#include <halostep/core/detail/text.hpp>
#include <halostep/core/error.hpp>
#include <halostep/io/dataset_reader.hpp>

namespace halostep {
namespace {

struct DatasetPath {
  std::filesystem::path file;
  std::string name;
};

/// No formula holds ":/", or a full stop before a letter h.
std::optional<DatasetPath> dataset_path(const Setting& setting) {
  const std::string& text = setting.text();
  const std::size_t extension = lower_case(text).rfind(".h");
  std::size_t colon = text.rfind(":/");
  if (colon == std::string::npos && extension != std::string::npos) {
    colon = text.find(':', extension);
    if (colon == std::string::npos)
      setting.fail("name a dataset in the file, as in " + excerpt(text) + ":/u");
  }
  if (colon == std::string::npos) return std::nullopt;
  return DatasetPath{setting.path(text.substr(0, colon)), text.substr(colon + 1)};
}

/// Puts the place of the setting in front of any error.
template <class Work>
auto blaming(const Setting& setting, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    setting.fail(error.what());
  }
}

Index3 read_shape(const Settings& settings, std::span<const std::string> data_names,
                  Index3 fallback) {
  if (settings.given("grid")) return settings["grid"].shape(true);
  for (const std::string& name : data_names) {
    if (!settings.given(name)) continue;
    if (const auto path = dataset_path(settings[name])) {
      return blaming(settings[name], [&] { return GridDataset(path->file, path->name).shape(); });
    }
  }
  return fallback;
}

}  // namespace

Grid read_grid(Settings& settings, std::span<const std::string> data_names, Index3 fallback) {
  Grid grid{read_shape(settings, data_names, fallback)};
  settings.resolve("grid", shape_text(grid.shape));
  const std::vector<double> ends = settings["domain"].numbers({2, 6}, "A,B or X0,X1,Y0,Y1,Z0,Z1");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.first[axis] = ends[2 * axis % ends.size()];
    grid.last[axis] = ends[(2 * axis + 1) % ends.size()];
  }
  return grid;
}

GridFunction read_grid_function(Settings& settings, const std::string& name, Index3 shape) {
  const Setting& setting = settings[name];
  const auto path = dataset_path(setting);
  if (!path) return blaming(setting, [&] { return Formula(setting.text()); });
  settings.note_input(path->file);
  settings.resolve(name, absolute(path->file).string() + ":" +
                             (path->name.starts_with('/') ? "" : "/") + path->name);
  return blaming(setting, [&] { return GridDataset(path->file, path->name).reader(shape); });
}

}  // namespace halostep
