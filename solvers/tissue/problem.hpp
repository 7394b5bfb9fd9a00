#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <halostep/comm/halo_route.hpp>
#include <halostep/core/box.hpp>
#include <halostep/core/formula.hpp>

namespace halostep::tissue {

/// In each step, the level at a site becomes `retention` times what it was, plus exp(-decay * d)
/// times the secretion of each cell at a distance of d sites.
struct Signal {
  std::string name;
  double decay = 1;
  double retention = 0;
};

/// A formula that belongs to a named signal or type.
struct Term {
  std::string name;
  Formula formula;
};

/// In each step a cell dies, changes type, divides or moves: the first whose probability comes up.
/// Formulas may use x, y, z and r, in sites from the middle; t, the step; and `variables_of`.
struct CellType {
  std::string name;
  std::optional<Formula> start{};  ///< the probability that a site holds one, if of no earlier type
  std::vector<Term> secretion{};
  std::optional<Formula> death{};
  std::vector<Term> changes{};
  std::optional<Formula> division{};
  std::string mother{};    ///< the type that it has after dividing, if another
  std::string daughter{};  ///< likewise, of the new cell
  std::optional<Formula> movement{};
  /// A move or a daughter takes a free one of the 26 sites around. The odds of each are multiplied
  /// by exp(attraction * the cosine of its angle to the signal's gradient).
  std::vector<Term> attraction{};
};

struct Problem {
  Index3 shape;
  std::int64_t steps = 1;
  std::vector<Signal> signals{};  ///< up to 16
  std::vector<CellType> types{};  ///< up to 32
  std::uint64_t seed = 1;
};

/// "age"; "neighbours", the cells in the 26 sites around; each signal, for its level; and each
/// type, for the neighbours that have it.
std::vector<std::string> variables_of(const Problem& problem);

struct Options {
  std::optional<Index3> process_grid{};
  HaloRoute halo_route = HaloRoute::automatic;
};

}  // namespace halostep::tissue
