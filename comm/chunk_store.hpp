#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <mpi.h>

#include <halostep/core/device.hpp>

namespace halostep {

/// From 0 to 2^31 - 1. Every rank keeps 48 bytes for each id up to the largest, so leave few gaps.
using ChunkId = std::int64_t;

/// A chunk's bytes in the device's memory, aligned to 16.
using Chunk = std::span<const std::byte>;

/// What reading has cost. A chunk counts once for each group that names it.
struct ChunkTraffic {
  std::int64_t hits = 0;  ///< in the cache, or read in place by the CPU of its home
  std::int64_t misses = 0;
  std::int64_t fetched_bytes = 0;  ///< into the cache
  std::int64_t network_bytes = 0;  ///< of those, from other ranks
  std::int64_t requests = 0;       ///< to other ranks
  double stalled_seconds = 0;      ///< spent in take()
};

/// Chunks of any size, spread over the host memory of the ranks, which any rank reads through a
/// cache on its device.
///
///   store.write(id, data, bytes);
///   store.publish();
///   for (const auto& group : groups) store.ask(group);
///   for (const auto& group : groups) my_kernel(store.take());
///   store.publish();
///
/// A write becomes visible at the next publish(), to all ranks at once. Until then every rank, the
/// writer too, reads the chunk as it was.
///
/// Ranks answer each other only inside these calls. So after reading, all must publish() before any
/// waits for another rank in some other way, or destroys its store.
class ChunkStore {
 public:
  /// Collective. The cache is allocated when it is first needed.
  ChunkStore(MPI_Comm communicator, const Device& device, std::int64_t cache_bytes);
  ChunkStore(ChunkStore&&) noexcept;
  ChunkStore& operator=(ChunkStore&&) noexcept;
  ~ChunkStore();

  /// Creates or replaces a chunk, whose home will be this rank. Fill the host memory that it
  /// returns, which is zero at first, before the next publish().
  std::span<std::byte> draft(ChunkId id, std::int64_t bytes);
  /// The same with a copy of host or device memory, taken after the device's queued work.
  void write(ChunkId id, const void* data, std::int64_t bytes);
  /// Answers other ranks until all have come here, and makes all writes visible. It forgets the
  /// groups that are asked for or taken. Collective. If two ranks have written one chunk, it throws
  /// a CollectiveError and drops all the writes.
  void publish();

  /// The room that a published chunk takes in this rank's cache. A CPU reads its own in place.
  [[nodiscard]] std::int64_t room_for(ChunkId id) const;
  [[nodiscard]] int home_of(ChunkId id) const;

  /// Adds to this rank's stream a group of chunks that it will need together. They must fit in the
  /// cache, and the next groups can travel meanwhile if each takes no more than an eighth of it.
  void ask(std::vector<ChunkId> group);
  /// Waits for the next group of the stream, and gives its chunks in the order asked. They last for
  /// the work that is queued on the device's stream until the next take() or publish().
  std::span<const Chunk> take();
  /// Answers other ranks and moves the stream on, without waiting. Call it during long work.
  void serve();

  [[nodiscard]] const ChunkTraffic& traffic() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace halostep
