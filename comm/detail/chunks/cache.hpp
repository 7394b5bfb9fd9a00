#pragma once

#include <limits>

#include <halostep/comm/detail/chunks/fetcher.hpp>

namespace halostep::chunks {

/// Chunks that are needed together.
struct Group {
  std::vector<ChunkId> ids;
  std::vector<ChunkId> cached{};  ///< those that take room, once each
  std::int64_t distinct = 0;
  std::int64_t room = 0;

  // Once it is admitted:
  std::vector<Chunk> chunks{};
  std::int64_t oldest = std::numeric_limits<std::int64_t>::max();  ///< of its positions
  Fetcher::Ticket ticket = 0;
};

/// The cache is a log that wraps round. What a group lacks is appended in one piece, so that a
/// reply lands with one copy, and chunks of any size leave no holes. Positions in the log only
/// grow.
class Cache {
 public:
  Cache(int rank, Device device, const Directory& directory, std::int64_t bytes);

  /// Drops the copies of chunks that have been written.
  void forget(std::span<const ChunkId> ids);
  [[nodiscard]] std::int64_t room_for(const Directory::Entry& entry) const {
    return entry.home == rank_ && !device_.is_gpu() ? 0 : entry.padded_bytes();
  }
  /// Throws if they do not fit in the cache.
  Group group_of(std::vector<ChunkId> ids);
  /// Places a group and starts its fetches, unless that would overwrite the position `in_use`.
  bool admit(Group& group, std::int64_t in_use, Fetcher& fetcher, ChunkTraffic& traffic);

 private:
  struct Copy {
    std::int64_t position = std::numeric_limits<std::int64_t>::min();
    std::int64_t last_group = -1;
  };

  [[nodiscard]] std::int64_t start_for(std::int64_t bytes) const;
  [[nodiscard]] std::int64_t bytes_before(const Group& group, std::int64_t horizon) const;
  [[nodiscard]] std::int64_t horizon_for(const Group& group) const;
  [[nodiscard]] Chunk chunk(ChunkId id) const;

  int rank_;
  Device device_;
  const Directory* directory_;
  std::int64_t capacity_;
  Buffer<std::byte> memory_;
  std::vector<Copy> copies_;
  bool all_fits_ = true;
  std::int64_t head_ = 0;
  std::int64_t groups_ = 0;
};

}  // namespace halostep::chunks
