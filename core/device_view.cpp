#include <halostep/core/device_view.hpp>

#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep {

void ArrayOnDevice::copy_to(const Device& queue, const Box& box, View<double> to) const {
  require_readable_box(box, values->box, 1, box.size());
  copy(queue, packed_view(values->data, values->box), to, box);
}

void ArrayOnDevice::operator()(const Box& box, std::span<double> to) const {
  require_readable_box(box, values->box, 1, to.size());
  download(device, box, to, [&](View<double> packed) { copy_to(device, box, packed); });
}

BoxReader<double> reader_on(const Device& device, DeviceView<const double> values) {
  require(values.components == 1 && (values.data != nullptr || values.box.empty()),
          "grid data needs an array with one value for each node");
  return ArrayOnDevice{device, std::make_shared<DeviceView<const double>>(values)};
}

void read_into(const Device& device, const BoxReader<double>& read, DeviceView<double> to) {
  const ArrayOnDevice* array = array_beside(device, read);
  if (array == nullptr || to.box.empty()) return fill_view(device, read, to);
  require(to.components == 1, "grid data has one value for each node, not {}", to.components);
  array->copy_to(device, to.box, packed_view(to.data, to.box));
  device.synchronize();
}

void read_into(const Device& device, const BoxReader<std::int8_t>& read,
               DeviceView<std::int8_t> to) {
  fill_view(device, read, to);
}

}  // namespace halostep
