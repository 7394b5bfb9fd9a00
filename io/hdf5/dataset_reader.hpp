#pragma once

#include <halostep/core/grid_function.hpp>
#include <halostep/io/arrays/coordinates.hpp>

namespace halostep {

/// Values at the nodes of a grid, from an ArrayReader of shape (nz, ny, nx). Named axes may be in
/// any order, and one whose coordinates fall is reversed. Failures are input errors.
class GridDataset {
 public:
  GridDataset(const std::filesystem::path& file, const std::string& name);
  /// For an array in memory.
  explicit GridDataset(ArrayReader array);

  [[nodiscard]] bool is_in_memory() const { return file_.empty(); }
  [[nodiscard]] const ArrayReader& array() const { return array_; }
  [[nodiscard]] Index3 shape() const;
  /// Those of the grid's x, y or z. An axis that has none attached takes the file's dataset of that
  /// name, if it fits. They fall only in that case, since such a guess does not reverse the data.
  [[nodiscard]] std::optional<AxisCoordinates> coordinates(int axis) const;
  /// Throws if the dataset does not have the grid's shape. The reader keeps the file open. It is a
  /// DescribedReader, and gives NaN for a missing value.
  [[nodiscard]] BoxReader<double> reader(Index3 grid_shape) const;
  /// Makes later readers give the number that is stored for a missing value.
  void ignore_missing() { array_.encoding().ignore_missing(); }

 private:
  std::filesystem::path file_;
  std::string group_;
  Extents file_shape_;
  ArrayReader array_;                                       ///< with three axes
  std::array<std::optional<AxisCoordinates>, 3> attached_;  ///< of x, y and z
};

}  // namespace halostep
