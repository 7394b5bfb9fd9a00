#pragma once

#include <array>
#include <cstdint>

#include <halostep/core/portability.hpp>

namespace halostep::detail {

/// Philox4x32-7, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
HALOSTEP_HOST_DEVICE inline std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> words,
                                                                std::array<std::uint32_t, 2> key) {
  const auto low = [](std::uint64_t product) { return static_cast<std::uint32_t>(product); };
  for (int round = 0; round < 7; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t third = std::uint64_t{0xCD9E8D57} * words[2];
    words = {low(third >> 32) ^ words[1] ^ key[0], low(third), low(first >> 32) ^ words[3] ^ key[1],
             low(first)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return words;
}

}  // namespace halostep::detail
