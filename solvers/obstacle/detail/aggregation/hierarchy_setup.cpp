#include <halostep/solvers/obstacle/detail/aggregation/grouping.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/hierarchy.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// After a level that keeps more than this share of the nodes, the threshold is halved.
constexpr double max_kept_share = 0.7;
/// By then the threshold is far below the weakest link that single precision can show.
constexpr std::size_t max_levels = 60;

/// Every rank works on all of a replicated level, and visits it many times in a cycle. It may have
/// this share of a rank's grid nodes, within the limits below. The upper one keeps the gathering of
/// its matrix short, and the lower one is where a sweep takes less time than a message.
constexpr std::int64_t grid_nodes_per_replicated_node = 32;
constexpr std::int64_t min_replicated_nodes = 1 << 12;
constexpr std::int64_t max_replicated_nodes = 1 << 16;
/// A split level with fewer nodes on each rank than this cannot be coarsened much further.
constexpr std::int64_t min_nodes_per_rank = 32;

}  // namespace

Hierarchy::Hierarchy(const HaloSetup& setup, const GridTransfer& grid, Groups groups,
                     GhostPlan plan, bool is_symmetric)
    : setup_(setup), is_symmetric_(is_symmetric) {
  const Communicator& comm = setup.comm;
  add_level(grid, std::move(groups), std::move(plan), comm.size() == 1);
  float threshold = first_threshold;
  while (levels_.size() < max_levels) {
    if (should_replicate()) {
      replicated_ = static_cast<int>(levels_.size()) - 1;
      levels_.emplace_back(setup.device);
      replication_ = std::make_unique<Replication>(comm, levels_[replicated_], levels_.back());
    }
    share_scratch();
    SparseLevel& level = levels_.back();
    if (level.is_whole && level.size <= DirectSolver::max_size) {
      direct_.emplace(level);
      break;
    }
    if (!level.is_whole) level.ghosts.emplace(setup, level.plan, level.size);
    Groups next = comm.collective_try([&] { return group_level(level, threshold, is_symmetric); });
    if (comm.max(next.count) == 0) break;  // every node is pinned, so sweeps are enough
    GhostPlan next_plan = plan_next_level(level, next.count);
    add_level(transfer_from(static_cast<int>(levels_.size()) - 1), std::move(next),
              std::move(next_plan), level.is_whole);
    if (static_cast<double>(levels_.back().global_size) >
        max_kept_share * static_cast<double>(level.global_size))
      threshold /= 2;
  }
  share_scratch();
  std::vector<CycleLevel> views;
  views.reserve(levels_.size());
  for (const SparseLevel& level : levels_) {
    views.push_back({level.graph(), level.members(), level.rhs.data(), level.x.data(),
                     level.scratch, direct_ ? direct_->inverse() : nullptr});
  }
  queue_ = CycleQueue(setup.device, std::move(views));
}

template <class Fine>
void Hierarchy::add_level(const Fine& fine, Groups groups, GhostPlan plan, bool is_whole) {
  SparseLevel& level = levels_.emplace_back(setup_.device, groups.count, groups.reds);
  level.is_whole = is_whole;
  level.global_size = is_whole ? groups.count : setup_.comm.sum<std::int64_t>(groups.count);
  level.plan = std::move(plan);
  level.cells = std::move(groups.cells);
  setup_.comm.collective_try([&] {
    level.allocate_vectors();
    fine.find_pattern(level);
    fine.sum_operator(level);
  });
}

void Hierarchy::share_scratch() {
  setup_.comm.collective_try([&] {
    for (const SparseLevel& level : levels_)
      scratch_.reserve(setup_.device, level.size_with_ghosts());
  });
  for (SparseLevel& level : levels_) level.scratch = scratch_.data();
}

bool Hierarchy::should_replicate() const {
  const SparseLevel& level = levels_.back();
  const std::int64_t ranks = setup_.comm.size();
  const std::int64_t affordable =
      std::clamp(setup_.blocks.shape().product() / ranks / grid_nodes_per_replicated_node,
                 min_replicated_nodes, max_replicated_nodes);
  return !level.is_whole && level.global_size <= std::max(affordable, min_nodes_per_rank * ranks);
}

/// Also gives the level's ghosts their codes.
GhostPlan Hierarchy::plan_next_level(SparseLevel& level, int groups) const {
  if (level.is_whole) return {};
  level.exchange(level.group.data());
  std::vector<int> all = to_host(level.device, level.group.data(), level.size_with_ghosts());
  GhostPlan codes = level.plan;
  for (NodeMessage& message : codes.outgoing) {
    for (int& node : message.nodes) node = all[node];
  }
  auto ghost = all.begin() + level.size;
  for (NodeMessage& message : codes.incoming) {
    for (int& node : message.nodes) node = *ghost++;
  }
  GhostPlan plan = GhostPlan::of_groups(codes, setup_.comm.rank(), groups);
  ghost = all.begin() + level.size;
  for (const NodeMessage& message : codes.incoming)
    ghost = std::ranges::copy(message.nodes, ghost).out;
  transfer(level.device, all.data() + level.size, level.group.data() + level.size,
           level.plan.ghost_count() * sizeof(int));
  return plan;
}

double Hierarchy::wait_seconds() const {
  double total = 0;
  for (const SparseLevel& level : levels_) total += level.ghosts ? level.ghosts->wait_seconds() : 0;
  return total;
}

}  // namespace halostep::obstacle::aggregation
