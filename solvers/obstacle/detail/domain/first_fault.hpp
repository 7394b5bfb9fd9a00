#pragma once
// A reduction finds the first fault as the largest of these codes.

#include <halostep/solvers/obstacle/detail/domain/assembly.hpp>

namespace halostep::obstacle {

inline constexpr int fault_codes = 16;

HALOSTEP_HOST_DEVICE inline double fault_code(Fault fault, std::int64_t at) {
  if (fault == Fault::none) return -std::numeric_limits<double>::infinity();
  return -static_cast<double>(at * fault_codes + static_cast<int>(fault));
}

inline AssemblyReport report_of(const Layout& layout, double largest_code) {
  if (!std::isfinite(largest_code)) return {};
  const auto code = static_cast<std::int64_t>(-largest_code);
  return {static_cast<Fault>(code % fault_codes), layout.node_at(code / fault_codes)};
}

}  // namespace halostep::obstacle
