#pragma once

#include <vector>

#include <halostep/core/points.hpp>

namespace halostep {

using Triangle = std::array<int, 3>;

/// One rank's part of a mesh in the plane. The ranks' nodes follow each other in rank order, and so
/// do their triangles, which may name any rank's nodes. A rank may have none of either.
struct Mesh {
  std::vector<Vector3> nodes;       ///< x, y, and the depth or the elevation
  std::vector<Triangle> triangles;  ///< nodes count from 0 over all ranks
};

}  // namespace halostep
