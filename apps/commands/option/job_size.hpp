#pragma once

#include <halostep/apps/commands/option/input.hpp>
#include <halostep/apps/run/device_choice.hpp>

namespace halostep::option {

/// The work that a GPU could take over, in prices of an option on three assets at a refinement
/// of 1. The refinement multiplies the nodes on each axis, and its square the steps.
inline JobSize size_of(const Request& request) {
  constexpr double break_even = 3;
  constexpr std::array work_by_assets{0.0, 0.25, 1.0};
  const std::size_t assets = std::min(request.problem.assets.size(), work_by_assets.size());
  const double valuations = request.options.greeks ? 2.0 + static_cast<double>(assets) : 1;
  // Averaging at an exercise date costs about a tenth of all the steps.
  const double for_dates = 1 + static_cast<double>(request.problem.dates.size()) / 10;
  return {work_by_assets[assets - 1] * valuations * for_dates *
              std::pow(request.options.refinement, assets + 2),
          break_even};
}

}  // namespace halostep::option
