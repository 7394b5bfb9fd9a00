#include <halostep/io/hdf5/dataset_reader.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/described_reader.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/arrays/axis_order.hpp>
#include <halostep/io/arrays/grid_box_reader.hpp>

namespace halostep {
namespace {

Extents extents_of(Index3 index) {
  const auto extents = hdf5::extents(index);
  return {extents.begin(), extents.end()};
}

}  // namespace

GridDataset::GridDataset(const std::filesystem::path& file, const std::string& name)
    : GridDataset(ArrayReader(file, name)) {
  file_ = file;
  group_ = name.substr(0, name.rfind('/') + 1);
}

GridDataset::GridDataset(ArrayReader array) : array_(std::move(array)) {
  file_shape_ = array_.shape();
  std::vector<int> order = grid_axis_order(array_);
  require(!order.empty() && order.size() <= 3 &&
              std::ranges::max(file_shape_) <= std::numeric_limits<int>::max(),
          "{} has shape ({}), but grid data has shape (nz, ny, nx)", array_.label(),
          fmt::join(file_shape_, ", "));
  order.insert(order.begin(), 3 - order.size(), -1);
  array_ = array_.arranged(order);
  for (int axis = 0; axis < 3; ++axis) {
    std::optional<AxisCoordinates>& positions = attached_[axis];
    positions = read_coordinates(array_.coordinates(2 - axis), shape()[axis]);
    if (!positions || positions->order != AxisCoordinates::Order::falling) continue;
    array_.reverse(2 - axis);
    positions->order = AxisCoordinates::Order::rising;
  }
}

Index3 GridDataset::shape() const {
  const Extents extents = array_.shape();
  return {static_cast<int>(extents[2]), static_cast<int>(extents[1]), static_cast<int>(extents[0])};
}

std::optional<AxisCoordinates> GridDataset::coordinates(int axis) const {
  if (attached_[axis] || is_in_memory() || array_.coordinates(2 - axis)) return attached_[axis];
  for (const std::string& group : {group_, std::string("/")}) {
    if (auto found = read_coordinates(optional_array(file_, group + "xyz"[axis]), shape()[axis]))
      return found;
  }
  return std::nullopt;
}

BoxReader<double> GridDataset::reader(Index3 grid_shape) const {
  if (shape() != grid_shape) {
    const bool is_rearranged =
        !std::ranges::is_sorted(array_.axes(), {}, &ArrayReader::Axis::stored) ||
        array_.is_from_matlab();
    throw input_error(
        fmt::format("{} has shape ({}){}, but a {} grid needs (nz, ny, nx) = ({})", array_.label(),
                    fmt::join(file_shape_, ", "),
                    is_rearranged ? fmt::format(", which is a {} grid", shape_text(shape())) : "",
                    shape_text(grid_shape), fmt::join(hdf5::extents(grid_shape), ", ")));
  }
  const auto boxes = std::make_shared<GridBoxReader>(array_);
  const auto read = [boxes](const Box& box, std::span<double> values) {
    const ProfileRange range("io: read grid data");
    if (!box.empty()) boxes->read({extents_of(box.lower), extents_of(box.shape())}, values);
  };
  return DescribedReader{
      read, [boxes](Index3 node) { return boxes->array().describe_nan(extents_of(node)); }};
}

}  // namespace halostep
