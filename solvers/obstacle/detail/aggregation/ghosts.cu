#include <cstring>

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/ghosts.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/graph.hpp>

namespace halostep::obstacle::aggregation {
namespace {

std::vector<int> distinct_groups(const std::vector<int>& codes) {
  std::vector<int> groups;
  for (const int code : codes) {
    if (code >= 0 && (groups.empty() || groups.back() != code)) groups.push_back(code);
  }
  std::ranges::sort(groups);
  groups.erase(std::ranges::unique(groups).begin(), groups.end());
  return groups;
}

/// Each message is a run of a list, which is a box of one row.
std::vector<HaloMessage> runs_of(const std::vector<NodeMessage>& messages, int start) {
  std::vector<HaloMessage> runs;
  for (const auto& [peer, tag, nodes] : messages) {
    const int end = start + static_cast<int>(nodes.size());
    runs.push_back({peer, tag, {{start, 0, 0}, {end, 1, 1}}});
    start = end;
  }
  return runs;
}

std::vector<int> all_nodes(const std::vector<NodeMessage>& messages) {
  std::vector<int> all;
  for (const NodeMessage& message : messages)
    all.insert(all.end(), message.nodes.begin(), message.nodes.end());
  return all;
}

struct GatherWords {
  const int* nodes;
  const std::byte* from;
  int* to;

  HALOSTEP_HOST_DEVICE void operator()(int i) const {
    memcpy(&to[i], __builtin_assume_aligned(from + nodes[i] * sizeof(int), sizeof(int)),
           sizeof(int));
  }
};

}  // namespace

int GhostPlan::ghost_count() const {
  std::size_t count = 0;
  for (const NodeMessage& message : incoming) count += message.nodes.size();
  return static_cast<int>(count);
}

GhostPlan GhostPlan::of_groups(GhostPlan& codes, int rank, int groups) {
  GhostPlan plan;
  for (const auto& [peer, tag, own] : codes.outgoing) {
    if (peer == rank) continue;
    if (std::vector<int> nodes = distinct_groups(own); !nodes.empty())
      plan.outgoing.push_back({peer, tag, std::move(nodes)});
  }
  for (auto& [peer, tag, theirs] : codes.incoming) {
    if (peer == rank) continue;
    std::vector<int> nodes = distinct_groups(theirs);
    const int first = groups + plan.ghost_count();
    for (int& code : theirs) {
      if (code < 0) continue;
      code = first + static_cast<int>(std::ranges::lower_bound(nodes, code) - nodes.begin());
    }
    if (!nodes.empty()) plan.incoming.push_back({peer, tag, std::move(nodes)});
  }
  return plan;
}

GhostExchange::GhostExchange(const HaloSetup& setup, const GhostPlan& plan, int size)
    : device_(setup.device),
      sent_nodes_(device_, all_nodes(plan.outgoing)),
      sent_values_(device_, sent_nodes_.span().size()),
      links_(LinkSetup{setup.comm, device_,
                       HaloPlan(runs_of(plan.outgoing, 0), runs_of(plan.incoming, size)),
                       sizeof(int), setup.route}) {}

void GhostExchange::exchange(void* values) {
  auto* bytes = static_cast<std::byte*>(values);
  for_each_index(device_, static_cast<int>(sent_nodes_.span().size()),
                 GatherWords{sent_nodes_.data(), bytes, sent_values_.data()});
  links_.start(View<int>{sent_values_.data(), {}});
  links_.finish(RawView(View<std::byte>{bytes, {}}, sizeof(int)));
}

}  // namespace halostep::obstacle::aggregation
