#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <halostep/comm/halo_route.hpp>
#include <halostep/core/big_integer.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/core/pattern.hpp>
#include <halostep/solvers/automaton/rule.hpp>

namespace halostep::automaton {

enum class Edges : std::uint8_t {
  wrap,  ///< for the grid method
  dead,  ///< the cells beyond them stay at rest
  none,  ///< an unbounded space, for HashLife
};

/// Each cell of a box takes state 1 with a probability.
struct RandomFill {
  Box box;
  double density = 0.5;
};

/// A cell takes state 1 at a generation, whatever the rule has made of it.
struct Stimulus {
  Index3 cell;
  BigInteger generation{};
};

struct Problem {
  Rule rule;
  /// Without edges, it holds only a fill, a dataset and the random stimuli.
  Index3 shape;
  Edges edges = Edges::wrap;
  /// A reader gives each cell's state, and is asked for any box.
  std::variant<Pattern, RandomFill, BoxReader<double>> start{};
  BigInteger first_generation{};
  BigInteger steps{};
  std::vector<Stimulus> stimuli{};
  /// The mean of the exponentially distributed times between stimuli at random cells.
  std::optional<double> stimulus_interval{};
  std::uint64_t seed = 1;
};

enum class Method : std::uint8_t {
  grid,      ///< every cell in every generation, on all ranks
  hashlife,  ///< a memoised octree, on one CPU thread of the first rank
};

struct Options {
  Method method = Method::grid;
  /// An advance goes past no multiple of this many steps.
  std::optional<std::int64_t> stop_every{};
  /// The most that HashLife's tables may take.
  std::int64_t table_bytes = std::int64_t{1} << 30;
  std::optional<Index3> process_grid{};
  HaloRoute halo_route = HaloRoute::automatic;
};

}  // namespace halostep::automaton
