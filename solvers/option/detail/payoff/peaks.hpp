#pragma once

#include <halostep/solvers/option/detail/payoff/payoff_grid.hpp>
#include <halostep/solvers/option/detail/stepping/peak_link.hpp>

namespace halostep::option {

/// The nodes beside a payoff's peaks, and their links across those, in host memory.
struct Peaks {
  std::vector<PeakNode> nodes;
  std::vector<PeakLink> links;
};

/// Searches the links from each node to its neighbours, diagonal ones included. `payoffs` must lie
/// in host memory, and have been sampled at `middle_prices`.
Peaks find_peaks(int threads, const PayoffProgram& program, const Lattice& lattice,
                 const Vector3& middle_prices, const PayoffGrid& payoffs);

}  // namespace halostep::option
