#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <halostep/core/portability.hpp>

namespace halostep::spgemm {

/// A row of B, or a part of a long one, times an entry of A. A row of the product is a sum of
/// terms. Every accumulator starts from 0 and adds the rounded products in the terms' order.
struct Term {
  double factor;
  const double* values;  ///< the columns follow them, in ascending order
  int length;            ///< at least 1

  [[nodiscard]] HALOSTEP_HOST_DEVICE const int* columns() const {
    return reinterpret_cast<const int*>(values + length);
  }
};

/// The doubles that a row takes, with its columns.
constexpr std::int64_t words_of_row(std::int64_t length) { return length + (length + 1) / 2; }

/// Lays out a row as a Term reads it.
inline void pack_row(std::span<const int> columns, std::span<const double> values, double* to) {
  std::ranges::copy(columns, reinterpret_cast<int*>(std::ranges::copy(values, to).out));
}

/// Consecutive rows of the product that the device takes on together.
struct Panel {
  std::span<const int> starts;             ///< of each row's terms, and last their end
  std::span<const std::int64_t> products;  ///< of each row

  [[nodiscard]] int rows() const { return static_cast<int>(products.size()); }
};

}  // namespace halostep::spgemm
