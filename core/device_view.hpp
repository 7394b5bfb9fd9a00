#pragma once

#include <cstdint>

#include <halostep/core/device.hpp>
#include <halostep/core/grid_function.hpp>

namespace halostep {

/// The values of a box of nodes in the memory of a Device, which is GPU memory for a GPU. They lie
/// one after another, with x running fastest. The view does not own them.
///
/// Work on your own CUDA streams that touches the values must be complete before halostep is given
/// the view.
template <class T>
struct DeviceView {
  T* data = nullptr;   ///< the first value of the box's first node
  Box box{};           ///< the nodes
  int components = 1;  ///< the values of each node, which lie together: 3 for a vector
};

/// A reader for an array of one component on a device, which must outlive the reader. A solver on
/// that GPU copies from the array without passing through the host.
BoxReader<double> reader_on(const Device& device, DeviceView<const double> values);

/// Fills an array on a device from a reader, and returns when that is done. If the reader is that
/// of an obstacle, field or particles solver on that GPU, nothing passes through the host.
void read_into(const Device& device, const BoxReader<double>& read, DeviceView<double> to);
/// The same for small whole numbers, such as the contact set.
void read_into(const Device& device, const BoxReader<std::int8_t>& read,
               DeviceView<std::int8_t> to);

}  // namespace halostep
