#include <utility>

#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/tsp/detail/local_search/tour_store.hpp>

namespace halostep::tsp {
namespace {

/// Updates the inverse of each tour, and the counts of the edges. Few edges change from one
/// iteration to the next, so the others keep their costs. The index is (position, row).
struct IndexTours {
  Costs costs;
  TourStore::View store;

  HALOSTEP_HOST_DEVICE void operator()(Index3 at) const {
    const int* order = store.tour_of(at.y);
    const int node = order[at.x];
    TourNode& entry = store.tour_nodes_of(at.y)[node];
    const int before = order[at.x == 0 ? costs.size - 1 : at.x - 1];
    const int after = order[at.x == costs.size - 1 ? 0 : at.x + 1];
    const TourNode old = entry;
    const bool is_turned = old.links[0].node() != before;
    entry = {{old.link(is_turned), old.link(!is_turned)}, at.x};
    if (entry.links[0].node() == before && entry.links[1].node() == after) return;
    entry = TourNode::at(at.x, order, costs);
    if (store.counts.counters == nullptr) return;
    // A row that was never indexed holds zeros, and node 0 is never the higher end of an edge.
    count(node, old, entry, ~Counter{0});
    count(node, entry, old, 1);
  }

  /// Adds to the counts of the edges that a node has in `entry` but not in `other`.
  HALOSTEP_HOST_DEVICE void count(int node, const TourNode& entry, const TourNode& other,
                                  Counter change) const {
    for (const HalfEdge link : entry.links) {
      if (link.node() > node && !other.adjoins(link.node()))
        atomic_add(store.counts.of(node, link.node()), change);
    }
  }
};

}  // namespace

TourStore::TourStore(const Device& device, const Costs& costs, Candidates candidates, int rows,
                     bool counts_edges)
    : device_(device),
      costs_(costs),
      candidates_(candidates),
      is_written_(rows),
      on_host_(Buffer<int>::on_host(device, is_written_.size() * costs.size)),
      on_gpu_(device, device.is_gpu() ? on_host_.span().size() : 0),
      tour_nodes_(device, on_host_.span().size()) {
  if (counts_edges) counters_ = {device, std::size_t{EdgeCounts::slots} * costs.size};
}

std::span<const int> TourStore::read(int row) const {
  return on_host_.span().subspan(std::size_t{1} * row * costs_.size, costs_.size);
}

void TourStore::write(int row, std::span<const int> nodes) {
  HALOSTEP_ASSERT(std::ssize(nodes) == costs_.size);
  std::ranges::copy(nodes, on_host_.data() + std::size_t{1} * row * costs_.size);
  is_written_[row] = 1;
}

TourStore::View TourStore::update() {
  const View view{costs_.size,
                  device_.is_gpu() ? on_gpu_.data() : on_host_.data(),
                  tour_nodes_.data(),
                  {candidates_, counters_.data()}};
  for (int first = 0, end = 0; end < rows(); first = end) {
    while (first < rows() && is_written_[first] == 0) ++first;
    // A CPU takes one run of written rows at a time. For a GPU, one launch costs less.
    for (int row = end = first; row < rows() && (is_written_[row] != 0 || device_.is_gpu());
         ++row) {
      if (std::exchange(is_written_[row], 0) != 0) end = row + 1;
    }
    if (device_.is_gpu() && end > first)
      gpu::copy(device_.stream(), read(first).data(), view.tour_of(first),
                read(first).size_bytes() * (end - first));
    for_each(device_, {{0, first, 0}, {costs_.size, end, 1}}, IndexTours{costs_, view});
  }
  return view;
}

}  // namespace halostep::tsp
