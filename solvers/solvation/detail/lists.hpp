#pragma once

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/parallel/bisect.hpp>

namespace halostep::solvation {

/// Numbered lists of any lengths, which lie end to end.
template <class T>
struct ListsView {
  int count = 0;
  const int* starts = nullptr;  ///< of each list among the items, and last where they end
  const T* items = nullptr;

  HALOSTEP_HOST_DEVICE std::span<const T> operator[](int list) const {
    return {items + starts[list], items + starts[list + 1]};
  }
  /// The list that holds an item.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int list_of(int item) const {
    return partition_point(0, count, [&](int list) { return starts[list + 1] <= item; });
  }
};

/// Their memory on a device.
template <class T>
struct Lists {
  Buffer<int> starts;
  Buffer<T> items;

  [[nodiscard]] int total() const { return static_cast<int>(items.span().size()); }
  [[nodiscard]] ListsView<T> view() const {
    return {static_cast<int>(starts.span().size()) - 1, starts.data(), items.data()};
  }
};

}  // namespace halostep::solvation
