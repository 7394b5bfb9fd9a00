// On a sparse level a cell may hold any number of nodes, so each node has a thread of its own. A
// group is known by its leader, which is one of its nodes, and its nodes form a linked list. Their
// order there is arbitrary, so sums over a list are taken in double precision, where it is lost in
// the rounding back to single.

#include <atomic>

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/scan.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/grouping.hpp>

namespace halostep::obstacle::aggregation {
namespace {

constexpr int none = -1;

struct Rounds {
  SparseGraph graph;
  const Index3* cells;
  int* leaders;  ///< of each node's group, or `none`
  int* joins;    ///< for a leader, the leader of the group that it joins
  int* heads;    ///< for a leader, the first node of its list
  int* nexts;
  float* diagonals;
  float* weights;  ///< for a leader

  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each_member(int leader, const Visit& visit) const {
    for (int node = heads[leader]; node != none; node = nexts[node]) visit(node);
  }
};

struct StartAlone {
  Rounds r;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    const float diagonal = diagonal_of(r.graph, node);
    r.diagonals[node] = r.weights[node] = diagonal;
    r.leaders[node] = is_loose(r.graph.leak[node], diagonal) ? node : +none;
    r.heads[node] = node;
    r.nexts[node] = none;
  }
};

struct ChooseGroup {
  Rounds r;
  Index3 shifts;  ///< 1 on the axes that have been halved
  float threshold;
  bool is_symmetric;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool share_cell(int one, int other) const {
    const Index3 a = r.cells[one];
    const Index3 b = r.cells[other];
    return (a.x ^ b.x) >> shifts.x == 0 && (a.y ^ b.y) >> shifts.y == 0 &&
           (a.z ^ b.z) >> shifts.z == 0;
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool may_join(int leader, int theirs) const {
    if (theirs == none) return false;
    const float own = r.weights[leader];
    const bool is_heavier =
        r.weights[theirs] > own || (r.weights[theirs] == own && theirs > leader);
    return is_heavier && share_cell(leader, theirs);
  }

  HALOSTEP_HOST_DEVICE void operator()(int leader) const {
    if (r.leaders[leader] != leader) return;
    float strongest = threshold * r.weights[leader];
    int choice = leader;
    const auto links_to_candidates = [&](const auto& emit) {
      r.for_each_member(leader, [&](int node) {
        r.graph.for_each_link(node, [&](int other, float weight) {
          const int theirs = other < r.graph.size ? r.leaders[other] : +none;
          if (!may_join(leader, theirs)) return;
          const Link* back = is_symmetric ? nullptr : r.graph.find_link(other, node);
          emit(theirs, back == nullptr ? weight : (weight + back->weight) / 2);
        });
      });
    };
    for_each_distinct<double>(links_to_candidates, [&](int theirs, double sum) {
      if (static_cast<float>(sum) < strongest) return;
      strongest = static_cast<float>(sum);
      choice = theirs;
    });
    r.joins[leader] = choice;
  }
};

/// Each group of a chain joins the next. Where the coefficients are anisotropic, a cell holds many
/// nodes in a row, and a chain would merge them all at once. So it is cut into pairs.
struct FollowLeader {
  Rounds r;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    r.heads[node] = none;
    const int leader = r.leaders[node];
    if (leader == none) return;
    int depth = 0;
    for (int last = leader; r.joins[last] != last; last = r.joins[last]) ++depth;
    if (depth % 2 == 1) r.leaders[node] = r.joins[leader];
  }
};

struct EnterList {
  Rounds r;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    if (r.leaders[node] == none) return;
#ifdef __CUDA_ARCH__
    r.nexts[node] = atomicExch(&r.heads[r.leaders[node]], node);
#else
    r.nexts[node] =
        std::atomic_ref(r.heads[r.leaders[node]]).exchange(node, std::memory_order_relaxed);
#endif
  }
};

struct WeighGroup {
  Rounds r;

  HALOSTEP_HOST_DEVICE void operator()(int leader) const {
    double sum = 0;
    r.for_each_member(leader, [&](int node) { sum += r.diagonals[node]; });
    r.weights[leader] = static_cast<float>(sum);
  }
};

/// Where a leader's flag stands in a list that has the red groups first.
HALOSTEP_HOST_DEVICE int place_of(const Rounds& r, int leader) {
  const Index3 cell = r.cells[leader];
  return ((cell.x / 2 + cell.y / 2 + cell.z / 2) & 1) * r.graph.size + leader;
}

struct FlagLeader {
  Rounds r;
  int* flags;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    if (r.leaders[node] == node) flags[place_of(r, node)] = 1;
  }
};

struct NumberGroup {
  Rounds r;
  const int* numbers;
  Index3* cells;
  int* member_counts;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    const int leader = r.leaders[node];
    const int group = leader == none ? +GroupCode::no_group : numbers[place_of(r, leader)];
    r.graph.group[node] = group;
    if (leader != node) return;
    cells[group] = {r.cells[node].x / 2, r.cells[node].y / 2, r.cells[node].z / 2};
    int count = 0;
    r.for_each_member(leader, [&](int /*member*/) { ++count; });
    member_counts[group] = count;
  }
};

struct ListMembers {
  Rounds r;
  const int* starts;
  int* nodes;

  HALOSTEP_HOST_DEVICE void operator()(int leader) const {
    if (r.leaders[leader] != leader) return;
    int* list = nodes + starts[r.graph.group[leader]];
    int count = 0;
    r.for_each_member(leader, [&](int node) { list[count++] = node; });
    // Shell's sort, since a few groups are large.
    for (int gap = count; gap > 1;) {
      gap = std::max(gap / 3, 1);
      for (int i = gap; i < count; ++i) {
        const int node = list[i];
        int k = i;
        for (; k >= gap && list[k - gap] > node; k -= gap) list[k] = list[k - gap];
        list[k] = node;
      }
    }
  }
};

}  // namespace

Groups group_level(SparseLevel& level, float threshold, bool is_symmetric) {
  const Device& device = level.device;
  const int size = level.size;
  const auto count = static_cast<std::size_t>(size);
  const Buffer<int> work(device, 6 * count + 1);
  int* lists = work.data();
  const Rounds rounds{level.graph(),     level.cells.data(), lists,          lists + count,
                      lists + 2 * count, lists + 3 * count,  level.x.data(), level.scratch};
  for_each_index(device, size, StartAlone{rounds});
  Index3 shifts;
  for (int axis = 0; axis < 3; ++axis) {
    shifts[axis] = 1;
    if (axis > 0) for_each_index(device, size, WeighGroup{rounds});
    for_each_index(device, size, ChooseGroup{rounds, shifts, threshold, is_symmetric});
    for_each_index(device, size, FollowLeader{rounds});
    for_each_index(device, size, EnterList{rounds});
  }

  const std::span<int> numbers = work.span().subspan(4 * count);
  for_each_index(device, size, FlagLeader{rounds, numbers.data()});
  Groups groups;
  groups.count = exclusive_scan(device, numbers);
  groups.reds = to_host(device, &numbers[count], 1)[0];
  groups.cells = Buffer<Index3>(device, groups.count);
  level.member_starts = Buffer<int>(device, groups.count + 1);
  for_each_index(
      device, size,
      NumberGroup{rounds, numbers.data(), groups.cells.data(), level.member_starts.data()});
  level.member_nodes = Buffer<int>(device, exclusive_scan(device, level.member_starts.span()));
  for_each_index(device, size,
                 ListMembers{rounds, level.member_starts.data(), level.member_nodes.data()});
  level.cells = {};
  return groups;
}

}  // namespace halostep::obstacle::aggregation
