#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/solvation/detail/make_lists.hpp>
#include <halostep/solvers/solvation/detail/medium.hpp>

namespace halostep::solvation {
namespace {

/// The share of the salt rises from 0 to 1 over a layer that is centred on the surface of the ions'
/// centres, and about one cell thick.
struct ClassifyNode {
  Grid grid;
  SurfaceView surface;
  double ion_radius;
  View<std::uint8_t> codes;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const Place place = surface.side_at(position_of(grid, node));
    const double salt = std::clamp(0.5 + (place.gap - ion_radius) / surface.margin, 0.0, 1.0);
    codes[node] = place.level < 0
                      ? +MediumView::solute
                      : static_cast<std::uint8_t>(std::rint(salt * MediumView::full_salt));
  }
};

struct SoluteNodesOfRow {
  MediumView medium;

  HALOSTEP_HOST_DEVICE void operator()(int row, ListWriter<int>& keys) const {
    const SiteList& list = medium.solute_nodes;
    for (Index3 node = list.start_of(row); node.x < list.box.upper.x; ++node.x) {
      if (medium.is_solute(node)) keys.add(3 * node.x);
    }
  }
};

struct CutLinksOfRow {
  MediumView medium;

  HALOSTEP_HOST_DEVICE void operator()(int row, ListWriter<int>& keys) const {
    const SiteList& list = medium.cut_links;
    for (Index3 node = list.start_of(row); node.x < list.box.upper.x; ++node.x) {
      HALOSTEP_GPU_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (medium.is_cut(node, axis)) keys.add(3 * node.x + axis);
      }
    }
  }
};

/// A cut link, from its end in the solute to that in the solvent.
struct Segment {
  Vector3 inner, outer;

  HALOSTEP_HOST_DEVICE static Segment of(const MediumView& medium, int link) {
    const auto [node, axis] = medium.cut_links[link];
    const Vector3 first = position_of(medium.grid, node);
    const Vector3 second = position_of(medium.grid, moved(node, axis, 1));
    return medium.is_solute(node) ? Segment{first, second} : Segment{second, first};
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Vector3 at(double share) const {
    return inner + share * (outer - inner);
  }
};

/// The Illinois form of regula falsi (Dowell and Jarratt 1971).
struct FindCrossing {
  static constexpr double accuracy = 1e-5;  // angstroms
  static constexpr int max_steps = 40;

  MediumView medium;
  SurfaceView surface;
  double* solute_shares;

  HALOSTEP_HOST_DEVICE void operator()(int link) const {
    const Segment segment = Segment::of(medium, link);
    const auto level = [&](double share) {
      return surface.at(segment.at(share), surface.margin).level;
    };
    // The root lies between the older and the newer point. Another rank may have put an end that
    // lies on the surface on its other side.
    double older = 0;
    double newer = 1;
    double older_level = std::min(level(0), -accuracy / 2);
    double newer_level = std::max(level(1), 0.0);
    for (int step = 0; step < max_steps && std::fabs(newer_level) > accuracy; ++step) {
      const double share = newer - newer_level * (newer - older) / (newer_level - older_level);
      const double found = level(share);
      if ((found < 0) == (newer_level < 0)) {
        older_level /= 2;
      } else {
        older = newer;
        older_level = newer_level;
      }
      newer = share;
      newer_level = found;
    }
    solute_shares[link] = newer;
  }
};

struct PlaceLink {
  MediumView medium;
  double max_offset;
  Vector3 *crossings, *middles;

  HALOSTEP_HOST_DEVICE void operator()(int link) const {
    const Segment segment = Segment::of(medium, link);
    const Vector3 span = segment.outer - segment.inner;
    const double most = max_offset / std::sqrt(dot(span, span));
    const double share = medium.solute_shares[link];
    crossings[link] = segment.at(share);
    middles[link] = segment.at(std::clamp(0.5, share - most, share + most));
  }
};

struct PlaceNode {
  MediumView medium;
  Vector3* positions;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    positions[index] = position_of(medium.grid, medium.solute_nodes[index].node);
  }
};

int row_count(const Box& box) { return box.shape().y * box.shape().z; }

}  // namespace

Bounds Medium::region_of(const Grid& grid, const Box& owned) {
  const Box box = owned.grown(1) & grid.nodes();
  return {position_of(grid, box.lower), position_of(grid, box.upper - Index3{1, 1, 1})};
}

Medium::Medium(const HaloSetup& setup, const Problem& problem, const SurfaceView& surface)
    : device_(setup.device), codes_(setup.comm.collective_try([&] {
        return DistributedArray<std::uint8_t>(device_,
                                              Block(setup.blocks, setup.comm.rank(), halo));
      })) {
  const ProfileRange range("solvation: medium");
  const Box& owned = block().owned;
  const Box link_starts = Box{owned.grown(1).lower, owned.upper} & problem.grid.nodes();
  view_ = {problem.grid, owned, codes_.view(), {owned, {}}, {link_starts, {}}, nullptr};
  for_each(device_, owned, ClassifyNode{problem.grid, surface, problem.ion_radius, codes_.view()});
  HaloSetup of_bytes = setup;
  of_bytes.element_bytes = 1;
  HaloExchange(of_bytes).exchange(codes_.view());
  setup.comm.collective_try([&] {
    solute_nodes_ = make_lists<int>(device_, row_count(owned), SoluteNodesOfRow{view_});
    cut_links_ = make_lists<int>(device_, row_count(link_starts), CutLinksOfRow{view_});
    solute_shares_ = Buffer<double>(device_, cut_link_count());
  });
  view_.solute_nodes.rows = solute_nodes_.view();
  view_.cut_links.rows = cut_links_.view();
  view_.solute_shares = solute_shares_.data();
  for_each_index(device_, cut_link_count(), FindCrossing{view_, surface, solute_shares_.data()});
}

std::vector<Vector3> Medium::positions(double max_offset) const {
  const Buffer<Vector3> positions(device_,
                                  std::size_t{2} * cut_link_count() + solute_nodes_.total());
  Vector3* first = positions.data();
  for_each_index(device_, cut_link_count(),
                 PlaceLink{view_, max_offset, first, first + cut_link_count()});
  for_each_index(device_, solute_nodes_.total(), PlaceNode{view_, first + first_solute_position()});
  return to_host(device_, positions.span());
}

}  // namespace halostep::solvation
