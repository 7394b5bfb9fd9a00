#include <halostep/io/images/image_list.hpp>

#include <mutex>
#include <optional>

#include <halostep/core/detail/assert.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/images/array_images.hpp>
#include <halostep/io/images/image_file.hpp>

namespace halostep {
namespace {

bool has_array_name(const std::filesystem::path& path) {
  return has_extension(path, {".h5", ".hdf5", ".hdf", ".nxs", ".nc", ".nc4", ".mat", ".npy"});
}

ImagePlace place_named(const std::filesystem::path& name) {
  const std::string text = name.string();
  std::size_t colon = text.rfind(":/");
  if (colon == std::string::npos && has_array_name(text.substr(0, text.rfind(':'))))
    colon = text.rfind(':');
  if (std::error_code unknown; colon == std::string::npos || exists(name, unknown)) return {name};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

}  // namespace

/// Serialises the calls of HDF5, whose parallel build is not thread-safe. The dataset that was used
/// last stays open for its next frame.
class ImageList::SharedArrayReader {
 public:
  template <class Work>
  auto with(const Entry& entry, const Work& work) {
    const std::scoped_lock lock(mutex_);
    if (entry.array) return work(*entry.array);
    const ImagePlace& place = entry.place;
    if (!open_ || place.file != file_ || place.dataset != open_->name()) {
      open_.reset();
      open_.emplace(ArrayImages::open(place.file, place.dataset));
      file_ = place.file;
    }
    return work(*open_);
  }

 private:
  std::mutex mutex_;
  std::filesystem::path file_;
  std::optional<ArrayImages> open_;
};

ImageList::ImageList() : array_reader_(std::make_shared<SharedArrayReader>()) {}

void ImageList::append(const std::filesystem::path& name) {
  std::error_code unknown;
  attempt(name, is_directory(name, unknown) ? &ImageList::add_folder : &ImageList::add_file);
}

void ImageList::append(Image image) {
  entries_.push_back({size_++, {}, {}, std::make_shared<const Image>(std::move(image))});
}

void ImageList::append(const MemoryArray& pixels, std::string label) {
  const auto images = std::make_shared<ArrayImages>(ArrayReader(pixels, std::move(label)), "");
  add_frames({.first = size_, .place = {}, .array = images}, images->frames(), "an array");
}

void ImageList::attempt(const std::filesystem::path& name, decltype(&ImageList::add_file) add) {
  try {
    (this->*add)(name);
  } catch (const hdf5::Failure& failure) {
    entries_.push_back({size_++, place_named(name),
                        fmt::format("{} is damaged: {}", name.string(), failure.what())});
  } catch (const Error& error) {
    entries_.push_back({size_++, place_named(name), error.what()});
  }
}

void ImageList::add_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> found;
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && has_extension(entry, {".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pnm"}))
      found.push_back(entry);
  }
  require(!failure, "cannot read {}: {}", folder.string(), failure.message());
  require(!found.empty(), "the folder {} has no PNG, JPEG or PGM file", folder.string());
  std::ranges::sort(found);
  for (const std::filesystem::path& file : found) add_file(file);
}

void ImageList::add_file(const std::filesystem::path& name) {
  Entry entry{size_, place_named(name)};
  std::size_t frames = 1;
  if (!entry.place.dataset.empty() || has_array_name(entry.place.file)) {
    array_reader_->with(entry, [&](const ArrayImages& images) {
      entry.place.dataset = images.name();
      frames = images.frames();
    });
  }
  add_frames(std::move(entry), frames, name.string());
}

void ImageList::add_frames(Entry entry, std::size_t frames, const std::string& name) {
  require(std::cmp_less_equal(frames, max_images - size_),
          "{} brings the run over its limit of {} images", name, max_images);
  size_ += static_cast<std::int64_t>(frames);
  entries_.push_back(std::move(entry));
}

const ImageList::Entry& ImageList::entry_of(std::int64_t index) const {
  HALOSTEP_ASSERT(index >= 0 && index < size_);
  return *std::prev(std::ranges::upper_bound(entries_, index, {}, &Entry::first));
}

std::vector<std::filesystem::path> ImageList::files() const {
  std::vector<std::filesystem::path> all;
  for (const Entry& entry : entries_) {
    if (!entry.in_memory && !entry.array) all.push_back(entry.place.file);
  }
  return all;
}

ImagePlace ImageList::place(std::int64_t index) const {
  const Entry& entry = entry_of(index);
  return {entry.place.file, entry.place.dataset, index - entry.first};
}

Image ImageList::open(std::int64_t index) const {
  const Entry& entry = entry_of(index);
  if (!entry.error.empty()) throw input_error(entry.error);
  if (entry.in_memory) return *entry.in_memory;
  const ImagePlace where = place(index);
  if (!entry.array && where.dataset.empty() && !has_array_name(where.file))
    return open_image_file(where.file);
  Image image =
      array_reader_->with(entry, [&](const ArrayImages& all) { return all.header(where.frame); });
  image.read = [reader = array_reader_, entry, frame = where.frame](int first, int count,
                                                                    void* to) {
    reader->with(entry, [&](ArrayImages& all) { all.read_rows(frame, first, count, to); });
  };
  return image;
}

}  // namespace halostep
