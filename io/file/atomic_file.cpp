#include <halostep/io/file/atomic_file.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/error.hpp>

namespace halostep {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& target, std::string_view cause) {
  throw machine_error(cannot_write(target, cause));
}

}  // namespace

std::filesystem::path resolve_links(std::filesystem::path path) {
  constexpr int max_link_depth = 40;  // as in Linux
  std::error_code unknown;
  for (int i = 0; i < max_link_depth && is_symlink(path, unknown); ++i)
    path = path.parent_path() / read_symlink(path, unknown);
  return path;
}

AtomicFile::AtomicFile(const std::filesystem::path& target)
    : target_(resolve_links(target)), temporary_(target_.parent_path() / temporary_file_name()) {
  if (access(target_.c_str(), W_OK) == 0) {
    // Another program may have removed the file meanwhile, which is no fault.
    const std::filesystem::file_status found = status(target_);
    if (exists(found) && !is_regular_file(found)) refuse(target_, "it is a folder or a device");
  } else if (errno != ENOENT) {
    refuse(target_, std::strerror(errno));
  }
  const int descriptor = open(temporary().c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0)
    refuse(target_,
           errno == ENOENT ? "its folder does not exist or takes no files" : std::strerror(errno));
  close(descriptor);
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (is_committed_) return;
  // HDF5 keeps a file open that it could not close, and would thus hold on to its disk space.
  resize_file(temporary(), 0, ignored);
  remove(temporary(), ignored);
}

void AtomicFile::commit() {
  HALOSTEP_ASSERT(!is_committed_);
  std::error_code absent;
  if (const auto earlier = status(target_, absent); !absent)
    permissions(temporary(), earlier.permissions(), absent);
  if (std::rename(temporary().c_str(), target_.c_str()) != 0) refuse(target_, std::strerror(errno));
  is_committed_ = true;
}

std::string cannot_write(const std::filesystem::path& target, std::string_view cause) {
  return fmt::format("cannot write {}: {}", target.string(), cause);
}

void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY);
  const int cause = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (cause != 0) throw machine_error(std::strerror(cause));
}

void require_writable(const std::filesystem::path& target) {
  try {
    const AtomicFile trial(target);
  } catch (const Error& error) {
    throw input_error(error.what());
  }
}

}  // namespace halostep
