#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/solvers/tsp/detail/breeding/edge_assembly.hpp>
#include <halostep/solvers/tsp/detail/breeding/generation.hpp>

namespace halostep::tsp {
namespace {

/// One job, on a warp or a CPU thread. `scratch` is an EdgeAssembly::Memory.
struct BreedChildren : Generation {
  HALOSTEP_HOST_DEVICE void operator()(int index, void* scratch) const {
    const int colony = index / jobs;
    const Mate mate = mates[colony];
    const TourNode* own = store.tour_nodes_of(colony);
    EdgeAssembly assembly(costs, candidates, store.tour_of(colony), own,
                          store.tour_nodes_of(mate.row), mate.salt,
                          *static_cast<EdgeAssembly::Memory*>(scratch));
    ProposalWriter writer(proposals[index]);
    int children = 0;
    // Each node has two edges with which a cycle can start.
    const auto second_node = [&](int edge) { return own[edge / 2].links[edge % 2].node(); };
    const int begin = 2 * (index % jobs) * nodes_per_job;
    const int end = std::min(begin + 2 * nodes_per_job, 2 * costs.size);
    for (int first = begin; first < end; first += warp::lanes) {
      const int mine = first + warp::lane();
      const bool is_start =
          mine < end && assembly.cycle.starts_cycle(own, mine / 2, second_node(mine));
      for (unsigned starts = warp::ballot(is_start); starts != 0; starts &= starts - 1) {
        const int edge = first + warp::lowest_bit(starts);
        if (!assembly.breed(edge / 2, second_node(edge), further_cycles(assembly.cycle, edge)))
          continue;
        ++children;
        if (writer.has_room(assembly.child.cuts()) && is_fitter(assembly.child, edge / 2))
          writer.add(assembly.child);
      }
    }
    writer.finish(children);
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE int further_cycles(const AbCycle& cycle, int edge) const {
    constexpr int max_further_cycles = 3;
    const auto bits = static_cast<int>(cycle.hash(~edge) >> 8);
    return bits % 100 < block_percentage ? 1 + bits / 100 % max_further_cycles : 0;
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_fitter(const Subtours& child, int node) const {
    const float heat = temperature * spacings[node];
    const auto gain = static_cast<float>(child.gain());
    if (gain <= -heat) return false;
    // Each edge is counted at its lower node.
    const std::int64_t entropy = child.sum_over_cuts([&](int from, int removed, int added) {
      return (from < removed ? entropy_steps[store.counts.of(from, removed) - 1] : 0) -
             (from < added ? entropy_steps[store.counts.of(from, added)] : 0);
    });
    return gain + heat * entropy_unit * static_cast<float>(entropy) > 0;
  }
};

}  // namespace

void run_generation(const Device& device, const Generation& generation) {
  for_each_warp(device, generation.colonies * generation.jobs, {sizeof(EdgeAssembly::Memory)},
                BreedChildren{generation});
}

}  // namespace halostep::tsp
