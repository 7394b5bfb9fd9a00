#include <bit>

#include <halostep/core/detail/assert.hpp>
#include <halostep/io/arrays/stored_array.hpp>
#include <halostep/io/hdf5/hdf5_input.hpp>

namespace halostep {
namespace {

hdf5::Handle number_type(char kind, std::size_t width) {
  const std::array signed_types{H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                                H5T_NATIVE_INT64};
  const std::array unsigned_types{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32,
                                  H5T_NATIVE_UINT64};
  HALOSTEP_ASSERT(std::has_single_bit(width) && width <= 8 && (kind != 'f' || width >= 4));
  if (kind == 'f') return hdf5::Handle(H5Tcopy(width == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  // A bool counts as signed, so that an image takes 1 for white, and not 255.
  return hdf5::Handle(
      H5Tcopy((kind == 'u' ? unsigned_types : signed_types)[std::countr_zero(width)]));
}

}  // namespace

StoredArray stored_memory(const MemoryArray& array, std::string label) {
  hdf5::silence();
  std::vector<std::ptrdiff_t> strides = array.strides;
  if (strides.empty()) {
    strides = strides_of(array.shape);
    for (std::ptrdiff_t& stride : strides) stride *= static_cast<std::ptrdiff_t>(array.width);
  }
  hdf5::Handle type = number_type(array.kind, array.width);
  const auto read = [data = array.data, width = array.width, strides, stored = hid_t{type}](
                        const Hyperslab& box, hid_t wanted, void* to) {
    std::vector<std::byte> wide(width > H5Tget_size(wanted) ? box.size() * width : 0);
    std::byte* numbers = wide.empty() ? static_cast<std::byte*>(to) : wide.data();
    pack_strided(data + offset_at(box.start, strides), width, box.count, strides, numbers);
    hdf5::convert(numbers, stored, box.size(), wanted, to);
  };
  return {.label = std::move(label),
          .shape = array.shape,
          .chunk = Extents(array.shape.size(), 1),
          .type = std::move(type),
          .read = read,
          .attributes = {{"units", array.units}}};
}

}  // namespace halostep
