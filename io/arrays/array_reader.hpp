#pragma once

#include <memory>
#include <optional>

#include <halostep/io/arrays/cf_axes.hpp>
#include <halostep/io/arrays/cf_encoding.hpp>
#include <halostep/io/arrays/stored_array.hpp>

namespace halostep {

/// An array of numbers in a user's HDF5, netCDF-4, MATLAB 7.3 or NumPy file, or in memory, as its
/// writer meant it. Its axes are in the order in which the writer lists them, so a MATLAB column is
/// (n, 1). Each rank opens it for itself, and reads only the boxes that it asks for. Copies share
/// the open file. Failures are input errors that name the file and the dataset.
class ArrayReader {
 public:
  struct Axis {
    std::size_t length = 1;
    std::size_t chunk = 1;  ///< see StoredArray::chunk
    std::string name{};     ///< empty if the file gives none
    AxisRole role = AxisRole::unknown;
    int stored = -1;  ///< its place among the file's axes, or -1 for one that `arranged` added
    bool is_reversed = false;
  };

  /// `name` is a dataset's path in the file, and is empty for a NumPy file.
  ArrayReader(const std::filesystem::path& file, const std::string& name);
  /// The array's numbers must outlive the reader.
  ArrayReader(const MemoryArray& array, std::string label);

  /// FILE:NAME, for messages.
  [[nodiscard]] const std::string& label() const { return stored_->label; }
  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] Extents shape() const;
  [[nodiscard]] hid_t stored_type() const { return stored_->type; }
  /// It is empty if the array has no such text, as for "units".
  [[nodiscard]] std::string text_attribute(const std::string& name) const;
  [[nodiscard]] bool is_from_matlab() const { return !text_attribute("MATLAB_class").empty(); }
  [[nodiscard]] const CfEncoding& encoding() const { return encoding_; }
  [[nodiscard]] CfEncoding& encoding() { return encoding_; }
  /// The variable that gives the position of each index on an axis, in the file's order.
  [[nodiscard]] std::optional<ArrayReader> coordinates(std::size_t axis) const;

  /// The same array with its axes in another order. An entry of -1 adds an axis of length 1, and
  /// one of that length may be left out.
  [[nodiscard]] ArrayReader arranged(std::span<const int> order) const;
  /// From now on, an index on this axis counts from its other end.
  void reverse(std::size_t axis) { axes_[axis].is_reversed = !axes_[axis].is_reversed; }

  /// Gives the values of a box, with the last axis running fastest. A missing value is NaN.
  void read(const Hyperslab& box, std::span<double> values) const;
  [[nodiscard]] std::vector<double> read(const Hyperslab& box) const;
  /// The same without decoding, in any of HDF5's memory types.
  void read_stored(const Hyperslab& box, hid_t type, void* to) const;

  /// For an index whose value is NaN, as in "f.nc:/u[y=1, x=0] is missing: it equals the
  /// _FillValue, -9999". It gives the index as the file has it.
  [[nodiscard]] std::string describe_nan(const Extents& index) const;
  /// Throws that description for the first NaN among the values that were read from a box.
  void refuse_nan(const Hyperslab& box, std::span<const double> values) const;

 private:
  /// A dataset has axes of its own.
  explicit ArrayReader(StoredArray stored, std::vector<CfAxis> axes = {});
  [[nodiscard]] ArrayReader coordinates_in_memory(const MemoryArray::Axis& axis) const;
  [[nodiscard]] Hyperslab stored_box(const Hyperslab& box) const;

  std::shared_ptr<const StoredArray> stored_;
  std::shared_ptr<const std::vector<CfAxis>> stored_axes_;
  CfEncoding encoding_;
  std::vector<Axis> axes_;
};

/// The array, or nothing if it cannot be opened. This is for those that a file need not have.
std::optional<ArrayReader> optional_array(const std::filesystem::path& file,
                                          const std::string& name);

}  // namespace halostep
