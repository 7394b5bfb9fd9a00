#include <halostep/apps/commands/particles/device_input.hpp>

#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/math/bounds.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::particles {
namespace {

Box list_box(std::size_t count) {
  require(count <= max_points_in_list, "there are {} particles, but there must be from 1 to {}",
          count, max_points_in_list);
  return {{}, {static_cast<int>(count), 1, 1}};
}

}  // namespace

DeviceInput::DeviceInput(const std::map<std::string, DeviceColumn>& columns)
    : device_(columns.at("x").device),
      list_(list_box(columns.at("x").size())),
      has_charges_(columns.contains("charge")),
      positions_(device_, list_.size()),
      velocities_(device_, list_.size()),
      masses_(device_, list_.size()),
      charges_(device_, list_.size()) {
  // Each particle is a row of one value, so that the target's row length is its stride.
  const Box rows{{}, {1, list_.upper.x, 1}};
  const auto place = [&](const std::string& name, void* array, int component, int stride) {
    if (!columns.contains(name)) return;
    copy(device_, packed_view(columns.at(name).values.data(), rows),
         View<double>{static_cast<double*>(array) + component, {}, stride, 0}, rows);
  };
  for (int axis = 0; axis < 3; ++axis) {
    place({"xyz"[axis]}, positions_.data(), axis, 3);
    place({'v', "xyz"[axis]}, velocities_.data(), axis, 3);
  }
  place("mass", masses_.data(), 0, 1);
  place("charge", charges_.data(), 0, 1);
  device_.synchronize();
}

DeviceParticles DeviceInput::particles() const {
  return {list_.upper.x, positions_.data(), velocities_.data(), masses_.data(), charges_.data()};
}

bool DeviceInput::is_charged() const {
  return has_charges_ && largest_magnitude(to_host(device_, charges_.span())) > 0;
}

Problem DeviceInput::on_host() const {
  return {.positions = to_host(device_, positions_.span()),
          .velocities = to_host(device_, velocities_.span()),
          .masses = to_host(device_, masses_.span()),
          .charges = to_host(device_, charges_.span())};
}

}  // namespace halostep::particles
