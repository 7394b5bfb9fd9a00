#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/nbody/fmm/traversal.hpp>

namespace halostep::nbody {
namespace {

enum class Action : std::uint8_t { none, far, near, open, defer };

/// The cells that a warp has yet to look at. Taking one at a time, it never holds more than
/// `reserve`: seven for each three bits of a key, and as many for each eightfold of equal keys.
class CellStack {
 public:
  static constexpr int capacity = 704;
  static constexpr int reserve = 384;

  HALOSTEP_HOST_DEVICE explicit CellStack(Entry* entries) : entries_(entries) {}

  [[nodiscard]] HALOSTEP_HOST_DEVICE int size() const { return size_; }

  /// Gives an entry to as many lanes as there is room for their children, and returns that number.
  HALOSTEP_HOST_DEVICE int pop(Entry& entry) {
    const int room = std::max((capacity - reserve - size_) / (max_children - 1), 1);
    const int count = std::min(std::min(size_, room), +warp::lanes);
    size_ -= count;
    warp::sync();
    if (warp::lane() < count) entry = entries_[size_ + warp::lane()];
    warp::sync();
    return count;
  }

  /// Each lane adds up to eight consecutive cells.
  HALOSTEP_HOST_DEVICE void push(Entry first, int count) {
    int place = size_;
    if constexpr (warp::lanes == 1) {
      size_ += count;
    } else {
      for (int bit = 1; bit <= max_children; bit *= 2) {
        const unsigned mask = warp::ballot((count & bit) != 0);
        place += bit * warp::popcount(mask & ((1U << warp::lane()) - 1));
        size_ += bit * warp::popcount(mask);
      }
    }
    HALOSTEP_ASSERT(size_ <= capacity);
    for (int i = 0; i < count; ++i) entries_[place + i] = {first.cell + i, first.image};
  }

 private:
  Entry* entries_;
  int size_ = 0;
};

struct Walk : Traversal {
  [[maybe_unused]] static constexpr int resident_warps = 32;
  /// A leaf sums the pairs of a small cell if they cost each target no more translations than this.
  static constexpr int cheap_cell_translations = 2;

  int first;

  HALOSTEP_HOST_DEVICE void operator()(int job, std::int64_t* scratch) const {
    const int index = first + job;
    const Cell target = targets.cells[index];
    const double size = size_of(index, target);
    const List inherited =
        target.parent >= 0 ? deferred[target.parent] : List{0, root_count * image_count};
    ListReader reader(deferred_chunks, inherited);
    ListWriter far_list(chunks, tally->chunks);
    ListWriter near_list(chunks, tally->chunks);
    ListWriter deferred_list(deferred_chunks, tally->deferred_chunks);
    CellStack stack(reinterpret_cast<Entry*>(scratch));
    std::int64_t near_sources = 0;

    for (int read = 0; read < inherited.count || stack.size() > 0;) {
      Entry entry{};
      if (stack.size() < warp::lanes && read < inherited.count) {
        const int i = read + warp::lane();
        if (i < inherited.count)
          entry = target.parent >= 0 ? reader(i) : Entry{roots[i / image_count], i % image_count};
        stack.push(entry, int{i < inherited.count});
        read += warp::lanes;
      }
      const bool has_entry = warp::lane() < stack.pop(entry);
      const Cell source = sources[entry.cell];  // a copy takes fewer loads than its members
      const Action action = has_entry ? decide(index, target, size, entry, source) : Action::none;
      far_list.append(action == Action::far, entry);
      near_list.append(action == Action::near, entry);
      deferred_list.append(action == Action::defer, entry);
      stack.push({source.first_child, entry.image}, action == Action::open ? source.children : 0);
      if (action == Action::near) near_sources += source.count;
    }
    record(index, target, far_list.list(), near_list.list(), deferred_list.list(),
           warp::sum(near_sources));
  }

  /// A translation to a large cell serves many targets, so accuracy is cheap there. The cost for a
  /// given root mean square error is least if the allowance falls as the root of their number.
  /// Below the floor the errors no longer count, and the top cells' lists would only grow longer.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double size_of(int index, const Cell& target) const {
    constexpr double floor = 0.15;
    const double share =
        target.is_leaf()
            ? 1
            : std::fmin(std::fmax(std::sqrt(1.0 * leaf_size / target.count), floor), 1.0);
    return sizes != nullptr ? share * sizes[targets.are_single() ? target.parent : index].typical
                            : share;
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE Action decide(int index, const Cell& target, double size,
                                                   Entry entry, const Cell& source) const {
    // No expansion may hold a target's own term. The pair sums add a leaf's own points.
    const bool is_own = is_own_tree && entry.image == 0 && !targets.are_single() &&
                        (source.holds(target.first) || target.holds(source.first));
    if (is_own && target.is_leaf()) return entry.cell == index ? Action::none : Action::open;

    Vector3 offset = target.centre - source.centre;
    if (entry.image != 0) offset = offset - images[entry.image];
    const Verdict verdict =
        is_own ? Verdict::near : acceptance.judge(dot(offset, offset), target.radius, size, source);
    if (verdict == Verdict::negligible) return Action::none;
    if (!target.is_leaf()) {
      if (verdict == Verdict::far) return Action::far;
      return !source.is_leaf() && source.radius > target.radius ? Action::open : Action::defer;
    }
    return decide_in_leaf(target, source, verdict);
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE Action decide_in_leaf(const Cell& target, const Cell& source,
                                                           Verdict verdict) const {
    const bool has_points = source.is_leaf() && source.first != Cell::absent;
    if (verdict == Verdict::far) {
      const bool are_few =
          has_points && source.count * std::max(target.count, +tile_size) < translation_cost;
      return are_few ? Action::near : Action::far;
    }
    if (has_points) return Action::near;
    // Another rank sends a cell without its parts only if each single target accepts it.
    if (source.is_leaf()) return targets.are_single() ? Action::far : Action::defer;
    if (max_leaf_ratio * source.radius >= target.radius) return Action::open;
    // The parts of a small cell would each be accepted for being weak, yet their errors add up.
    if (source.count > cheap_cell_translations * translation_cost) return Action::defer;
    if (source.first != Cell::absent) return Action::near;
    return source.count > translation_cost ? Action::defer : Action::open;
  }

  HALOSTEP_HOST_DEVICE void record(int index, const Cell& target, List far_list, List near_list,
                                   List deferred_list, std::int64_t near_sources) const {
    if (warp::lane() != 0) return;
    far[index] = far_list;
    near[index] = near_list;
    if (!targets.are_single()) deferred[index] = deferred_list;
    atomic_add(tally->translations, far_list.count);
    if (!target.is_leaf()) return;
    if (is_own_tree && !targets.are_single()) near_sources += target.count;
    atomic_add(tally->pairs, near_sources * target.count);
    if (deferred_list.count > 0) atomic_add(tally->single_targets, target.count);
  }
};

}  // namespace

void Traversal::run(const Device& device, Range cells) const {
  for_each_warp(device, cells.count, {CellStack::capacity * int{sizeof(Entry)}},
                Walk{*this, cells.first});
}

}  // namespace halostep::nbody
