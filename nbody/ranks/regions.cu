#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/nbody/ranks/regions.hpp>

namespace halostep::nbody {
namespace {

/// A region holds at most this share of a rank's points, unless it is a leaf.
constexpr int min_regions = 64;

/// A cell at either end of a rank's segment is never a region unless it is a leaf, since its bounds
/// may take in a dense part of the next segment. A block of a grid is a single region.
struct ListRegion {
  const Cell* cells;
  const Bounds* bounds;
  const CellSize* sizes;
  bool is_grid;
  Region* regions;
  Counter* count;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_small(const Cell& cell) const {
    const int points = cells[0].count;
    return is_grid || cell.is_leaf() ||
           (cell.count <= points / min_regions && !cell.holds(0) && !cell.holds(points - 1));
  }

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    const Cell& cell = cells[index];
    if (!is_small(cell) || (cell.parent >= 0 && is_small(cells[cell.parent]))) return;
    regions[atomic_add(*count, 1)] = {bounds[index], sizes != nullptr ? sizes[index].least : 1,
                                      cell.first};
  }
};

std::vector<Region> in_groups(std::vector<Region> regions) {
  std::ranges::sort(regions, [](const Region& a, const Region& b) { return a.first < b.first; });
  std::vector<Region> grouped;
  for (const Region& region : regions) {
    if (grouped.size() % RegionView::group_size == 0) grouped.emplace_back();
    Region& whole = grouped[(grouped.size() - 1) / RegionView::group_size * RegionView::group_size];
    whole.bounds.include(region.bounds);
    whole.size = std::min(whole.size, region.size);
    grouped.push_back(region);
  }
  return grouped;
}

}  // namespace

std::vector<Region> Regions::list_own(const Device& device, const Tree& targets,
                                      const CellSize* sizes) {
  const int cells = targets.is_grid() ? std::min(targets.size(), 1) : targets.size();
  own_count_.reserve(device, 1);
  zero(device, own_count_.data(), sizeof(Counter));
  for_each_index(device, cells,
                 ListRegion{targets.cells(), targets.bounds(), sizes, targets.is_grid(),
                            make_room(device, own_, cells), own_count_.data()});
  return in_groups(to_host(device, own_.span().first(to_host(device, own_count_.span()).front())));
}

void Regions::gather(const Communicator& comm, const Device& device, const Tree& targets,
                     const CellSize* sizes) {
  std::vector<Region> regions =
      comm.collective_try([&] { return list_own(device, targets, sizes); });
  offsets_ = offsets_of(comm, std::ssize(regions));
  regions = comm.all_gather_list(std::move(regions));
  comm.collective_try([&] {
    transfer(device, regions.data(), make_room(device, all_, regions.size()),
             regions.size() * sizeof(Region));
  });
}

}  // namespace halostep::nbody
