#include <halostep/solvers/tsp/detail/bound/ascent.hpp>

#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep::tsp {
namespace {

/// Minimum spanning forests by Borůvka's algorithm. In each pass, every component takes its
/// cheapest edge, and the components are then contracted. No loop branches on the costs.
class SpanningForest {
 public:
  SpanningForest(const Costs& costs, const AscentStage& stage)
      : edges_(stage.edges),
        first_components_(costs.size),
        links_(edges_.size()),
        cheapest_(costs.size),
        parents_(costs.size),
        numbers_(costs.size) {
    // Partners start in one component.
    for (int node = 0; node < costs.size; ++node) {
      const int partner = costs.partner(node);
      first_components_[node] =
          partner >= 0 && partner < node ? first_components_[partner] : first_count_++;
    }
  }

  /// Adds each node's edges in the forest to its excess, which is its degree less 2.
  void add_degrees(const Cost* penalties, std::span<int> excess) {
    int count = first_count_;
    std::fill_n(cheapest_.begin(), count, Choice{});
    int live = 0;
    for (const Edge& edge : edges_) {
      const Link link{first_components_[edge.a], first_components_[edge.b],
                      EdgeKey::of(edge, penalties, live)};
      links_[live++] = link;
      offer(link);
    }
    while (live > 0) {
      count = merge(count, excess);
      std::fill_n(cheapest_.begin(), count, Choice{});
      int kept = 0;
      for (const Link& old : std::span(links_).first(live)) {
        const Link link{numbers_[old.a], numbers_[old.b], old.key};
        links_[kept] = link;
        kept += link.a != link.b ? 1 : 0;
      }
      live = kept;
      for (const Link& link : std::span(links_).first(live)) offer(link);
    }
  }

 private:
  /// An edge between two components.
  struct Link {
    int a;
    int b;
    std::int64_t key;
  };
  struct Choice {
    std::int64_t key = EdgeKey::none;
    std::int64_t other = 0;  ///< the component at the far end
  };

  void offer(const Link& link) {
    const std::int64_t key = link.key;
    const auto offer_to = [&](Choice& choice, int other) {
      const std::int64_t is_cheaper = key < choice.key ? -1 : 0;
      choice = {std::min(key, choice.key), (other & is_cheaper) | (choice.other & ~is_cheaper)};
    };
    offer_to(cheapest_[link.a], link.b);
    offer_to(cheapest_[link.b], link.a);
  }

  /// Hangs each component under the one that its cheapest edge leads to, and numbers the trees that
  /// this makes. Returns how many there are.
  int merge(int count, std::span<int> excess) {
    int trees = 0;
    for (int component = 0; component < count; ++component) {
      const auto [key, far] = cheapest_[component];
      const auto other = static_cast<int>(far);
      // Of two components that chose the same edge, the lower is the root.
      const bool is_alone = key == EdgeKey::none;
      const int is_child = is_alone | ((cheapest_[other].key == key) & (component < other)) ? 0 : 1;
      parents_[component] = is_child != 0 ? other : component;
      numbers_[component] = trees;
      trees += 1 - is_child;
      const Edge& edge = edges_[is_alone ? 0 : EdgeKey::index(key)];
      excess[edge.a] += is_child;
      excess[edge.b] += is_child;
    }
    for (int component = 0; component < count; ++component) {
      // Most paths are short, so three steps without a test usually reach the root.
      int root = parents_[parents_[parents_[component]]];
      while (parents_[root] != root) root = parents_[root] = parents_[parents_[root]];
      parents_[component] = root;
      numbers_[component] = numbers_[root];
    }
    return trees;
  }

  std::span<const Edge> edges_;
  std::vector<int> first_components_;
  int first_count_ = 0;
  std::vector<Link> links_;
  std::vector<Choice> cheapest_;
  std::vector<int> parents_;
  std::vector<int> numbers_;
};

/// Adds the special node's cheapest edges to the excesses, until it has two.
void add_special_degrees(const AscentStage& stage, const Cost* penalties, std::span<int> excess) {
  for (std::int64_t taken = -EdgeKey::none; excess[stage.special] < 0;) {
    std::int64_t cheapest = EdgeKey::none;
    for (int i = 0; i < std::ssize(stage.special_edges); ++i) {
      const std::int64_t key = EdgeKey::of(stage.special_edges[i], penalties, i);
      if (key > taken) cheapest = std::min(cheapest, key);
    }
    taken = cheapest;
    ++excess[stage.special_edges[EdgeKey::index(taken)].a];
    ++excess[stage.special_edges[EdgeKey::index(taken)].b];
  }
}

}  // namespace

void ascend_on_cpu(const Costs& costs, const AscentStage& stage, std::span<Cost> penalties,
                   const std::function<bool()>& is_interrupted) {
  const ProfileRange range("tsp: Held-Karp ascent");
  SpanningForest forest(costs, stage);
  const auto items = static_cast<int>(stage.items.size());
  std::vector<AscentState> states(items);
  std::vector<int> excess(items);
  double size = stage.step_size;
  for (int step = 0; step < stage.steps && !is_interrupted(); ++step, size *= stage.shrinkage) {
    for (int node = 0; node < costs.size; ++node) excess[node] = costs.partner(node) < 0 ? -2 : -1;
    std::fill(excess.begin() + costs.size, excess.end(), 0);
    add_special_degrees(stage, penalties.data(), excess);
    forest.add_degrees(penalties.data(), excess);
    for (int i = 0; i < items; ++i) {
      const auto [spacing, cluster] = stage.items[i];
      states[i].accelerate(size * spacing, excess[i]);
      if (cluster >= 0) excess[cluster] += excess[i];
    }
    for (int i = items - 1; i >= 0; --i) {
      if (const int cluster = stage.items[i].cluster; cluster >= 0)
        states[i].move += states[cluster].move;
      if (i < costs.size) penalties[i] = states[i].moved(stage, step, penalties[i], states[i].move);
    }
  }
}

}  // namespace halostep::tsp
