#include <halostep/solvers/spgemm/detail/stored_matrix.hpp>

#include <halostep/comm/detail/all_to_all.hpp>
#include <halostep/comm/detail/memory_check.hpp>
#include <halostep/core/detail/pile.hpp>
#include <halostep/core/detail/require.hpp>

namespace halostep::spgemm {
namespace {

/// Short runs waste little when rows are needed at random. They grow for a huge matrix, since every
/// rank lists every chunk.
std::int64_t words_of_run(std::int64_t entries, int longest) {
  constexpr std::int64_t usual = 128;
  constexpr std::int64_t most_runs = 1 << 22;
  return std::min(std::max(usual, words_of_row(entries) / most_runs), words_of_row(longest));
}

}  // namespace

StoredMatrix::StoredMatrix(const Communicator& ranks, const Device& device, const SparseRows& rows,
                           const Budget& budget)
    : columns_(rows.columns),
      layout_(lay_out(ranks, device, rows, budget.longest_chunk())),
      cache_bytes_(std::min(budget.for_chunks(), layout_.room)),
      store_(ranks.handle(), device, cache_bytes_) {
  ranks.agree([&] { write(rows, budget.longest_chunk()); });
  store_.publish();
}

StoredMatrix::Layout StoredMatrix::lay_out(const Communicator& ranks, const Device& device,
                                           const SparseRows& rows, int longest) {
  const Cuts row_cuts = cuts_of(ranks, rows.rows());
  const std::int64_t run = words_of_run(cuts_of(ranks, rows.indptr.back()).back(), longest);
  require_memory(ranks, Device::cpu(1),
                 static_cast<double>(bytes_an_entry * (row_cuts.back() + rows.indptr.back())),
                 fmt::format("a {}x{} matrix", row_cuts.back(), rows.columns));
  Layout layout{std::vector<RowPlace>(rows.rows())};
  std::vector<int>& words = layout.own_words;
  for (int row = 0; row < rows.rows(); ++row) {
    const auto length = static_cast<int>(rows.indptr[row + 1] - rows.indptr[row]);
    if (length == 0) continue;
    if (words.empty() || words.back() + words_of_row(length) > run) words.push_back(0);
    layout.places[row] = {static_cast<int>(words.size()) - 1, words.back(), length};
    for (std::int64_t left = length; left > 0; left -= longest) {
      if (left < length) words.push_back(0);
      words.back() += static_cast<int>(words_of_row(std::min<std::int64_t>(left, longest)));
    }
  }

  const Cuts chunk_cuts = cuts_of(ranks, std::ssize(words));
  ranks.agree([&] {
    require(chunk_cuts.back() <= std::numeric_limits<int>::max(),
            "the cache is too small for this matrix, which it would cut into over 2^31 chunks");
  });
  layout.first_row = static_cast<int>(row_cuts[ranks.rank()]);
  layout.first_chunk = static_cast<int>(chunk_cuts[ranks.rank()]);
  layout.chunks = static_cast<int>(chunk_cuts.back());
  for (RowPlace& place : layout.places) place.chunk += layout.first_chunk;
  layout.places = ranks.broadcast(ranks.collect(std::move(layout.places)), 0);
  std::int64_t own_room = 0;
  for (const int count : words)
    own_room += static_cast<std::int64_t>(Pile::padded(count * sizeof(double)));
  layout.room = cuts_of(ranks, own_room).back() - (device.is_gpu() ? 0 : own_room);
  return layout;
}

void StoredMatrix::write(const SparseRows& rows, int longest) {
  std::vector<double*> drafts;
  for (ChunkId id = layout_.first_chunk; const int words : layout_.own_words) {
    const std::span<std::byte> draft = store_.draft(id++, words * std::int64_t{sizeof(double)});
    drafts.push_back(reinterpret_cast<double*>(draft.data()));
  }
  for (int row = 0; row < rows.rows(); ++row) {
    auto [chunk, word, length] = place(layout_.first_row + row);
    const std::int64_t end = rows.indptr[row + 1];
    for (std::int64_t start = rows.indptr[row]; start < end; start += longest) {
      const std::int64_t count = std::min<std::int64_t>(longest, end - start);
      pack_row(std::span(rows.indices).subspan(start, count),
               std::span(rows.data).subspan(start, count),
               drafts[chunk++ - layout_.first_chunk] + word);
    }
  }
}

}  // namespace halostep::spgemm
