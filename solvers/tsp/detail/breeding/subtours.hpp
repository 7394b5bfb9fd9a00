#pragma once
// A tour A in which a few edges have been exchanged, so that it may have fallen into subtours. It
// is stored as a list of segments of A, as a TrialTour is, so its memory and the time of an
// exchange do not depend on the number of nodes.
//
// Written with warp.hpp: all lanes of a warp must make the same calls that change it.

#include <halostep/core/detail/assert.hpp>
#include <halostep/solvers/tsp/detail/breeding/ab_cycle.hpp>

namespace halostep::tsp {

class Subtours {
  /// The places from `first` up to the next segment's `first`. A place is a position in A, counted
  /// from the first cut, so that no segment wraps round.
  struct Segment {
    std::array<HalfEdge, 2> links;  ///< the edges that leave its first and its last node
    int first;
    int subtour;
  };

 public:
  /// The most edges of A that can be cut: those of an AB-cycle, and half as many again.
  static constexpr int max_cuts = AbCycle::max_edges * 3 / 2;

  /// Scratch memory. It need not be initialised.
  struct Memory {
    std::array<Segment, max_cuts + 1> segments;  ///< the last is a sentinel
    std::array<std::array<std::int16_t, 2>, max_cuts> adjacent;
    std::array<int, max_cuts> sizes;  ///< of each subtour
  };

  /// `order` lists the nodes of A, and `tour_nodes` is its inverse.
  HALOSTEP_HOST_DEVICE Subtours(const Costs& costs, const int* order, const TourNode* tour_nodes,
                                Memory& memory)
      : costs_(costs), order_(order), tour_nodes_(tour_nodes), memory_(memory) {}

  /// Starts again from A, and exchanges the edges of a cycle.
  HALOSTEP_HOST_DEVICE void reset(const AbCycle& cycle) {
    cuts_ = cycle.edges();
    // A segment starts at the later node of each removed edge.
    const auto start_of = [&](int edge) {
      const TourNode& one = tour_nodes_[cycle.node(2 * edge)];
      if (one.links[0].node() == cycle.node(2 * edge + 1)) return one.position;
      return one.position + 1 == costs_.size ? 0 : one.position + 1;
    };
    origin_ = start_of(0);
    int* starts = memory_.sizes.data();
    warp::each(cuts_, [&](int edge) { starts[edge] = place_of(start_of(edge)); });
    Cost gain = 0;
    warp::each(cuts_, [&](int edge) {
      int rank = 0;
      for (int other = 0; other < cuts_; ++other) rank += starts[other] < starts[edge] ? 1 : 0;
      const int one = cycle.node(2 * edge);
      const int two = cycle.node(2 * edge + 1);
      const HalfEdge from_one = costs_.link(one, cycle.node(2 * edge - 1));
      const HalfEdge from_two = costs_.link(two, cycle.node(2 * edge + 2));
      const bool forwards = tour_nodes_[one].links[1].node() == two;
      segments()[rank].first = starts[edge];
      segments()[rank].links[0] = forwards ? from_two : from_one;
      segments()[(rank == 0 ? cuts_ : rank) - 1].links[1] = forwards ? from_one : from_two;
      gain += tour_nodes_[one].link(forwards).cost() - from_two.cost();
    });
    warp::once([&] { segments()[cuts_].first = costs_.size; });
    gain_ = warp::sum(gain);
    label();
  }

  /// Exchanges the edges of a further cycle, for which there must be room.
  HALOSTEP_HOST_DEVICE void exchange(const AbCycle& cycle) {
    for (int i = 0; i < 2 * cycle.edges(); i += 2) {
      replace_edge(cycle.node(i), cycle.node(i + 1), cycle.node(i - 1), cycle.node(i + 2));
    }
    label();
  }

  /// Joins two subtours: replaces their edges (a,b) and (c,d) by (a,c) and (b,d).
  HALOSTEP_HOST_DEVICE void join(int a, int b, int c, int d) {
    const int from = subtour_of(a);
    const int to = subtour_of(c);
    HALOSTEP_ASSERT(from != to);
    replace_edge(a, b, c, d);
    replace_edge(d, c, b, a);
    warp::each(cuts_, [&](int i) {
      if (segments()[i].subtour == from) segments()[i].subtour = to;
    });
    warp::once([&] {
      memory_.sizes[to] += memory_.sizes[from];
      memory_.sizes[from] = INT32_MAX;
    });
    --count_;
  }

  /// The number of subtours.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int count() const { return count_; }
  [[nodiscard]] HALOSTEP_HOST_DEVICE int cuts() const { return cuts_; }
  /// The cost of A less that of the subtours.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Cost gain() const { return gain_; }

  /// The subtour with the fewest nodes.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int smallest() const {
    int fewest = INT32_MAX;
    warp::each(labels_, [&](int i) { fewest = std::min(fewest, memory_.sizes[i]); });
    fewest = -warp::max(-fewest);
    return warp::find(labels_, [&](int i) { return memory_.sizes[i] == fewest; });
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE int subtour_of(int node) const {
    return find(place_of(tour_nodes_[node].position))->subtour;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE const TourNode& in_a(int node) const {
    return tour_nodes_[node];
  }
  /// A node's two edges, and its position in A.
  [[nodiscard]] HALOSTEP_HOST_DEVICE TourNode locate(int node) const {
    const TourNode& old = tour_nodes_[node];
    const int place = place_of(old.position);
    const Segment* segment = find(place);
    return {{place == segment->first ? segment->links[0] : old.links[0],
             place + 1 == segment[1].first ? segment->links[1] : old.links[1]},
            old.position};
  }

  /// Calls `function(first, count)` for runs of a subtour's nodes, `node_at(first + i)`. Together
  /// they hold the nodes that are up to `reach` steps from a cut, and none is longer than that.
  template <class Function>
  HALOSTEP_HOST_DEVICE void each_run(int subtour, int reach, const Function& function) const {
    for (int i = 0; i < cuts_; ++i) {
      if (segments()[i].subtour != subtour) continue;
      const int end = segments()[i + 1].first;
      for (int first = segments()[i].first; first < end;) {
        const int count = std::min(end - first, reach);
        function(first, count);
        first = std::max(first + count, end - reach);
      }
    }
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE int node_at(int place) const {
    return order_[position_at(place)];
  }

  /// The sum of `function(node, removed, added)` over both ends of each edge of A that is cut:
  /// `node` has lost its edge to `removed`, and has one to `added`.
  template <class Function>
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t sum_over_cuts(const Function& function) const {
    std::int64_t sum = 0;
    warp::each(2 * cuts_, [&](int end) {
      const int node = order_[position_of(end)];
      sum += function(node, tour_nodes_[node].links[end % 2].node(), link_of(end).node());
    });
    return warp::sum(sum);
  }

  /// Lists the edges that have been added, by their ports in A. There are at most `cuts()`.
  HALOSTEP_HOST_DEVICE int list_added_edges(AddedEdge* added_edges) const {
    return warp::compact(2 * cuts_, added_edges, [&](int end, AddedEdge& edge) {
      const int position = position_of(end);
      const int other = tour_nodes_[link_of(end).node()].position;
      const Segment* there = find(place_of(other));
      const bool after =
          there->first != place_of(other) || there->links[0].node() != order_[position];
      edge = {port_of(position, end % 2 == 1, costs_.size), port_of(other, after, costs_.size)};
      return edge[0] / 2 < edge[1] / 2;
    });
  }

 private:
  [[nodiscard]] HALOSTEP_HOST_DEVICE Segment* segments() const { return memory_.segments.data(); }
  [[nodiscard]] HALOSTEP_HOST_DEVICE int place_of(int position) const {
    return position - origin_ + (position < origin_ ? costs_.size : 0);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE int position_at(int place) const {
    return place + origin_ - (place + origin_ < costs_.size ? 0 : costs_.size);
  }
  /// Segment i has the ends 2i and 2i + 1.
  [[nodiscard]] HALOSTEP_HOST_DEVICE int position_of(int end) const {
    return position_at(segments()[(end + 1) / 2].first - end % 2);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE HalfEdge link_of(int end) const {
    return segments()[end / 2].links[end % 2];
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE Segment* find(int place) const {
    Segment* segment = segments();
    for (int span = cuts_; span > 1; span -= span / 2)
      segment += segment[span / 2].first <= place ? span / 2 : 0;
    return segment;
  }

  /// Numbers the subtours, and finds their sizes.
  HALOSTEP_HOST_DEVICE void label() {
    warp::each(2 * cuts_, [&](int end) {
      const Segment* other = find(place_of(tour_nodes_[link_of(end).node()].position));
      memory_.adjacent[end / 2][end % 2] = static_cast<std::int16_t>(other - segments());
      if (end % 2 == 0) segments()[end / 2].subtour = -1;
    });
    int labels = 0;
    warp::once([&] {
      for (int start = 0; start < cuts_; ++start) {
        int size = 0;
        for (int last = -1, i = start; segments()[i].subtour < 0;) {
          segments()[i].subtour = labels;
          size += segments()[i + 1].first - segments()[i].first;
          const int next = memory_.adjacent[i][memory_.adjacent[i][0] == last ? 1 : 0];
          last = i;
          i = next;
        }
        if (size > 0) memory_.sizes[labels++] = size;
      }
    });
    count_ = labels_ = warp::shuffle(0, labels);
  }

  /// Removes the edge (a,b), and gives a an edge to `after_a` and b one to `after_b`. The caller
  /// must give those edges their other ends. Only the cost of the second counts towards the gain.
  HALOSTEP_HOST_DEVICE void replace_edge(int a, int b, int after_a, int after_b) {
    const HalfEdge from_b = costs_.link(b, after_b);
    gain_ += costs_(a, b) - from_b.cost();
    relink(a, b, costs_.link(a, after_a));
    relink(b, a, from_b);
  }

  /// Replaces the edge from `node` to `removed` by another, at the end of `node` alone.
  HALOSTEP_HOST_DEVICE void relink(int node, int removed, HalfEdge added) {
    const int place = place_of(tour_nodes_[node].position);
    Segment* segment = find(place);
    const bool after = locate(node).links[1].node() == removed;
    const int start = place + (after ? 1 : 0);
    if (start != segment->first && start != segment[1].first) {
      HALOSTEP_ASSERT(cuts_ < max_cuts);
      warp::shift_up(segments(), static_cast<int>(segment - segments()), ++cuts_);
      warp::once([&] {
        segment[1].first = start;
        segment->links[1] = {after ? removed : node, 0};
        segment[1].links[0] = {after ? node : removed, 0};
      });
      segment += after ? 0 : 1;
    }
    warp::once([&] { segment->links[after ? 1 : 0] = added; });
  }

  const Costs& costs_;
  const int* order_;
  const TourNode* tour_nodes_;
  Memory& memory_;
  int origin_ = 0;  ///< the position in A of place 0
  int cuts_ = 0;    ///< which is also the number of segments
  int count_ = 0;
  int labels_ = 0;  ///< the subtours before any was joined
  Cost gain_ = 0;
};

}  // namespace halostep::tsp
