#include <halostep/io/arrays/array_reader.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/hdf5/hdf5_input.hpp>

namespace halostep {
namespace {

StoredArray open_stored_array(const std::filesystem::path& file, const std::string& name) {
  if (name.empty()) return stored_npy(file);
  const std::string label = file.string() + ":" + name;
  try {
    return stored_dataset(hdf5::open_numbers(hdf5::open_input(file), file, name), label);
  } catch (const hdf5::Failure& failure) {
    throw input_error(fmt::format("{} is damaged: {}", label, failure.what()));
  }
}

}  // namespace

ArrayReader::ArrayReader(const std::filesystem::path& file, const std::string& name)
    : ArrayReader(open_stored_array(file, name)) {}

ArrayReader::ArrayReader(const MemoryArray& array, std::string label)
    : ArrayReader(stored_memory(array, std::move(label)), cf_axes_of(array)) {}

ArrayReader::ArrayReader(StoredArray stored, std::vector<CfAxis> axes)
    : stored_(std::make_shared<StoredArray>(std::move(stored))) {
  const hid_t dataset = stored_->dataset;
  axes.resize(stored_->shape.size());
  stored_axes_ =
      std::make_shared<std::vector<CfAxis>>(dataset < 0 ? std::move(axes) : cf_axes_of(dataset));
  if (dataset >= 0) encoding_ = CfEncoding(dataset, label());
  for (int place = 0; const CfAxis& axis : *stored_axes_) {
    axes_.push_back({stored_->shape[place], stored_->chunk[place], axis.name, axis.role, place});
    ++place;
  }
  if (stored_->is_column_major) std::ranges::reverse(axes_);
}

Extents ArrayReader::shape() const {
  Extents lengths(axes_.size());
  std::ranges::transform(axes_, lengths.begin(), &Axis::length);
  return lengths;
}

std::string ArrayReader::text_attribute(const std::string& name) const {
  if (stored_->dataset >= 0) return hdf5::text_attribute(stored_->dataset, name);
  return stored_->attributes.contains(name) ? stored_->attributes.at(name) : "";
}

std::optional<ArrayReader> ArrayReader::coordinates(std::size_t axis) const {
  if (axes_[axis].stored < 0) return std::nullopt;
  const CfAxis& stored = (*stored_axes_)[axes_[axis].stored];
  if (!stored.in_memory.coordinates.empty()) return coordinates_in_memory(stored.in_memory);
  const hid_t scale = stored.coordinates;
  if (scale < 0) return std::nullopt;
  return ArrayReader(stored_dataset(hdf5::Handle(H5Oopen(scale, ".", H5P_DEFAULT)),
                                    hdf5::file_of(scale).string() + ":" + hdf5::path_of(scale)));
}

ArrayReader ArrayReader::coordinates_in_memory(const MemoryArray::Axis& axis) const {
  StoredArray values = stored_memory({.data = std::as_bytes(std::span(axis.coordinates)).data(),
                                      .shape = {axis.coordinates.size()}},
                                     fmt::format("{}'s \"{}\"", label(), excerpt(axis.name)));
  values.read = [owner = stored_axes_, read = std::move(values.read)](
                    const Hyperslab& box, hid_t type, void* to) { read(box, type, to); };
  values.attributes = axis.attributes;
  return ArrayReader(std::move(values));
}

ArrayReader ArrayReader::arranged(std::span<const int> order) const {
  ArrayReader other = *this;
  other.axes_.clear();
  for (const int axis : order) other.axes_.push_back(axis < 0 ? Axis{} : axes_[axis]);
  HALOSTEP_ASSERT(product_of(other.shape()) == product_of(shape()));
  return other;
}

Hyperslab ArrayReader::stored_box(const Hyperslab& box) const {
  HALOSTEP_ASSERT(box.start.size() == axes_.size() && box.count.size() == axes_.size());
  Hyperslab stored = Hyperslab::whole(stored_->shape);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    if (axis.stored < 0) continue;
    stored.start[axis.stored] =
        axis.is_reversed ? axis.length - box.start[i] - box.count[i] : box.start[i];
    stored.count[axis.stored] = box.count[i];
  }
  return stored;
}

void ArrayReader::read_stored(const Hyperslab& box, hid_t type, void* to) const {
  if (box.size() == 0) return;
  const Hyperslab stored = stored_box(box);
  const std::vector<std::ptrdiff_t> stored_strides = strides_of(stored.count);
  std::vector<std::ptrdiff_t> strides = strides_of(box.count);
  std::ptrdiff_t first = 0;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (box.count[i] == 1) continue;
    const std::ptrdiff_t stride = stored_strides[axes_[i].stored];
    strides[i] = axes_[i].is_reversed ? -stride : stride;
    if (axes_[i].is_reversed) first += stride * static_cast<std::ptrdiff_t>(box.count[i] - 1);
  }
  if (strides == strides_of(box.count)) return stored_->read(stored, type, to);
  const std::size_t width = H5Tget_size(type);
  std::vector<std::byte> numbers(box.size() * width);
  stored_->read(stored, type, numbers.data());
  for (std::ptrdiff_t& stride : strides) stride *= static_cast<std::ptrdiff_t>(width);
  pack_strided(&numbers[first * width], width, box.count, strides, static_cast<std::byte*>(to));
}

void ArrayReader::read(const Hyperslab& box, std::span<double> values) const {
  HALOSTEP_ASSERT(values.size() >= box.size());
  read_stored(box, H5T_NATIVE_DOUBLE, values.data());
  encoding_.decode(values.first(box.size()));
}

std::vector<double> ArrayReader::read(const Hyperslab& box) const {
  std::vector<double> values(box.size());
  read(box, values);
  return values;
}

std::string ArrayReader::describe_nan(const Extents& index) const {
  const Hyperslab cell = stored_box({index, Extents(index.size(), 1)});
  double number = 0;
  stored_->read(cell, H5T_NATIVE_DOUBLE, &number);
  const bool is_matlab = is_from_matlab();  // which counts from 1, in round brackets
  std::vector<std::string> places;
  for (const CfAxis& axis : *stored_axes_) {
    places.push_back(fmt::format("{}{}{}", excerpt(axis.name), axis.name.empty() ? "" : "=",
                                 cell.start[places.size()] + (is_matlab ? 1 : 0)));
  }
  if (stored_->is_column_major) std::ranges::reverse(places);
  const std::string cause = encoding_.why_missing(number);
  return fmt::format("{}{}{}{} is {}", label(), is_matlab ? '(' : '[', fmt::join(places, ", "),
                     is_matlab ? ')' : ']', cause.empty() ? "NaN" : "missing: " + cause);
}

void ArrayReader::refuse_nan(const Hyperslab& box, std::span<const double> values) const {
  const auto found = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (found != values.end()) throw input_error(describe_nan(box.index_of(found - values.begin())));
}

std::optional<ArrayReader> optional_array(const std::filesystem::path& file,
                                          const std::string& name) {
  try {
    return ArrayReader(file, name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace halostep
