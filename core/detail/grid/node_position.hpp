#pragma once

#include <halostep/core/grid.hpp>
#include <halostep/core/points.hpp>

namespace halostep {

HALOSTEP_HOST_DEVICE inline Vector3 position_of(const Grid& grid, Index3 node) {
  return {grid.coordinate(0, node.x), grid.coordinate(1, node.y), grid.coordinate(2, node.z)};
}

}  // namespace halostep
