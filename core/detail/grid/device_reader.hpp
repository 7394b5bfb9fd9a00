#pragma once
// BoxReaders whose values lie on a device. Called as readers, they fill host memory like any other.
// Code on the same device finds them through `BoxReader::target`, and bypasses the host.

#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/device_view.hpp>

namespace halostep {

/// A user's array.
struct ArrayOnDevice {
  Device device;
  /// Copies of the reader share it, so its owner can replace the array until the first read.
  std::shared_ptr<const DeviceView<const double>> values;

  /// Queues the copy on a stream of the array's device.
  void copy_to(const Device& queue, const Box& box, View<double> to) const;
  void operator()(const Box& box, std::span<double> to) const;
};

/// The array behind a reader, if there is one in the memory of `device`.
inline const ArrayOnDevice* array_beside(const Device& device, const BoxReader<double>& read) {
  const auto* array = read.target<ArrayOnDevice>();
  return array != nullptr && array->device.is_gpu() == device.is_gpu() ? array : nullptr;
}

/// A solver's result, which is computed on its device when it is read.
template <class T>
struct DeviceReader {
  Device device;
  BoxReader<T> write;  ///< queues the work that fills the device's memory

  void operator()(const Box& box, std::span<T> to) const {
    download(device, box, to, [&](View<T> packed) { write(box, {packed.data, to.size()}); });
  }
};

/// The DeviceReader behind a reader, if there is one for the memory of `device`.
template <class T>
const DeviceReader<T>* producer_beside(const Device& device, const BoxReader<T>& read) {
  const auto* producer = read.template target<DeviceReader<T>>();
  return producer != nullptr && producer->device.is_gpu() == device.is_gpu() ? producer : nullptr;
}

/// Fills a view from any reader; see read_into.
template <class T>
void fill_view(const Device& device, const BoxReader<T>& read, DeviceView<T> to) {
  if (to.box.empty()) return;
  const auto values_in = [&](const Box& box) {
    return static_cast<std::size_t>(box.size() * to.components);
  };
  if (const auto* producer = producer_beside(device, read)) {
    device.synchronize();
    producer->write(to.box, {to.data, values_in(to.box)});
    return producer->device.synchronize();
  }
  std::vector<T> staging;
  for (const Box& slab : slabs(to.box, slowest_long_axis(to.box))) {
    staging.resize(device.is_gpu() ? values_in(slab) : 0);
    read(slab, {device.is_gpu() ? staging.data() : to.data, values_in(slab)});
    transfer(device, staging.data(), to.data, staging.size() * sizeof(T));
    to.data += values_in(slab);
  }
}

}  // namespace halostep
