#include <halostep/io/arrays/hyperslab.hpp>

#include <array>
#include <bit>
#include <cstring>

#include <halostep/core/detail/assert.hpp>

namespace halostep {
namespace {

/// A constant `Width` lets memcpy become one move.
template <std::ptrdiff_t Width>
void pack_elements(const std::byte* from, std::span<const std::size_t> count,
                   std::span<const std::ptrdiff_t> strides, std::byte* to) {
  const std::ptrdiff_t step = strides.back();
  const auto length = static_cast<std::ptrdiff_t>(count.back());
  for_each_offset(count.first(count.size() - 1), strides, 0, [&](std::ptrdiff_t row) {
    if (step == Width) {
      std::memcpy(to, from + row, length * Width);
    } else {
      for (std::ptrdiff_t i = 0; i < length; ++i)
        std::memcpy(to + i * Width, from + row + i * step, Width);
    }
    to += length * Width;
  });
}

}  // namespace

void pack_strided(const std::byte* from, std::size_t width, std::span<const std::size_t> count,
                  std::span<const std::ptrdiff_t> strides, std::byte* to) {
  HALOSTEP_ASSERT(std::has_single_bit(width) && width <= 8 && !count.empty());
  constexpr std::array pack{pack_elements<1>, pack_elements<2>, pack_elements<4>, pack_elements<8>};
  pack[std::countr_zero(width)](from, count, strides, to);
}

}  // namespace halostep
