#include <halostep/solvers/obstacle/detail/operator/link_matrix.hpp>

#include <halostep/core/detail/math/bounds.hpp>

namespace halostep::obstacle {

LinkMatrix::LinkMatrix(const Device& device, const Layout& layout, bool is_symmetric)
    : layout_(layout), is_symmetric_(is_symmetric), leak_(device, layout.size()) {
  view_.leak = leak_.data();
  view_.unit = 1;
  for (LinkArrays* part : {&view_.high, &view_.low}) {
    for (int side = 0; side < 6; ++side) {
      const std::int64_t stride = layout.stride(side / 2);
      if (layout.stored.shape()[side / 2] == 1) {
        zeros_.reserve(device, layout.size());
        part->sides[side] = zeros_.data();
      } else if (is_symmetric && side % 2 == 1) {
        part->sides[side] = part->sides[side - 1] + stride;
      } else {
        arrays_.emplace_back(side, Buffer<float>(device, layout.size() + stride));
        part->sides[side] = arrays_.back().second.data();
      }
    }
  }
}

int LinkMatrix::bytes_per_node(Index3 shape, bool is_symmetric) {
  const int axes = (shape.x > 1 ? 1 : 0) + (shape.y > 1 ? 1 : 0) + (shape.z > 1 ? 1 : 0);
  return 8 + axes * (is_symmetric ? 8 : 16) + (axes < 3 ? 4 : 0);
}

void LinkMatrix::scale_for(double largest_link) {
  view_.unit = unit_near(largest_link) / LinkView::largest_stored;
}

}  // namespace halostep::obstacle
