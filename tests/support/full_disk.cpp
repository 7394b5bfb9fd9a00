// Preloaded into the program, this makes the disk look full to the write of one byte of a result's
// fields. The others succeed, so no later failure gives the loss away.

#include <cerrno>
#include <filesystem>
#include <string>

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace {

bool is_refused(int descriptor, off_t offset, size_t bytes) {
  constexpr off_t hole = 1 << 18;
  std::error_code closed;
  const auto file =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed);
  if (file.extension() != ".partial" || offset > hole || offset + static_cast<off_t>(bytes) <= hole)
    return false;
  errno = ENOSPC;
  return true;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite(int descriptor, const void* data, size_t bytes, off_t offset) {
  return is_refused(descriptor, offset, bytes)
             ? -1
             : syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}

extern "C" ssize_t pwritev(int descriptor, const iovec* parts, int count, off_t offset) {
  size_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += parts[i].iov_len;
  return is_refused(descriptor, offset, bytes)
             ? -1
             : syscall(SYS_pwritev, descriptor, parts, count, offset, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
