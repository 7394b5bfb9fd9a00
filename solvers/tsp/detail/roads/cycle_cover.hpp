#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <halostep/core/detail/math/random.hpp>

namespace halostep::tsp {

/// A successor for each stop, and the cycles that these form. It can tell in O(k log k) time which
/// cycles an exchange of k successors would make.
class CycleCover {
 public:
  struct Cycle {
    int first;  ///< its stops are `stops()[first]` and the next ones, in order
    int size;
    std::uint64_t key;  ///< the sum of a random number for each stop, which identifies the set
  };

  CycleCover(std::vector<int> successors, RandomStream& random);

  [[nodiscard]] const std::vector<int>& successors() const { return successors_; }
  [[nodiscard]] int predecessor(int stop) const { return predecessors_[stop]; }
  [[nodiscard]] const std::vector<Cycle>& cycles() const { return cycles_; }
  /// An index into `cycles()`.
  [[nodiscard]] int cycle_of(int stop) const { return labels_[stop]; }
  [[nodiscard]] std::span<const int> stops() const { return stops_; }

  void reset(const std::vector<int>& successors);

  /// Lists the keys of the cycles that `rotate(chain)` would remove, and of those that it would
  /// make.
  void preview(std::span<const int> chain, std::vector<std::uint64_t>& removed,
               std::vector<std::uint64_t>& made);
  /// Gives each stop of the chain the successor of the next, and the last that of the first. This
  /// takes O(n) time.
  void rotate(std::span<const int> chain);

 private:
  void list_cycles();

  std::vector<int> successors_;
  std::vector<int> predecessors_;
  std::vector<std::uint64_t> keys_;
  std::vector<Cycle> cycles_;
  std::vector<int> labels_;
  std::vector<int> stops_;
  std::vector<int> positions_;           ///< in `stops_`
  std::vector<std::uint64_t> key_sums_;  ///< up to and including each position
  // Scratch memory of `preview`:
  std::vector<std::pair<int, int>> cuts_;  ///< a position, and its index in the chain
  std::vector<std::pair<int, std::uint64_t>>
      stretches_;  ///< after a cut: the next one, and the key
};

}  // namespace halostep::tsp
