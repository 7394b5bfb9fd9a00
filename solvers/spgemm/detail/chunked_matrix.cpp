#include <halostep/solvers/spgemm/detail/chunked_matrix.hpp>

#include <halostep/comm/detail/chunks/store_extensions.hpp>
#include <halostep/comm/detail/mpi/all_to_all.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/host_arena.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::spgemm {

ChunkedMatrix::ChunkedMatrix(const Communicator& comm, const Device& device, const SparseRows& a,
                             const SparseRows& rows, const MemoryBudget& budget)
    : columns_(rows.columns),
      sizes_(choose_chunk_sizes(comm, device, a, rows, budget)),
      layout_(make_layout(comm, device, rows, sizes_.target_words, sizes_.max_entries)),
      cache_bytes_(std::min(budget.for_chunks(), layout_.footprint)),
      store_(comm.handle(), device, cache_bytes_) {
  comm.collective_try([&] { write(rows, device.threads()); });
  store_.publish();
}

ChunkedMatrix::Layout ChunkedMatrix::make_layout(const Communicator& comm, const Device& device,
                                                 const SparseRows& rows, std::int64_t chunk_words,
                                                 int max_chunk_entries) {
  const Offsets row_offsets = offsets_of(comm, rows.rows());
  constexpr int bytes_per_chunk = 120;  // the records of a chunk, at their peak during publish()
  const std::int64_t entries = comm.sum(rows.indptr.back());
  // Any two consecutive chunks exceed the target together, and a chunk starts only with a row or
  // with a part of one.
  const std::int64_t max_chunks = std::min(2 * words_of_row(entries) / chunk_words,
                                           row_offsets.back() + entries / max_chunk_entries);
  // A rank stores its own entries, and a RowLocation, as large as an entry, for every row.
  require_memory(comm, Device::cpu(1),
                 static_cast<double>(bytes_per_entry * (row_offsets.back() + rows.indptr.back()) +
                                     bytes_per_chunk * max_chunks),
                 fmt::format("a {}x{} matrix", row_offsets.back(), rows.columns));
  Layout layout{std::vector<RowLocation>(rows.rows())};
  std::vector<int>& words = layout.own_words;
  for (int row = 0; row < rows.rows(); ++row) {
    const auto length = static_cast<int>(rows.indptr[row + 1] - rows.indptr[row]);
    if (length == 0) continue;
    layout.longest_row = std::max(layout.longest_row, length);
    if (words.empty() || words.back() + words_of_row(length) > chunk_words) words.push_back(0);
    layout.locations[row] = {static_cast<int>(words.size()) - 1, words.back(), length};
    for (std::int64_t left = length; left > 0; left -= max_chunk_entries) {
      if (left < length) words.push_back(0);
      words.back() +=
          static_cast<int>(words_of_row(std::min<std::int64_t>(left, max_chunk_entries)));
    }
  }

  const Offsets chunk_offsets = offsets_of(comm, std::ssize(words));
  comm.collective_try([&] {
    require(chunk_offsets.back() <= std::numeric_limits<int>::max(),
            "the cache is too small for this matrix, which it would cut into over 2^31 chunks");
  });
  layout.first_row = static_cast<int>(row_offsets[comm.rank()]);
  layout.first_chunk = static_cast<int>(chunk_offsets[comm.rank()]);
  layout.longest_row = comm.max(layout.longest_row);
  layout.chunks = static_cast<int>(chunk_offsets.back());
  for (RowLocation& location : layout.locations) location.chunk += layout.first_chunk;
  layout.locations = comm.all_gather_list(std::move(layout.locations));
  std::int64_t own_footprint = 0;
  for (const int count : words)
    own_footprint += static_cast<std::int64_t>(HostArena::padded(count * sizeof(double)));
  layout.footprint = comm.sum<std::int64_t>(own_footprint) - (device.is_gpu() ? 0 : own_footprint);
  return layout;
}

std::vector<std::span<std::byte>> ChunkedMatrix::draft_chunks() {
  std::vector<std::int64_t> sizes;
  sizes.reserve(layout_.own_words.size());
  for (const int words : layout_.own_words) sizes.push_back(words * std::int64_t{sizeof(double)});
  if (has_large_chunks()) return StoreExtensions::draft_pinned(store_, layout_.first_chunk, sizes);
  std::vector<std::span<std::byte>> drafts;
  drafts.reserve(sizes.size());
  for (ChunkId id = layout_.first_chunk; const std::int64_t bytes : sizes)
    drafts.push_back(store_.draft(id++, bytes));
  return drafts;
}

void ChunkedMatrix::write(const SparseRows& rows, int threads) {
  const std::vector<std::span<std::byte>> drafts = draft_chunks();
#pragma omp parallel for num_threads(threads) if (rows.indptr.back() > max_serial_entries)
  for (int row = 0; row < rows.rows(); ++row) {
    auto [chunk, word, length] = location(layout_.first_row + row);
    const std::int64_t end = rows.indptr[row + 1];
    for (std::int64_t start = rows.indptr[row]; start < end; start += sizes_.max_entries) {
      const std::int64_t count = std::min<std::int64_t>(sizes_.max_entries, end - start);
      pack_row(std::span(rows.indices).subspan(start, count),
               std::span(rows.data).subspan(start, count),
               reinterpret_cast<double*>(drafts[chunk++ - layout_.first_chunk].data()) + word);
    }
  }
}

}  // namespace halostep::spgemm
