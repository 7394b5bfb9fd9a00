#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <halostep/io/arrays/hyperslab.hpp>

namespace halostep {

/// An array of numbers in a caller's host memory, in any layout, as NumPy describes one. An
/// ArrayReader reads it by the rules for files. It does not own the numbers.
struct MemoryArray {
  /// What netCDF would store with a dimension.
  struct Axis {
    std::string name{};
    std::vector<double> coordinates{};                ///< empty if there are none
    std::map<std::string, std::string> attributes{};  ///< of the coordinates, such as "units"
  };

  const std::byte* data = nullptr;
  char kind = 'f';        ///< 'f' for floating point, 'i' or 'u' for an integer, or 'b' for a bool
  std::size_t width = 8;  ///< the bytes of a number: 4 or 8, or for an integer also 1 or 2
  Extents shape{};
  std::vector<std::ptrdiff_t> strides{};  ///< in bytes, and of either sign; empty for C order
  std::vector<Axis> axes{};               ///< empty if they have no names
  std::string units{};                    ///< of the numbers, or empty
};

}  // namespace halostep
