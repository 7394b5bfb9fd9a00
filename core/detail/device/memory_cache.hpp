#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

namespace halostep::gpu {

/// Keeps allocations that have been freed, for the next that have the same size. CUDA is slow to
/// map and unmap memory, and a sweep would repeat that for each solve. It keeps at most an eighth
/// of the memory that was free at its first use, and must outlive its allocations.
class MemoryCache {
 public:
  using Memory = std::shared_ptr<std::byte>;
  enum class Place : std::uint8_t { gpu, pinned };

  /// The cache that this thread's allocations go through. It is null unless a CacheScope lives.
  static MemoryCache*& in_use();

  /// A kept allocation, or else a new one, for which the kept ones make room if need be. It returns
  /// here when it is freed.
  Memory take(Place place, std::size_t bytes, const std::function<Memory()>& allocate);
  /// Frees what has lain here since the last call of this function.
  void free_unused();
  void clear();
  [[nodiscard]] std::int64_t bytes_on_selected_gpu() const;

 private:
  using Key = std::tuple<Place, int, std::size_t>;  ///< with the GPU's index, and the size
  struct Kept {
    Memory memory;
    bool is_recent = true;
  };

  Memory find_or_allocate(const Key& key, const std::function<Memory()>& allocate);
  void keep(const Key& key, Memory memory) noexcept;

  mutable std::recursive_mutex mutex_;
  std::multimap<Key, Kept> kept_;
  std::size_t capacity_ = 0;
};

/// While it lives, this thread's allocations go through a cache, unless that is null. Memory that
/// other processes will map (CUDA IPC) must not.
class CacheScope {
 public:
  explicit CacheScope(MemoryCache* cache) : outer_(std::exchange(MemoryCache::in_use(), cache)) {}
  CacheScope(const CacheScope&) = delete;
  CacheScope& operator=(const CacheScope&) = delete;
  ~CacheScope() { MemoryCache::in_use() = outer_; }

 private:
  MemoryCache* outer_;
};

}  // namespace halostep::gpu
