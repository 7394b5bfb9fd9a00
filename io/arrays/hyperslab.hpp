#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace halostep {

/// An index into an array, or its shape. The last axis runs fastest.
using Extents = std::vector<std::size_t>;

inline std::size_t product_of(std::span<const std::size_t> extents) {
  return std::reduce(extents.begin(), extents.end(), std::size_t{1}, std::multiplies());
}

/// The distance between neighbours on each axis of a packed array, in elements.
inline std::vector<std::ptrdiff_t> strides_of(std::span<const std::size_t> shape) {
  std::vector<std::ptrdiff_t> strides(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    strides[axis] = static_cast<std::ptrdiff_t>(product_of(shape.subspan(axis + 1)));
  return strides;
}

inline std::ptrdiff_t offset_at(std::span<const std::size_t> index,
                                std::span<const std::ptrdiff_t> strides) {
  std::ptrdiff_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    offset += static_cast<std::ptrdiff_t>(index[axis]) * strides[axis];
  return offset;
}

/// Calls `visit` with `first` plus the strided offset of each index below `count`, in order.
template <class Visit>
void for_each_offset(std::span<const std::size_t> count, std::span<const std::ptrdiff_t> strides,
                     std::ptrdiff_t first, const Visit& visit) {
  Extents index(count.size());
  for (std::size_t left = product_of(count); left > 0; --left) {
    visit(first);
    for (std::size_t axis = count.size(); axis-- > 0;) {
      first += strides[axis];
      if (++index[axis] < count[axis]) break;
      first -= strides[axis] * static_cast<std::ptrdiff_t>(count[axis]);
      index[axis] = 0;
    }
  }
}

/// Copies `count` elements on each axis into packed memory. An element has a `width` of 1, 2, 4 or
/// 8 bytes, and the strides are in bytes.
void pack_strided(const std::byte* from, std::size_t width, std::span<const std::size_t> count,
                  std::span<const std::ptrdiff_t> strides, std::byte* to);

/// A box of an array with any number of axes.
struct Hyperslab {
  Extents start;
  Extents count;

  static Hyperslab whole(const Extents& shape) { return {Extents(shape.size()), shape}; }

  [[nodiscard]] std::size_t size() const { return product_of(count); }
  /// The index in the array of the box's element number `place`.
  [[nodiscard]] Extents index_of(std::size_t place) const {
    Extents index = start;
    for (std::size_t axis = count.size(); axis-- > 0; place /= count[axis])
      index[axis] += place % count[axis];
    return index;
  }

  friend bool operator==(const Hyperslab&, const Hyperslab&) = default;
};

}  // namespace halostep
