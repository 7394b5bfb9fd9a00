#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include <halostep/core/image.hpp>
#include <halostep/io/arrays/memory_array.hpp>

namespace halostep {

class ArrayImages;

/// Where an image is kept.
struct ImagePlace {
  std::filesystem::path file;
  std::string dataset{};  ///< in an HDF5 file
  std::int64_t frame = 0;
};

/// The images that a user's names stand for: files, folders, FILE.h5[:/DATASET] and FILE.npy.
/// What is wrong with one of them shows only when it is opened, so the others can be used.
class ImageList {
 public:
  static constexpr std::int64_t max_images = 10'000'000;

  ImageList();

  /// Adds the images that a name stands for.
  void append(const std::filesystem::path& name);
  /// Adds an image that is in memory. Its place has no file.
  void append(Image image);
  /// The same for the images of an array. One that has the wrong shape is an error at once.
  void append(const MemoryArray& pixels, std::string label);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  [[nodiscard]] ImagePlace place(std::int64_t index) const;
  /// Threads may open and read different images at once.
  [[nodiscard]] Image open(std::int64_t index) const;

 private:
  struct Entry {
    std::int64_t first;  ///< the index of its first frame
    ImagePlace place;
    std::string error{};
    std::shared_ptr<const Image> in_memory{};
    std::shared_ptr<ArrayImages> array{};  ///< in memory
  };
  class SharedArrayReader;

  void add_folder(const std::filesystem::path& folder);
  void add_file(const std::filesystem::path& name);
  void add_frames(Entry entry, std::size_t frames, const std::string& name);
  /// A name that cannot be added counts as one image, which cannot be opened.
  void attempt(const std::filesystem::path& name, decltype(&ImageList::add_file) add);
  [[nodiscard]] const Entry& entry_of(std::int64_t index) const;

  std::vector<Entry> entries_;
  std::int64_t size_ = 0;
  std::shared_ptr<SharedArrayReader> array_reader_;
};

}  // namespace halostep
