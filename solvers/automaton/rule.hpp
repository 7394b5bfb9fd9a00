#pragma once

#include <cstdint>
#include <variant>

namespace halostep::automaton {

enum class Neighbourhood : std::uint8_t {
  moore,       ///< all 26
  faces,       ///< 6
  corners,     ///< 8
  edges,       ///< 12
  hexahedral,  ///< the faces, and ±(0,1,-1), ±(1,0,-1) and ±(1,-1,0)
};

/// Cells are dead (0) or alive (1). Bit n of a mask stands for n live neighbours.
struct LifeRule {
  std::uint32_t survival = 0;
  std::uint32_t birth = 0;
  Neighbourhood neighbourhood = Neighbourhood::moore;
};

/// A resting cell (0) with an active face neighbour takes state 1, and counts up through the
/// active and the refractory states back to rest. There are at most 254 of those.
struct ExcitableRule {
  int active = 1;
  int refractory = 1;
};

using Rule = std::variant<LifeRule, ExcitableRule>;

}  // namespace halostep::automaton
