#pragma once

#include <array>

namespace halostep {

/// A position or a direction in space: x, y, z.
using Vector3 = std::array<double, 3>;

}  // namespace halostep
