#pragma once

#include <halostep/io/arrays/memory_array.hpp>
#include <halostep/io/hdf5/hdf5.hpp>

namespace halostep {

/// An array of numbers as it lies in a file or in memory. ArrayReader gives it its meaning.
struct StoredArray {
  std::string label;
  Extents shape;
  /// How many neighbours on each axis cost little more to read together than one does.
  Extents chunk;
  hdf5::Handle type;
  bool is_column_major = false;  ///< if so, its writer lists the axes in reverse
  hdf5::Handle dataset{};        ///< which has the attributes; a NumPy file has none
  /// Converts a box that is not empty to an HDF5 memory type.
  std::function<void(const Hyperslab&, hid_t type, void* to)> read{};
  std::map<std::string, std::string> attributes{};  ///< of an array that has no dataset
};

/// The `chunk` of an array that lies in one piece: only its slowest axis splits at no cost.
inline Extents contiguous_chunk(Extents shape) {
  for (std::size_t& length : shape) {
    if (std::exchange(length, 1) > 1) break;
  }
  return shape;
}

/// These throw input errors.
StoredArray stored_dataset(hdf5::Handle dataset, std::string label);
StoredArray stored_npy(const std::filesystem::path& path);
StoredArray stored_memory(const MemoryArray& array, std::string label);

}  // namespace halostep
