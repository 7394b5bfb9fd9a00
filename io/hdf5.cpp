#include <halostep/io/hdf5.hpp>

#include <memory>

#include <fmt/ranges.h>

#include <halostep/core/detail/text.hpp>
#include <halostep/core/error.hpp>
#include <halostep/io/text_file.hpp>

namespace halostep::hdf5 {
namespace {

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* text) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
  return 0;
}

/// A failed system call is described with a page of detail around the system's own words.
std::string system_message(const std::string& description) {
  const std::string marker = "error message = '";
  const std::size_t found = description.find(marker);
  if (found == std::string::npos) return description;
  const std::size_t start = found + marker.size();
  return description.substr(start, description.find('\'', start) - start);
}

/// Cluster file systems often refuse locks, and a file that is renamed when whole needs none.
Handle unlocked_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

Handle fixed_text_type(std::size_t length) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, std::max<std::size_t>(length, 1)));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

void require_filters(hid_t dataset, const std::string& label) {
  const Handle layout(H5Dget_create_plist(dataset));
  for (int index = 0; index < H5Pget_nfilters(layout); ++index) {
    std::array<char, 40> name{};
    const H5Z_filter_t filter = check(H5Pget_filter2(layout, index, nullptr, nullptr, nullptr,
                                                     name.size() - 1, name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    throw input_error(
        fmt::format("{} is compressed with {} (filter {}), which this HDF5 lacks; "
                    "save it with gzip, or set HDF5_PLUGIN_PATH",
                    label, name.data(), filter));
  }
}

void read_attribute(hid_t attribute, hid_t type, void* to) {
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1)
    throw Failure(Error::Cause::input, "an attribute is not a single value");
  check(H5Aread(attribute, type, to));
}

template <class Read>
std::string lone_text(hid_t type, hid_t space, const Read& read) {
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return {};
  if (H5Tis_variable_str(type) <= 0) {
    std::vector<char> text(H5Tget_size(type) + 1);
    check(read(type, text.data()));
    return text.data();
  }
  char* text = nullptr;
  check(read(type, static_cast<void*>(&text)));
  const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
  return text == nullptr ? "" : text;
}

}  // namespace

void start_without_teardown() {
  H5dont_atexit();
  check(H5open());
}

void silence() { check(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr)); }

void fail() {
  std::string cause = "HDF5 failed";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  throw Failure(Error::Cause::machine, system_message(cause));
}

Handle scalar_space() { return Handle(H5Screate(H5S_SCALAR)); }

Handle list_space(std::size_t length) { return array_space({&length, 1}); }

Handle array_space(std::span<const std::size_t> shape) {
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), sizes(shape).data(), nullptr));
}

Handle selection(std::span<const std::size_t> shape, std::span<const std::size_t> start,
                 std::span<const std::size_t> count) {
  Handle space = array_space(shape);
  check(std::ranges::min(count) == 0
            ? H5Sselect_none(space)
            : H5Sselect_hyperslab(space, H5S_SELECT_SET, sizes(start).data(), nullptr,
                                  sizes(count).data(), nullptr));
  return space;
}

std::vector<std::size_t> shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> shape(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return {shape.begin(), shape.end()};
}

Handle writing_access() {
  Handle access = unlocked_access();
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return access;
}

Handle open_to_add(const std::filesystem::path& path) {
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, writing_access()));
}

Handle open_to_read(const std::filesystem::path& path) {
  silence();
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, unlocked_access()));
}

Handle open_input(const std::filesystem::path& path) {
  require_readable(path);
  try {
    return open_to_read(path);
  } catch (const Error& error) {
    throw input_error(
        fmt::format("{}: not a readable HDF5 file ({}){}", path.string(), error.what(),
                    has_extension(path, {".nc"}) ? "; nccopy -k nc4 converts netCDF-3" : ""));
  }
}

Handle open_numbers(hid_t file, const std::filesystem::path& path, const std::string& name,
                    hid_t access) {
  const hid_t found = H5Dopen2(file, name.c_str(), access);
  if (found < 0) {
    throw input_error(fmt::format("{} has no dataset \"{}\"; it holds {}", path.string(), name,
                                  root_entries(file)));
  }
  Handle dataset(found);
  const Handle type(H5Dget_type(dataset));
  const H5T_class_t kind = H5Tget_class(type);
  const bool is_boolean = kind == H5T_ENUM && H5Tget_nmembers(type) == 2;  // as h5py stores them
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && !is_boolean)
    throw input_error(fmt::format("{}:{} does not hold real numbers", path.string(), name));
  require_filters(dataset, path.string() + ":" + name);
  return dataset;
}

void read_block(hid_t dataset, const std::string& label, const std::vector<std::size_t>& start,
                const std::vector<std::size_t>& count, hid_t type, void* to) {
  if (std::ranges::min(count) == 0) return;
  try {
    check(H5Dread(dataset, type, array_space(count), selection(shape_of(dataset), start, count),
                  H5P_DEFAULT, to));
  } catch (const Error& error) {
    throw input_error(fmt::format("{} cannot be read: {}", label, error.what()));
  }
}

std::string text_attribute(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return {};
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  return lone_text(Handle(H5Aget_type(attribute)), Handle(H5Aget_space(attribute)),
                   [&](hid_t type, void* to) { return H5Aread(attribute, type, to); });
}

std::string text_dataset(hid_t parent, const std::string& name) {
  const hid_t found = H5Dopen2(parent, name.c_str(), H5P_DEFAULT);
  if (found < 0) return {};
  const Handle dataset(found);
  return lone_text(Handle(H5Dget_type(dataset)), Handle(H5Dget_space(dataset)),
                   [&](hid_t type, void* to) {
                     return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to);
                   });
}

std::vector<double> number_attribute(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return {};
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  std::vector<double> numbers(check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()) < 0) return {};
  return numbers;
}

std::vector<std::string> root_names(hid_t file) {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
  return names;
}

std::string root_entries(hid_t file) {
  const std::vector<std::string> names = root_names(file);
  return names.empty() ? "nothing" : excerpt(fmt::format("/{}", fmt::join(names, ", /")));
}

void write_attribute(hid_t object, const std::string& name, hid_t type, hid_t space,
                     const void* data) {
  const Handle attribute(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, data));
}

void write_attribute(hid_t object, const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  write_attribute(object, name, text_type(), scalar_space(), static_cast<const void*>(&characters));
}

Handle write_texts(hid_t parent, const std::string& name, std::span<const std::string> texts) {
  std::vector<const char*> starts(texts.size());
  std::ranges::transform(texts, starts.begin(), [](const std::string& t) { return t.c_str(); });
  const Handle type = text_type();
  Handle dataset(H5Dcreate2(parent, name.c_str(), type, list_space(texts.size()), H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT));
  check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(starts.data())));
  return dataset;
}

void write_fixed_text(hid_t object, const std::string& name, const std::string& text) {
  write_attribute(object, name, fixed_text_type(text.size()), scalar_space(), text.c_str());
}

std::string read_fixed_text(hid_t object, const std::string& name) {
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  std::vector<char> text(H5Tget_size(Handle(H5Aget_type(attribute))) + 1);
  read_attribute(attribute, fixed_text_type(text.size()), text.data());
  return text.data();
}

std::int64_t read_integer(hid_t object, const std::string& name) {
  std::int64_t value = 0;
  read_attribute(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT)), H5T_NATIVE_INT64, &value);
  return value;
}

}  // namespace halostep::hdf5
