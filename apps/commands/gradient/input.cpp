#include <halostep/apps/commands/gradient/input.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/arrays/array_reader.hpp>

namespace halostep::gradient {
namespace {

/// The size of the option's dataset, if it names one. Opening that here finds a wrong name before
/// the mesh is read.
double count_stored_values(Option<NodalSource>& option) {
  const NodalSource source = option.value();
  if (const auto* array = std::get_if<MemoryArray>(&source))
    return static_cast<double>(product_of(array->shape));
  const auto* path = std::get_if<DatasetPath>(&source);
  if (path == nullptr) return 0;
  note_dataset(option, *path);
  return option.setting().with_location([&] {
    double count = 1;
    for (const auto length : ArrayReader(path->file, path->name).shape())
      count *= static_cast<double>(length);
    return count;
  });
}

}  // namespace

Request read_request(const Context& context, GradientSettings& settings) {
  return context.comm.collective_try([&] {
    require(settings.input.given(), "name a mesh: halostep gradient MESH [OPTIONS]");
    return Request{settings.input.input_file(),
                   settings.values.value(),
                   settings.geographic.value(),
                   {settings.cache.value()},
                   count_stored_values(settings.values)};
  });
}

MeshInput read_input(const Context& context, GradientSettings& settings, const Request& request) {
  const ProfileRange range("gradient: read input");
  const auto* mesh = settings.input.setting().in_memory<Mesh>();
  MeshInput input = mesh != nullptr
                        ? MeshInput{*mesh, "z", {}}
                        : read_mesh(context.comm, context.device.threads(), request.mesh);
  const bool is_own_field = settings.values.setting().is("z");
  for (const std::string& warning : input.warnings) settings.warn(warning);
  const auto has_height = [](const Vector3& node) { return node[2] != 0; };
  if (is_own_field &&
      context.comm.max(int{std::ranges::any_of(input.mesh.nodes, has_height)}) == 0) {
    settings.warn(fmt::format("the {} in {} is 0 everywhere; --values gives another field",
                              input.field, request.mesh.string()));
  }
  const Setting& values = settings.values.setting();
  if (!is_own_field) input.field = values.is_in_memory() ? "values" : values.text();
  return input;
}

}  // namespace halostep::gradient
