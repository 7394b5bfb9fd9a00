#pragma once
// The names and coordinates of a dataset's axes. netCDF-4 keeps them as HDF5 dimension scales.

#include <halostep/io/arrays/memory_array.hpp>
#include <halostep/io/hdf5/hdf5.hpp>

namespace halostep {

/// What an axis measures. The first three are numbered as the axes of a grid are.
enum class AxisRole : std::uint8_t { x, y, z, time, unknown };

struct CfAxis {
  std::string name{};  ///< empty if the file gives none
  AxisRole role = AxisRole::unknown;
  hdf5::Handle coordinates{};     ///< a dataset with a number for each index, if there is one
  MemoryArray::Axis in_memory{};  ///< in its place, for an array in memory
};

/// One for each axis of the dataset. A role comes from the attributes that chapter 4 of the CF
/// conventions lists, or from a usual name such as x, lon or depth.
std::vector<CfAxis> cf_axes_of(hid_t dataset);
/// The same for an array in memory. It is empty if the axes have no names.
std::vector<CfAxis> cf_axes_of(const MemoryArray& array);

/// Whether a dataset only stands for a netCDF dimension that has no variable, and holds no values.
bool is_bare_dimension(hid_t dataset);

}  // namespace halostep
