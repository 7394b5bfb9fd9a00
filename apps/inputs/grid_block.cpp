#include <halostep/apps/inputs/grid_block.hpp>

#include <halostep/apps/inputs/interpolated_reader.hpp>
#include <halostep/comm/detail/grid/redistribution.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/io/results/checkpoint_file.hpp>

namespace halostep {

GridArray GridBlock::array_of(const Device& device, Index3 shape, DeviceView<const double> own) {
  const auto block = std::make_shared<GridBlock>(device, shape, own);
  return {shape, ArrayOnDevice{device, block->readable_}, block};
}

GridBlock::GridBlock(Device device, Index3 shape, DeviceView<const double> own)
    : device_(std::move(device)),
      shape_(shape),
      own_(own),
      readable_(std::make_shared<DeviceView<const double>>(own)) {}

void GridBlock::fetch(const Communicator& comm, const Box& wanted, HaloRoute route) {
  // The grid moves in slabs, which bounds the buffers of the messages.
  constexpr std::int64_t nodes_per_round = 1 << 26;
  if (comm.min(wanted.empty() || (wanted & own_.box) == wanted)) return;
  require_memory(comm, device_, sizeof(double) * static_cast<double>(wanted.size()),
                 "moving an array's blocks to the ranks that solve there");
  fetched_ = comm.collective_try([&] { return Buffer<double>(device_, wanted.size()); });
  const std::vector<Box> held = comm.all_gather(own_.box);
  const std::vector<Box> needed = comm.all_gather(wanted);
  const Box grid{{}, shape_};
  for (const Box& slab : slabs(grid, slowest_long_axis(grid), nodes_per_round)) {
    Redistribution round(
        comm, device_, route, [&](int rank) { return held[rank] & slab; },
        [&](int rank) { return needed[rank] & slab; });
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read
    round.move(packed_view(const_cast<double*>(own_.data), own_.box),
               packed_view(fetched_.data(), wanted));
    device_.synchronize();
  }
  *readable_ = {fetched_.data(), wanted};
}

std::uint64_t GridBlock::checksum(const Communicator& comm) const {
  return checksum_of(comm, shape_, reader_on(device_, own_), own_.box);
}

void fetch_blocks(const Context& context, Index3 shape, const std::function<Box()>& input_box) {
  std::optional<Box> nodes;
  for (const OptionRecord* option : context.settings.options()) {
    for (const Setting& value : option->given) {
      const auto* array = value.in_memory<GridArray>();
      if (array == nullptr || !array->block) continue;
      if (!nodes) nodes = input_box();
      array->block->fetch(
          context.comm,
          array->shape == shape ? *nodes : coarse_nodes_for(*nodes, array->shape, shape),
          context.settings.general().halo_route.value());
    }
  }
}

}  // namespace halostep
