#pragma once
// Grid data of which each rank holds one block, in a layout of the caller's choice. A solver has
// its own layout, so the blocks are redistributed before it reads them.

#include <halostep/apps/run/command.hpp>
#include <halostep/core/detail/grid/device_reader.hpp>

namespace halostep {

class GridBlock {
 public:
  /// The ranks' blocks must cover the grid once, and lie on the same kind of device.
  static GridArray array_of(const Device& device, Index3 shape, DeviceView<const double> own);

  GridBlock(Device device, Index3 shape, DeviceView<const double> own);

  /// From now on, the array's reader gives these nodes. Collective.
  void fetch(const Communicator& comm, const Box& wanted, HaloRoute route);
  /// Of the whole array, as checksum_of gives it. Collective.
  [[nodiscard]] std::uint64_t checksum(const Communicator& comm) const;

 private:
  Device device_;
  Index3 shape_;
  DeviceView<const double> own_;
  Buffer<double> fetched_;
  std::shared_ptr<DeviceView<const double>> readable_;
};

/// Fetches the options' blocks, if there are any. `input_box` gives the nodes of a grid of `shape`
/// that this rank's solver will read. A coarser array is interpolated onto those. Collective.
void fetch_blocks(const Context& context, Index3 shape, const std::function<Box()>& input_box);

}  // namespace halostep
