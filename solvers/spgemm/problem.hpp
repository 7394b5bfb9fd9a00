#pragma once

#include <functional>
#include <optional>

#include <halostep/core/sparse_rows.hpp>

namespace halostep::spgemm {

/// The product A B. Rows may be unsorted, and their duplicates are summed.
struct Problem {
  SparseRows a;
  std::optional<SparseRows> b{};  ///< A, if there is none
  bool transpose_b = false;
};

struct Options {
  /// All that a rank may take on its device, scratch space included. At least 1 KiB.
  std::int64_t cache_bytes = 64 << 20;
};

/// Takes a rank's rows of the product, block by block and in order. A block is in host memory, and
/// lasts for the call. The sink must not wait for other ranks.
using Sink = std::function<void(const RowBlock&)>;

}  // namespace halostep::spgemm
