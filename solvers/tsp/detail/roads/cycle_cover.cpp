#include <halostep/solvers/tsp/detail/roads/cycle_cover.hpp>

#include <algorithm>
#include <utility>

namespace halostep::tsp {

CycleCover::CycleCover(std::vector<int> successors, RandomStream& random)
    : successors_(std::move(successors)),
      predecessors_(successors_.size()),
      keys_(successors_.size()),
      labels_(successors_.size()),
      stops_(successors_.size()),
      positions_(successors_.size()),
      key_sums_(successors_.size()) {
  for (int stop = 0; stop < std::ssize(successors_); ++stop) {
    const std::uint64_t high = random.bits();
    keys_[stop] = high << 32 | random.bits();
  }
  list_cycles();
}

void CycleCover::reset(const std::vector<int>& successors) {
  successors_ = successors;
  list_cycles();
}

void CycleCover::list_cycles() {
  cycles_.clear();
  std::ranges::fill(labels_, -1);
  for (int start = 0, position = 0; position < std::ssize(stops_); ++start) {
    if (labels_[start] >= 0) continue;
    Cycle cycle{position, 0, 0};
    for (int stop = start; labels_[stop] < 0; stop = successors_[stop], ++position) {
      labels_[stop] = static_cast<int>(cycles_.size());
      predecessors_[successors_[stop]] = stop;
      stops_[position] = stop;
      positions_[stop] = position;
      key_sums_[position] = cycle.key += keys_[stop];
    }
    cycle.size = position - cycle.first;
    cycles_.push_back(cycle);
  }
}

void CycleCover::preview(std::span<const int> chain, std::vector<std::uint64_t>& removed,
                         std::vector<std::uint64_t>& made) {
  const auto count = static_cast<int>(chain.size());
  cuts_.clear();
  for (int i = 0; i < count; ++i) cuts_.emplace_back(positions_[chain[i]], i);
  std::ranges::sort(cuts_);
  removed.clear();
  stretches_.resize(count);
  const auto label_at = [&](int cut) { return labels_[chain[cuts_[cut].second]]; };
  for (int cut = 0, first = 0; cut < count; ++cut) {
    const bool wraps = cut + 1 == count || label_at(cut + 1) != label_at(cut);
    if (wraps) removed.push_back(cycles_[label_at(cut)].key);
    const auto [position, next] = cuts_[wraps ? std::exchange(first, cut + 1) : cut + 1];
    stretches_[cuts_[cut].second] = {
        next, key_sums_[position] - key_sums_[cuts_[cut].first] + (wraps ? removed.back() : 0)};
  }
  // A stretch that ends at one stop of the chain is now followed by the stretch after the next.
  made.clear();
  for (int start = 0; start < count; ++start) {
    if (stretches_[start].first < 0) continue;
    made.push_back(0);
    for (int i = start; stretches_[i].first >= 0;) {
      made.back() += stretches_[i].second;
      i = (std::exchange(stretches_[i].first, -1) + 1) % count;
    }
  }
}

void CycleCover::rotate(std::span<const int> chain) {
  for (std::size_t i = 0; i + 1 < chain.size(); ++i)
    std::swap(successors_[chain[i]], successors_[chain[i + 1]]);
  list_cycles();
}

}  // namespace halostep::tsp
