#include <halostep/io/images/array_images.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/io/arrays/axis_order.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/hdf5/hdf5_input.hpp>

namespace halostep {
namespace {

/// Two layers of chunks are kept, since threads do not take their frames quite in order.
constexpr std::size_t image_blocks = 2;
constexpr std::size_t max_image_block_bytes = 1'000'000'000;

bool is_image_dataset(hid_t file, const std::string& name) {
  const hdf5::Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const Extents shape = hdf5::shape_of(dataset);
  // MATLAB gives even a scalar two axes.
  if (H5Aexists(dataset, "MATLAB_class") > 0)
    return std::ranges::count_if(shape, [](std::size_t length) { return length > 1; }) >= 2;
  return shape.size() == 2 || shape.size() == 3 || (shape.size() == 4 && shape.back() <= 4);
}

std::string only_image_in(const std::filesystem::path& path) {
  const hdf5::Handle file = hdf5::open_input(path);
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const auto* object, void* list) -> herr_t {
    if (object->type == H5O_TYPE_DATASET)
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  hdf5::check(H5Ovisit2(file, H5_INDEX_NAME, H5_ITER_NATIVE, note, &names, H5O_INFO_BASIC));
  std::ranges::sort(names);
  std::erase_if(names, [&](const std::string& name) { return !is_image_dataset(file, name); });
  require(!names.empty(), "{} holds no dataset of two or three dimensions", path.string());
  require(names.size() == 1, "{0} holds several images ({1}); name one, as in {0}:{2}",
          path.string(), excerpt(fmt::to_string(fmt::join(names, ", "))), names.front());
  return names.front();
}

ArrayReader as_image_stack(ArrayReader array) {
  const std::vector<int> order = image_axis_order(array);
  require(!order.empty() && std::ranges::min(array.shape()) > 0,
          "{} has shape ({}), but images have shape (height, width) or (frames, height, width), "
          "and then 3 or 4 for colour",
          array.label(), fmt::join(array.shape(), ", "));
  array.encoding().ignore_default_integer_fill();
  return array.arranged(order);
}

/// The largest value of an unsigned integer of 8 or 16 bits is white. In any other type, 1 is.
float white_of(const ArrayReader& array) {
  const hid_t type = array.stored_type();
  if (H5Tget_class(type) != H5T_INTEGER || array.encoding().is_packed() ||
      (H5Tget_sign(type) == H5T_SGN_NONE) == array.encoding().changes_sign() ||
      array.text_attribute("MATLAB_class") == "logical")
    return 1;
  if (H5Tget_size(type) == 1) return 255;
  return H5Tget_size(type) == 2 ? 65535 : 1;
}

}  // namespace

ArrayImages ArrayImages::open(const std::filesystem::path& file, std::string name) {
  if (name.empty() && !has_extension(file, {".npy"})) name = only_image_in(file);
  return {ArrayReader(file, name), name};
}

ArrayImages::ArrayImages(ArrayReader pixels, std::string name)
    : name_(std::move(name)),
      frames_(as_image_stack(std::move(pixels)), max_image_block_bytes, image_blocks) {
  const ArrayReader& array = frames_.array();
  format_ = {static_cast<int>(array.shape().back()), white_of(array),
             !array.encoding().is_identity()};
  std::ignore = header(0);  // report a wrong size once, not for every frame
}

Image ArrayImages::header(std::size_t frame) const {
  const ArrayReader& array = frames_.array();
  const bool is_stack = array.axes().front().stored >= 0;
  return format_.image(array.axes()[2].length, array.axes()[1].length,
                       is_stack ? fmt::format("{}[{}]", array.label(), frame) : array.label());
}

Hyperslab ArrayImages::rows_of(std::size_t frame, int first, int count) const {
  HALOSTEP_ASSERT(frame < frames() && first >= 0 && count >= 0);
  const Extents shape = frames_.array().shape();
  return {{frame, static_cast<std::size_t>(first), 0, 0},
          {1, static_cast<std::size_t>(count), shape[2], shape[3]}};
}

int ArrayImages::rows_per_block(int count) const {
  const std::vector<ArrayReader::Axis>& axes = frames_.array().axes();
  // Frames are read ahead only if each is asked for in one piece.
  if (frames() > 1 && axes[0].chunk > 1) return count;
  // A block grows from the first size towards the second to take in whole chunks.
  constexpr std::size_t min_samples = 1 << 22;
  constexpr std::size_t max_samples = 1 << 26;
  const std::size_t row = axes[2].length * axes[3].length;
  const std::size_t rows = std::clamp(axes[1].chunk, min_samples / row, max_samples / row);
  return std::min(static_cast<int>(rows), count);
}

template <class Sample>
void ArrayImages::convert_rows(std::size_t frame, int first, int count, void* to) {
  const int width = header(frame).width;
  const int block = rows_per_block(count);
  std::vector<Sample> samples(rows_of(frame, first, block).size());
  for (int done = 0; done < count; done += block) {
    const int rows = std::min(block, count - done);
    if constexpr (std::is_same_v<Sample, double>)
      frames_.read(rows_of(frame, first + done, rows), samples);
    else
      frames_.read_stored(rows_of(frame, first + done, rows), H5T_NATIVE_FLOAT, samples.data());
    for (std::int64_t y = 0; y < rows; ++y)
      format_.convert(&samples[y * width * format_.channels], width, to, done + y);
  }
}

void ArrayImages::read_rows(std::size_t frame, int first, int count, void* to) {
  const ProfileRange range("io: read image");
  if (format_.is_decoded) return convert_rows<double>(frame, first, count, to);
  if (format_.channels > 1) return convert_rows<float>(frame, first, count, to);
  const std::array types{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_FLOAT};
  frames_.read_stored(rows_of(frame, first, count), types[static_cast<int>(format_.pixel_type())],
                      to);
}

}  // namespace halostep
