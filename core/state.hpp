#pragma once

#include <map>
#include <string>
#include <vector>

#include <halostep/core/grid_function.hpp>

namespace halostep {

/// What a paused solver needs to go on, by name. A new solver of the same problem takes it, on any
/// ranks and device. An empty state is the start.
struct State {
  /// A solver's own arrays can be read until it advances, in slices across z of the box that this
  /// rank owns. Those that are handed to a solver must give any box, during its construction.
  struct Array {
    Index3 shape;
    Box owned;
    BoxReader<double> read;
  };

  std::map<std::string, Array> arrays{};
  std::map<std::string, std::vector<double>> records{};  ///< the first rank's count for all

  [[nodiscard]] bool empty() const { return arrays.empty() && records.empty(); }
};

}  // namespace halostep
