#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/corners/input.hpp>
#include <halostep/apps/commands/corners/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/output.hpp>

namespace halostep {
namespace corners {
namespace {

constexpr const char* description = R"(
An IMAGE is a PNG, JPEG or PGM file, a folder of them, or an image or a stack in an array, as
FILE.h5, FILE.h5:/DATASET or FILE.npy. One image is split over the ranks, and several are dealt out.
If some cannot be read, the others are still done and written, and the exit code is 2.

Example:
  mpirun -n 2 halostep corners photo.png --min-distance 5 -o found.h5 --corners found.csv
)";

/// In pixels. The headers of a few evenly spaced images stand for all of them, and only the first
/// rank reads those.
JobSize size_of(const Communicator& comm, const ImageList& images) {
  constexpr double break_even = 5e8;
  constexpr std::int64_t max_samples = 8;
  const std::int64_t samples = comm.is_root() ? std::min(images.size(), max_samples) : 0;
  double largest = 0;
  for (std::int64_t i = 0; i < samples; ++i) {
    try {
      const Image image = images.open(i * images.size() / samples);
      largest = std::max(largest, 1.0 * image.width * image.height);
    } catch (const std::exception&) {
      continue;  // the solver reports it
    }
  }
  return {largest * static_cast<double>(images.size()), break_even};
}

Job start(Context& context, CornersSettings& settings) {
  Request request = read_request(context, settings);
  if (!context.placement.is_settled) settle_device(context, size_of(context.comm, request.images));
  const auto output = std::make_shared<Output>(context, settings.output, 0, Output::Format::table);
  std::vector<std::filesystem::path> tables =
      output->own_files(settings, settings.corners, Output::Format::table);
  const auto stepper =
      std::make_shared<CornersStepper>(context, std::move(request), std::move(tables));
  return {stepper, output};
}

}  // namespace
}  // namespace corners

Command corners_command() {
  Command command = Command::of("corners", "Find the Harris corners of images",
                                corners::description, corners::start);
  command.overlaps_streams = true;
  return command;
}

}  // namespace halostep
