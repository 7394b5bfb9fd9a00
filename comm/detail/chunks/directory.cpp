#include <halostep/comm/detail/chunks/directory.hpp>

#include <cstring>
#include <limits>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::chunks {
namespace {

/// Tells all ranks that a chunk has a new version.
struct WriteNotice {
  int id;
  int home;
  std::int64_t bytes;
};

/// Throws if two ranks have written the same chunk. Returns the largest id plus one.
std::int64_t require_one_writer_each(std::span<const WriteNotice> notices) {
  if (notices.empty()) return 0;
  std::vector<int> writers(std::ranges::max(notices, {}, &WriteNotice::id).id + std::int64_t{1},
                           -1);
  for (const auto& [id, home, bytes] : notices) {
    require(writers[id] < 0 || writers[id] == home,
            "ranks {} and {} have both written chunk {} since the last publish", writers[id], home,
            id);
    writers[id] = home;
  }
  return std::ssize(writers);
}

}  // namespace

std::span<std::byte> Directory::draft(ChunkId id, std::int64_t bytes) {
  require(id >= 0 && id <= std::numeric_limits<int>::max() && bytes >= 0,
          "chunk {} cannot be written with {} bytes; ids run from 0 to 2^31 - 1", id, bytes);
  const Entry& entry = drafts_.emplace_back(id, Entry{arena_.take(bytes), bytes}).second;
  return {entry.contents.get(), static_cast<std::size_t>(bytes)};
}

void Directory::draft_pinned(ChunkId id, std::shared_ptr<std::byte> contents, std::int64_t bytes) {
  HALOSTEP_ASSERT(id >= 0 && id <= std::numeric_limits<int>::max() && bytes >= 0);
  drafts_.emplace_back(id,
                       Entry{.contents = std::move(contents), .bytes = bytes, .is_pinned = true});
}

std::vector<ChunkId> Directory::publish(const Communicator& comm) {
  auto drafts = std::exchange(drafts_, {});
  // Chunks of different publishes have different lifetimes, so they should not share a slab.
  arena_.start_new_slab();
  std::vector<WriteNotice> notices;
  notices.reserve(drafts.size());
  for (const auto& [id, entry] : drafts)
    notices.push_back({static_cast<int>(id), comm.rank(), entry.bytes});
  notices = comm.all_gather_list(std::move(notices));
  comm.collective_try([&] { entries_.resize(std::max(size(), require_one_writer_each(notices))); });

  std::vector<ChunkId> written;
  written.reserve(notices.size());
  for (const auto& [id, home, bytes] : notices)
    entries_[written.emplace_back(id)] = {{}, bytes, home};
  for (auto& [id, entry] : drafts) {
    entries_[id].contents = std::move(entry.contents);
    entries_[id].is_pinned = entry.is_pinned;
  }
  comm.collective_try([&] {
    if (!written.empty()) compact();
  });
  return written;
}

void Directory::compact() {
  // Waiting until over half of the memory is dead means that a compaction copies less than it
  // frees. The slack, two of the arena's largest slabs, keeps partly filled slabs from triggering
  // it.
  constexpr std::size_t slack = 16 << 20;
  std::size_t live = 0;
  const auto is_in_arena = [](const Entry& entry) { return entry.contents && !entry.is_pinned; };
  for (const Entry& entry : entries_) live += is_in_arena(entry) ? entry.padded_bytes() : 0;
  if (arena_.held_bytes() <= 2 * live + slack) return;
  for (Entry& entry : entries_) {
    if (!is_in_arena(entry)) continue;
    std::shared_ptr<std::byte> moved = arena_.take(entry.bytes);
    std::copy_n(entry.contents.get(), entry.bytes, moved.get());
    entry.contents = std::move(moved);
  }
  arena_.start_new_slab();
}

void Directory::copy(const ByteRange& range, std::byte* to) const {
  std::int64_t offset = range.offset;
  const std::byte* end = to + range.bytes;
  for (const ChunkId id : range.ids) {
    HALOSTEP_ASSERT(0 <= id && id < size());
    const Entry& entry = entries_[id];
    HALOSTEP_ASSERT(entry.contents != nullptr && offset < entry.padded_bytes());
    const std::int64_t bytes = std::min<std::int64_t>(entry.padded_bytes() - offset, end - to);
    std::memcpy(to, entry.contents.get() + std::exchange(offset, 0), bytes);
    to += bytes;
  }
  HALOSTEP_ASSERT(to == end);
}

void Directory::fail_as_unknown(ChunkId id) {
  throw input_error(fmt::format("chunk {} has not been published", id));
}

}  // namespace halostep::chunks
