#pragma once
// A Snapshot as the datasets of its file, in arrays that Python owns. saving.cpp goes the other
// way.

#include <halostep/apps/python/native/module.hpp>
#include <halostep/core/device.hpp>
#include <halostep/io/results/snapshot.hpp>

namespace halostep::python {

/// Copies snapshots out of a solver. Each dataset becomes the arguments of a Dataset of
/// _datasets.py. It needs the GIL, which it releases while it reads.
class DatasetCopier {
 public:
  /// `allocate_on_gpu` is None for NumPy's arrays, and otherwise as in _libraries.py.
  DatasetCopier(Device device, py::object allocate_on_gpu);

  /// Keeps the lists that are one frame of a series, for the final result.
  void keep_frame(const Snapshot& snapshot);
  /// A dictionary of these:
  ///
  ///   spread  the datasets of which each rank has a block
  ///   whole   those that the first rank has
  ///   attrs   the attributes
  ///   layout  the geometry, and the role of each dataset
  [[nodiscard]] py::dict copy(const Snapshot& snapshot) const;

 private:
  template <class T>
  [[nodiscard]] py::object read_field(const BoxReader<T>& read, const Box& box, int components,
                                      const Extents& shape) const;
  void add_fields(const Snapshot& snapshot, const DistributedData& data,
                  const py::dict& result) const;
  void add_lists(const DistributedData& data, const py::dict& result) const;

  Device device_;
  py::object allocate_on_gpu_;
  py::dict series_;
};

/// Calls `visit` with an empty span of the type that NumPy's array has, which is one of `Types`.
template <class... Types, class Visit>
void with_element_type(py::handle array, const Visit& visit) {
  const MemoryArray memory = memory_of(array);
  const auto matches = [&]<class T>(std::span<const T> tag) {
    const char integer = std::is_signed_v<T> ? 'i' : 'u';
    if (memory.width != sizeof(T) || memory.kind != (std::is_floating_point_v<T> ? 'f' : integer))
      return false;
    visit(tag);
    return true;
  };
  if (!(matches(std::span<const Types>()) || ...))
    throw py::value_error("a dataset does not have the type that the run gave it");
}

}  // namespace halostep::python
