#pragma once

#include <optional>

#include <halostep/solvers/obstacle/detail/aggregation/ghosts.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/graph.hpp>

namespace halostep::obstacle::aggregation {

/// The groups that a level's nodes have formed on one rank, the red ones first.
struct Groups {
  int count = 0;
  int reds = 0;
  /// The cell of each group, on a grid that is half as fine on each level. Its parity is the
  /// colour.
  Buffer<Index3> cells;
};

/// The memory and the messages of a coarse level.
struct SparseLevel {
  Device device;
  int size = 0;
  int reds = 0;
  std::int64_t global_size = 0;
  /// False if each rank has a part of it, and true if each has all of it.
  bool is_whole = false;
  GhostPlan plan{};
  std::optional<GhostExchange> ghosts{};

  Buffer<int> starts{};
  Buffer<Link> links{};
  // These have room for the ghosts.
  Buffer<float> leak{};
  Buffer<int> group{};
  Buffer<float> x{};
  Buffer<float> rhs{};
  /// No level needs this while a coarser one is at work, so all levels share it.
  float* scratch = nullptr;

  Buffer<Index3> cells{};  ///< only until its nodes have been grouped
  // The nodes of each of its groups.
  Buffer<int> member_starts{};
  Buffer<int> member_nodes{};

  [[nodiscard]] int size_with_ghosts() const { return size + plan.ghost_count(); }
  [[nodiscard]] SparseGraph graph() const {
    return {size, reds, starts.data(), links.data(), leak.data(), group.data()};
  }
  [[nodiscard]] ListedMembers members() const {
    return {member_starts.data(), member_nodes.data()};
  }

  void allocate_vectors() {
    for (Buffer<float>* vector : {&leak, &x, &rhs})
      *vector = {device, static_cast<std::size_t>(size_with_ghosts())};
    group = {device, static_cast<std::size_t>(size_with_ghosts())};
  }
  /// Collective, unless the level is whole.
  void exchange(void* values) {
    if (ghosts) ghosts->exchange(values);
  }
};

template <class T>
std::vector<T> to_host(const Device& device, const T* values, std::size_t count) {
  std::vector<T> copy(count);
  transfer(device, values, copy.data(), count * sizeof(T));
  return copy;
}

}  // namespace halostep::obstacle::aggregation
