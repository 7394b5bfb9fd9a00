#include <halostep/solvers/tsp/detail/roads/patching.hpp>

#include <unordered_map>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/tsp/detail/graph/greedy.hpp>
#include <halostep/solvers/tsp/detail/roads/assignment.hpp>
#include <halostep/solvers/tsp/detail/roads/cycle_cover.hpp>
#include <halostep/solvers/tsp/detail/roads/network.hpp>

namespace halostep::tsp {
namespace {

/// A successor for each stop, or an empty list if the roads allow none.
std::vector<int> first_successors(const Network& network, FirstAssignment first,
                                  RandomStream& random) {
  constexpr double max_noise = 0.3;  // as a share of a road's length
  std::vector<Edge> edges;
  for (int stop = 0; stop < network.size(); ++stop) {
    for (const Network::Road road : network.out[stop]) {
      const auto length = static_cast<double>(network.edge(stop, road.stop).cost);
      const Cost change = road.stop == (stop + 1) % network.size() ? 0 : 1;
      edges.push_back({2 * stop + 1, 2 * road.stop,
                       first == FirstAssignment::nearest
                           ? change
                           : static_cast<Cost>(length * (1 + max_noise * random.uniform()))});
    }
  }
  const std::vector<int> mates = solve_assignment(edges, 2 * network.size()).mates;
  if (std::ranges::count(mates, -1) > 0) return {};
  std::vector<int> successors(network.size());
  for (int stop = 0; stop < network.size(); ++stop) successors[stop] = mates[2 * stop + 1] / 2;
  return successors;
}

class Patching {
 public:
  Patching(Network& network, std::vector<int> successors, RandomStream random)
      : network_(network),
        random_(random),
        cover_(std::move(successors), random_),
        labels_(network.size()) {}

  /// Of the successors with the fewest cycles that it reaches, returns the cheapest.
  std::vector<int> run(int moves) {
    // A kick is given up after this many moves, or once it has added this many typical costs.
    constexpr int patience = 20;
    constexpr double max_detour = 8;
    // A move on a map searches about this many stops. Where it takes more, there are fewer moves.
    constexpr int searched_per_move = 100;
    std::vector<int> best = cover_.successors();
    std::pair<std::size_t, Cost> least{cover_.cycles().size(), 0};
    for (int kicked_at = 0; move_ < moves && searched_ / searched_per_move < moves; ++move_) {
      const auto leeway = static_cast<Cost>(max_detour * network_.typical_cost);
      if (least.first == 1 && (cover_.cycles().size() == 1 || move_ > kicked_at + patience ||
                               cost_ > least.second + leeway)) {
        if (cover_.successors() != best) cover_.reset(best);
        cost_ = least.second;
        kicked_at = move_;
        kick(leeway);
      } else if (!patch()) {
        break;
      }
      const std::pair reached{cover_.cycles().size(), cost_};
      if (reached >= least) continue;
      if (least.first > 1 && reached.first == 1) extra_weights_.clear();
      least = reached;
      best = cover_.successors();
    }
    return best;
  }

 private:
  /// Steps 1 to 3. Returns false if a subtour has no road to another, so that there is no tour.
  bool patch() {
    const auto [from, to] = draw_road();
    if (from < 0 || !find_chain(from, to)) return from >= 0;
    cover_.preview(chain_, removed_, made_);
    const double relief = network_.typical_cost * (weight_of(removed_) - weight_of(made_));
    make_move(static_cast<Cost>(std::clamp<double>(relief, -0x1p60, 0x1p60)));
    return true;
  }

  /// Step 2 for any road.
  void kick(Cost max_change) {
    const int from = random_.below(network_.size());
    const std::vector<Network::Road>& roads = network_.out[from];
    const int to = roads[random_.below(static_cast<int>(roads.size()))].stop;
    if (to != cover_.successors()[from] && find_chain(from, to)) make_move(max_change);
  }

  /// Makes the move in `chain_`, unless it raises the cost by more than this.
  void make_move(Cost max_change) {
    Cost change = 0;
    for (int last = chain_.back(); const int stop : chain_) {
      const int next = cover_.successors()[stop];
      change += network_.edge(last, next).cost - network_.edge(stop, next).cost;
      last = stop;
    }
    if (change > max_change) return;
    cover_.rotate(chain_);
    cost_ += change;
  }

  /// A stop's state in the search of one move.
  struct Label {
    float distance = 0;
    int from = -1;
    int move = -1;
  };

  /// Step 1. Gives -1 if there is no such road.
  std::pair<int, int> draw_road() {
    const std::vector<CycleCover::Cycle>& cycles = cover_.cycles();
    const auto largest = std::ranges::max_element(cycles, {}, &CycleCover::Cycle::size);
    int drawn = random_.below(static_cast<int>(cycles.size()) - 1);
    if (drawn >= largest - cycles.begin()) ++drawn;
    float& weight = extra_weights_[cycles[drawn].key];
    // The weight must soon reach the cost of the longest road, which may be the only way out.
    constexpr float growth = 1.2F;
    constexpr float max_weight = 1e12F;
    weight = std::min(weight * growth + 1, max_weight);
    std::pair road{-1, -1};
    float least = std::numeric_limits<float>::infinity();
    const auto offer = [&](Network::Road other, int from, int to) {
      if (cover_.cycle_of(other.stop) == drawn) return;
      const float key = other.effort * random_.uniform();
      if (key < least) road = {from, to};
      least = std::min(least, key);
    };
    for (const int stop : cover_.stops().subspan(cycles[drawn].first, cycles[drawn].size)) {
      for (const Network::Road other : network_.out[stop]) offer(other, stop, other.stop);
      for (const Network::Road other : network_.in[stop]) offer(other, other.stop, stop);
    }
    return road;
  }

  /// Step 2. Lists the stops that change their successors in `chain_`, unless there is no chain.
  bool find_chain(int first, int wanted) {
    const int freed = cover_.successors()[first];
    queue_.assign(1, {0, wanted});
    labels_[wanted] = {0, first, move_};
    while (!queue_.empty() && queue_.front().second != freed) {
      std::ranges::pop_heap(queue_, std::greater<>());
      const auto [distance, taken] = queue_.back();
      queue_.pop_back();
      if (distance > labels_[taken].distance) continue;
      ++searched_;
      const int displaced = cover_.predecessor(taken);
      for (const auto [stop, effort] : network_.out[displaced]) {
        Label& label = labels_[stop];
        if (label.move == move_ && label.distance <= distance) continue;
        // The square gives a wide spread, so that the search tries very different chains.
        const float noise = random_.uniform();
        const float through = distance + effort * noise * noise;
        if (label.move == move_ && label.distance <= through) continue;
        label = {through, displaced, move_};
        queue_.emplace_back(through, stop);
        std::ranges::push_heap(queue_, std::greater<>());
      }
    }
    if (queue_.empty()) {
      network_.remove(first, wanted);  // no assignment has it
      return false;
    }
    chain_.assign(1, labels_[freed].from);
    while (chain_.back() != first)
      chain_.push_back(labels_[cover_.successors()[chain_.back()]].from);
    std::ranges::reverse(chain_);
    return true;
  }

  [[nodiscard]] double weight_of(std::span<const std::uint64_t> keys) const {
    auto weight = static_cast<double>(keys.size());
    for (const std::uint64_t key : keys) {
      if (const auto found = extra_weights_.find(key); found != extra_weights_.end())
        weight += found->second;
    }
    return weight;
  }

  Network& network_;
  RandomStream random_;
  CycleCover cover_;
  std::unordered_map<std::uint64_t, float> extra_weights_;
  int move_ = 0;
  std::int64_t searched_ = 0;  ///< the stops that all searches have passed
  Cost cost_ = 0;              ///< less that of the first assignment
  std::vector<Label> labels_;
  std::vector<std::pair<float, int>> queue_;
  std::vector<int> chain_;
  std::vector<std::uint64_t> removed_;
  std::vector<std::uint64_t> made_;
};

}  // namespace

Tour patched_tour(const Costs& costs, Candidates candidates, const Tour& tour,
                  FirstAssignment first, int moves, RandomStream random) {
  const ProfileRange range("tsp: patch subtours");
  Network network(costs, candidates, tour.nodes);
  std::vector<int> successors = first_successors(network, first, random);
  if (successors.empty()) return tour;
  successors = Patching(network, std::move(successors), random).run(moves);
  std::vector<Edge> edges(network.size());
  for (int stop = 0; stop < network.size(); ++stop)
    edges[stop] = network.edge(stop, successors[stop]);
  return greedy_tour(costs, std::move(edges), 1);
}

}  // namespace halostep::tsp
