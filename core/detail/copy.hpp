#pragma once

#include <span>

#include <halostep/core/detail/buffer.hpp>
#include <halostep/core/detail/view.hpp>

namespace halostep {

/// Copies a box between two views on the same device. On a GPU the work is queued.
void copy(const Device& device, RawView from, RawView to, const Box& box);

template <class T>
void copy(const Device& device, View<const T> from, View<T> to, const Box& box) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read
  copy(device, View<T>{const_cast<T*>(from.data), from.origin, from.row, from.plane}, to, box);
}

/// Brings the values that `produce(view)` writes for a box on the device into host memory.
template <class T, class Producer>
void download(const Device& device, const Box& box, std::span<T> to, const Producer& produce) {
  if (!device.is_gpu()) return produce(packed_view(to.data(), box));
  const Buffer<T> staging(device, to.size());
  produce(packed_view(staging.data(), box));
  transfer(device, staging.data(), to.data(), to.size_bytes());
}

}  // namespace halostep
