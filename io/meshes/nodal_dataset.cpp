#include <halostep/io/meshes/nodal_dataset.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/arrays/axis_order.hpp>

namespace halostep {
namespace {

/// About what a rank's share of a mesh of two million triangles takes.
constexpr std::size_t max_nodal_read_ahead_bytes = 256 << 20;

ArrayReader as_nodal_series(const ArrayReader& array, std::int64_t nodes) {
  const std::vector<int> order = nodal_axis_order(array, nodes);
  require(!order.empty(),
          "{0} has shape ({1}), but a mesh of {2} nodes needs ({2}) or (times, {2})", array.label(),
          fmt::join(array.shape(), ", "), nodes);
  return array.arranged(order);
}

}  // namespace

NodalDataset::NodalDataset(const std::filesystem::path& path, const std::string& name,
                           RowRange nodes)
    : NodalDataset({path, name}, nodes) {
  if (!times_.empty() && !has_own_times_)
    take_times(optional_array(path, name.substr(0, name.rfind('/') + 1) + "time"));
}

NodalDataset::NodalDataset(const ArrayReader& values, RowRange nodes)
    : nodes_(nodes), frames_(as_nodal_series(values, nodes.total), max_nodal_read_ahead_bytes) {
  constexpr std::size_t max_times = 1'000'000;
  const ArrayReader& array = frames_.array();
  const ArrayReader::Axis& axis = array.axes().front();
  if (axis.stored < 0) return;
  require(axis.length > 0 && axis.length <= max_times,
          "{} has {} times, but it must have from 1 to {}", array.label(), axis.length, max_times);
  times_.resize(axis.length);
  std::iota(times_.begin(), times_.end(), 0);
  has_own_times_ = axis.role == AxisRole::time && take_times(array.coordinates(0));
}

bool NodalDataset::take_times(const std::optional<ArrayReader>& variable) {
  if (!variable || product_of(variable->shape()) != times_.size()) return false;
  std::vector<double> times = variable->read(Hyperslab::whole(variable->shape()));
  const bool is_unwritten = times.size() > 1 && std::ranges::count(times, 0) == std::ssize(times);
  if (is_unwritten || !std::ranges::all_of(times, [](double time) { return std::isfinite(time); }))
    return false;
  times_ = std::move(times);
  time_units_ = variable->text_attribute("units");
  return true;
}

void NodalDataset::read(std::int64_t frame, std::span<double> values) {
  HALOSTEP_ASSERT(std::ssize(values) == nodes_.count &&
                  (times_.empty() || frame < std::ssize(times_)));
  const ProfileRange range("io: read nodal values");
  frames_.read({{static_cast<std::size_t>(frame), static_cast<std::size_t>(nodes_.first)},
                {1, values.size()}},
               values);
  // A copy of a model's output often loses the attributes, and keeps the number.
  std::ranges::replace(values, netcdf_real_fill, NAN);
}

}  // namespace halostep
