#pragma once

#include <cstdint>

/// The bits of the byte that says what part a node plays.
namespace halostep::obstacle::node_kind {

/// The equations read its value: it is an unknown, or the boundary gives it.
inline constexpr std::uint8_t used = 1;
/// It lies in the domain. A node outside is still used if a flux wall leaves its cell partly open.
inline constexpr std::uint8_t inside = 2;
/// It belongs to a closed region; see closed_regions.hpp.
inline constexpr std::uint8_t closed = 4;
/// Its closed region is pressed onto an obstacle by its source.
inline constexpr std::uint8_t pressed = 8;
/// No node of that region is pressed onto it yet, so those that touch it must be held regardless.
inline constexpr std::uint8_t landing = 16;
/// Its leak is mostly that of a wall with given values, and may be huge.
inline constexpr std::uint8_t at_wall = 32;

}  // namespace halostep::obstacle::node_kind
