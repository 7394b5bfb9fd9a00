#include <halostep/core/detail/device/memory_cache.hpp>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/error.hpp>

namespace halostep::gpu {

MemoryCache*& MemoryCache::in_use() {
  thread_local MemoryCache* cache = nullptr;
  return cache;
}

MemoryCache::Memory MemoryCache::take(Place place, std::size_t bytes,
                                      const std::function<Memory()>& allocate) {
  const Key key{place, selected(), bytes};
  Memory memory = find_or_allocate(key, allocate);
  std::byte* first = memory.get();
  return {first, [this, key, memory = std::move(memory)](std::byte* /*first*/) mutable {
            keep(key, std::move(memory));
          }};
}

MemoryCache::Memory MemoryCache::find_or_allocate(const Key& key,
                                                  const std::function<Memory()>& allocate) {
  const std::scoped_lock lock(mutex_);
  if (capacity_ == 0) capacity_ = available_bytes() / 8;
  if (auto found = kept_.extract(key)) return std::move(found.mapped().memory);
  try {
    return allocate();
  } catch (const Error&) {
    kept_.clear();
    return allocate();
  }
}

void MemoryCache::keep(const Key& key, Memory memory) noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    std::size_t bytes = std::get<2>(key);
    for (const auto& entry : kept_) bytes += std::get<2>(entry.first);
    if (bytes > capacity_ || selected() != std::get<1>(key)) return;
    synchronize_all();  // as cudaFree does, since queued work may still use the memory
    kept_.emplace(key, Kept{std::move(memory)});
  } catch (const std::exception&) {
    return;  // the memory is freed instead
  }
}

void MemoryCache::free_unused() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kept_, [](const auto& entry) { return !entry.second.is_recent; });
  for (auto& entry : kept_) entry.second.is_recent = false;
}

void MemoryCache::clear() {
  const std::scoped_lock lock(mutex_);
  kept_.clear();
}

std::int64_t MemoryCache::bytes_on_selected_gpu() const {
  const std::scoped_lock lock(mutex_);
  const int index = selected();
  std::size_t total = 0;
  for (const auto& entry : kept_) {
    const auto& [place, gpu, bytes] = entry.first;
    total += place == Place::gpu && gpu == index ? bytes : 0;
  }
  return static_cast<std::int64_t>(total);
}

}  // namespace halostep::gpu
