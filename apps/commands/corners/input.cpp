#include <halostep/apps/commands/corners/input.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::corners {
namespace {

Options read_options(const CornersSettings& settings) {
  const std::int64_t limit = settings.max_corners.value();
  return {settings.window.value(), settings.harris_k.value(), settings.quality.value(),
          settings.min_distance.value(), limit == 0 ? std::nullopt : std::optional(limit)};
}

ImageList list_images(CornersSettings& settings) {
  require(settings.input.given(), "name an image: halostep corners IMAGE... [OPTIONS]");
  const std::vector<std::filesystem::path> names = settings.input.input_paths();
  ImageList images;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Setting& value = settings.input.each()[i];
    if (const auto* image = value.in_memory<Image>())
      images.append(*image);
    else if (const auto* array = value.in_memory<MemoryArray>())
      value.with_location([&] { images.append(*array, "the array"); });
    else
      images.append(names[i]);
  }
  for (const std::filesystem::path& file : images.files()) settings.input.note_input(file);
  return images;
}

}  // namespace

Request read_request(const Context& context, CornersSettings& settings) {
  const ProfileRange range("corners: read input");
  return context.comm.collective_try(
      [&] { return Request{read_options(settings), list_images(settings)}; });
}

}  // namespace halostep::corners
