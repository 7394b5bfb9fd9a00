#include <halostep/solvers/solvation/detail/face_values.hpp>

#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/solvers/solvation/detail/medium.hpp>

namespace halostep::solvation {
namespace {

std::vector<Box> faces_of(const Grid& grid, const Box& owned) {
  return difference(owned, grid.nodes().grown(-1));
}

}  // namespace

std::vector<Vector3> face_positions(const Grid& grid, const Box& owned) {
  std::vector<Vector3> positions;
  positions.reserve(owned.size() - (owned & grid.nodes().grown(-1)).size());
  for (const Box& face : faces_of(grid, owned)) {
    for (int z = face.lower.z; z < face.upper.z; ++z) {
      for (int y = face.lower.y; y < face.upper.y; ++y) {
        for (int x = face.lower.x; x < face.upper.x; ++x)
          positions.push_back(position_of(grid, {x, y, z}));
      }
    }
  }
  return positions;
}

BoxReader<double> face_reader(const Device& device, const Grid& grid, const Box& owned,
                              const double* values) {
  const auto write = [=, faces = faces_of(grid, owned)](const Box& box, std::span<double> to) {
    const double* first = values;
    for (const Box& face : faces) {
      copy(device, packed_view(first, face), packed_view(to.data(), box), face & box);
      first += face.size();
    }
  };
  return DeviceReader<double>{device, write};
}

}  // namespace halostep::solvation
