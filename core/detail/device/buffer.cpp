#include <halostep/core/detail/device/buffer.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <sys/mman.h>

#include <halostep/core/detail/device/gpu_arena.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/core/error.hpp>

namespace halostep {
namespace {

std::shared_ptr<std::byte> allocate_pages(int threads, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t page = 4096;
  const bool large = bytes >= huge_page / 2;
  const std::size_t alignment = large ? huge_page : memory_alignment;
  const std::size_t rounded = (bytes + (large ? page : 0) + alignment - 1) / alignment * alignment;
  auto* memory = static_cast<std::byte*>(std::aligned_alloc(alignment, rounded));
  if (memory == nullptr) {
    throw machine_error("could not allocate " + bytes_text(static_cast<double>(bytes)));
  }
  // Only advice: where huge pages are off, stencils just miss the TLB more often.
  if (large) madvise(memory, rounded, MADV_HUGEPAGE);

  // Arrays that start at the same place in a page compete for the same sets of the first cache, and
  // a loop over a dozen of them would thrash it. So each starts on a line that its address chooses.
  constexpr std::uintptr_t golden_ratio = 0x9E3779B97F4A7C15;
  const std::size_t line =
      (reinterpret_cast<std::uintptr_t>(memory) / huge_page * golden_ratio) >> 58;
  std::byte* first = memory + (large ? line * memory_alignment : 0);

  if (large) {
    // The thread that first touches a page decides which socket holds it.
#pragma omp parallel for num_threads(threads) schedule(static)
    for (std::size_t start = 0; start < bytes; start += huge_page) {
      std::memset(first + start, 0, std::min(huge_page, bytes - start));
    }
  } else {
    std::memset(first, 0, bytes);  // even a team of one thread costs a system call
  }
  return {first, [memory](std::byte* /*first*/) { std::free(memory); }};
}

}  // namespace

std::shared_ptr<std::byte> allocate(const Device& device, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (!device.is_gpu()) return allocate_pages(device.threads(), bytes);
  gpu::Arena* arena = gpu::Arena::in_use();
  auto memory = arena != nullptr ? arena->take(bytes) : gpu::allocate(bytes);
  gpu::zero(device.stream(), memory.get(), bytes);
  return memory;
}

std::shared_ptr<std::byte> allocate_on_host(const Device& device, std::size_t bytes) {
  return device.is_gpu() ? gpu::allocate_pinned(bytes) : allocate(device, bytes);
}

void zero(const Device& device, void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) return gpu::zero(device.stream(), memory, bytes);
  std::memset(memory, 0, bytes);
}

void transfer(const Device& device, const void* from, void* to, std::size_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) {
    gpu::copy(device.stream(), from, to, bytes);
    device.synchronize();
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace halostep
