#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/solvers/tsp/detail/local_search/kicks.hpp>
#include <halostep/solvers/tsp/detail/local_search/round.hpp>

namespace halostep::tsp {
namespace {

/// Evaporates the pheromone, and deposits on each colony's tour. The index is (candidate, position,
/// colony).
struct ReinforceTours : Round {
  HALOSTEP_HOST_DEVICE void operator()(Index3 at) const {
    trails.update(at.z, {store.tour_of(at.z), 1, 0}, at.y, at.x);
  }
};

/// One search, on a warp or a CPU thread. `scratch` is a Descent::Memory.
template <bool Focused>
struct RunSearch : Round {
  HALOSTEP_HOST_DEVICE void operator()(int index, void* scratch) const {
    const int colony = index / searches;
    const SearchSettings setting = settings[colony];
    Descent descent(costs, moves, store.tour_of(colony), store.tour_nodes_of(colony),
                    *static_cast<Descent::Memory*>(scratch));
    RandomStream random(
        {key.seed, key.group + colony, static_cast<std::uint32_t>(index % searches), key.step});
    ProposalWriter writer(proposals[index]);
    int trials = 0;
    for (int node = random.below(costs.size);
         descent.evaluations + trials < work && writer.has_room(TrialTour::max_segments);
         ++trials) {
      // Nodes with close numbers are close in space, so after a small stride the next trial finds
      // much of its data in the cache.
      constexpr int max_stride = 16;
      node = (node + 1 + random.below(max_stride)) % costs.size;
      descent.reset();
      if (!setting.kick) {
        descent.enqueue(node);
      } else if (random.below(100) >= setting.borrowing || !borrow(descent, colony, node, random)) {
        kick(descent, colony, node, random);
      }
      descent.run(setting.kick);
      if (descent.tour.gain() >= -acceptance_threshold(setting.temperature, node, random) &&
          descent.tour.differs())
        writer.add(descent.tour);
    }
    writer.finish(trials);
  }

  HALOSTEP_HOST_DEVICE void kick(Descent& descent, int colony, int node,
                                 RandomStream& random) const {
    // Most kicks are local. One in three cuts long edges, which clustered problems need.
    [[maybe_unused]] constexpr int long_edge_period = 3;
    if constexpr (Focused) {
      // The lanes draw different numbers here, while `random` must stay the same on all of them.
      RandomStream own =
          RandomStream({key.seed, random.bits(), random.bits(), ~key.step}).branch(warp::lane());
      focused_walk(descent, costs, trails.candidates + trails.row(colony, 0), trails.count, node,
                   own);
    } else if (random.below(long_edge_period) == 0) {
      long_edge_kick(descent, costs.size, node, random);
    } else {
      local_kick(descent, moves.candidates, node, random);
    }
  }

  /// Picks another colony at random, advances `node` to the next node whose edges differ there, and
  /// borrows edges from that colony's tour. Returns false if no such node is near.
  HALOSTEP_HOST_DEVICE bool borrow(Descent& descent, int colony, int& node,
                                   RandomStream& random) const {
    // Bounds the scan, which finds nothing once the tours are nearly the same.
    constexpr int max_scanned = 256;
    HALOSTEP_ASSERT(colonies > 1);
    const TourNode* own = store.tour_nodes_of(colony);
    const TourNode* donor =
        store.tour_nodes_of((colony + 1 + random.below(colonies - 1)) % colonies);
    const int ahead = warp::find(std::min(costs.size - node, max_scanned), [&](int i) {
      const TourNode& here = own[node + i];
      return !donor[node + i].adjoins(here.links[0].node()) ||
             !donor[node + i].adjoins(here.links[1].node());
    });
    if (ahead < 0) return false;
    node += ahead;
    borrow_edges(descent, donor, costs.size, node, random);
    return true;
  }

  /// T u d: how much longer than the colony's tour an accepted trial may be.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost acceptance_threshold(float temperature, int node,
                                                               RandomStream& random) const {
    constexpr int third_candidate = 2;
    const HalfEdge* links = moves.candidates.of(node);
    const Cost spacing = costs.unpenalised(
        node, links[std::min(third_candidate, moves.candidates.count - 1)].node());
    return static_cast<Cost>(temperature * random.uniform() *
                             static_cast<float>(spacing < costs.least_missing
                                                    ? spacing
                                                    : costs.unpenalised(node, links->node())));
  }
};

}  // namespace

void run_round(const Device& device, const Round& round) {
  const int size = round.costs.size;
  const WarpShape shape{sizeof(Descent::Memory)};
  const int searches = round.colonies * round.searches;
  if (round.trails.count == 0)
    return for_each_warp(device, searches, shape, RunSearch<false>{round});
  for_each(device, {{}, {round.trails.count, size, round.colonies}}, ReinforceTours{round});
  for_each_warp(device, searches, shape, RunSearch<true>{round});
}

}  // namespace halostep::tsp
