#pragma once

#include <halostep/io/arrays/read_ahead.hpp>
#include <halostep/io/images/sample_format.hpp>

namespace halostep {

/// An image or a stack in a user's array: ([frames,] height, width [, 3 or 4 colours]). A missing
/// value becomes NaN, which masks its pixel. Failures are input errors.
class ArrayImages {
 public:
  /// Without a name, the file must be a NumPy file or hold only one such dataset.
  static ArrayImages open(const std::filesystem::path& file, std::string name);
  /// `name` is that of its dataset, if it has one.
  ArrayImages(ArrayReader pixels, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t frames() const { return frames_.array().axes().front().length; }
  /// An image with its size and name, but no function to read its rows.
  [[nodiscard]] Image header(std::size_t frame) const;
  void read_rows(std::size_t frame, int first, int count, void* to);

 private:
  [[nodiscard]] Hyperslab rows_of(std::size_t frame, int first, int count) const;
  /// How many rows to turn into grey at a time.
  [[nodiscard]] int rows_per_block(int count) const;
  template <class Sample>
  void convert_rows(std::size_t frame, int first, int count, void* to);

  std::string name_;
  ReadAhead frames_;
  SampleFormat format_;
};

}  // namespace halostep
