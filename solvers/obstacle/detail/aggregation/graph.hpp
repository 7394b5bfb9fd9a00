#pragma once
// The levels of aggregation multigrid, as kernels see them. Every level has the form of
// link_matrix.hpp, in single precision and in the fine matrix's unit:
//
//   (A x)_i = leak_i x_i + sum over the links of i of w_ij (x_i - x_j).
//
// The finest level is the grid, and the others are sparse graphs. A node of a coarse level is a
// group of nodes of the level above, and its value is added to each of them. A node whose leak is
// `fixed_leak` is held: its x is 0, so the links to it act as leaks.

#include <climits>

#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/obstacle/detail/operator/link_matrix.hpp>

namespace halostep::obstacle::aggregation {

/// A node is pinned if this share of its diagonal is leak. Sweeps alone then settle it, and in a
/// group it would only hold the others down.
inline constexpr float pinned_share = 0.8F;

HALOSTEP_HOST_DEVICE inline bool is_loose(float leak, float diagonal) {
  return std::min(diagonal, pinned_share * diagonal - leak) > 0;
}

/// What a level stores of a node's group: its index if the node takes part in the present
/// correction, and otherwise the complement of the index, which is negative.
struct GroupCode {
  static constexpr int no_group = ~INT_MAX;

  HALOSTEP_HOST_DEVICE static int index(int code) { return code < 0 ? ~code : code; }
  HALOSTEP_HOST_DEVICE static int with_state(int code, bool takes_part) {
    const int own = index(code);
    const int taking_part = own == INT_MAX ? +no_group : own;
    return takes_part ? taking_part : ~own;
  }
};

/// The finest level. A node's index is its offset in the layout.
struct GridGraph {
  LinkArrays links;
  float* leak;
  int* group;
  int row, plane;

  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each_link(int node, const Visit& visit) const {
    const Sides<float> weights = links[node];
    const Sides<int> steps{-1, 1, -row, row, -plane, plane};
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side) {
      if (weights[side] > 0) visit(node + steps[side], weights[side]);
    }
  }
};

struct alignas(8) Link {
  int to;
  float weight;
};

/// A coarse level, in compressed rows. The red nodes come first, then the black ones, and then the
/// ghosts: the nodes of other ranks that this rank's links lead to.
struct SparseGraph {
  int size;
  int reds;
  const int* starts;
  Link* links;
  float* leak;
  int* group;

  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each_link(int node, const Visit& visit) const {
    const int end = starts[node + 1];
    for (int k = starts[node]; k < end; ++k) {
      const Link link = links[k];
      visit(link.to, link.weight);
    }
  }
  /// The same, with links of weight zero to the node itself among them. A GPU then loads six links,
  /// and what they lead to, side by side.
  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each_padded_link(int node, const Visit& visit) const {
#ifdef __CUDA_ARCH__
    const int end = starts[node + 1];
    for (int first = starts[node]; first < end; first += 6) {
      Sides<Link> batch;
      HALOSTEP_GPU_UNROLL
      for (int k = 0; k < 6; ++k) batch[k] = first + k < end ? links[first + k] : Link{node, 0};
      HALOSTEP_GPU_UNROLL
      for (int k = 0; k < 6; ++k) visit(batch[k].to, batch[k].weight);
    }
#else
    for_each_link(node, visit);
#endif
  }
  /// Null if there is no such link. Requires `from` not to be a ghost.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Link* find_link(int from, int to) const {
    for (int k = starts[from]; k < starts[from + 1]; ++k) {
      if (links[k].to == to) return &links[k];
    }
    return nullptr;
  }
};

template <class Graph>
HALOSTEP_HOST_DEVICE float diagonal_of(const Graph& graph, int node) {
  float diagonal = graph.leak[node];
  graph.for_each_link(node, [&](int /*other*/, float weight) { diagonal += weight; });
  return diagonal;
}

/// The grid nodes of each node of the first coarse level. They lie in one cell of 2 x 2 x 2.
struct CellMembers {
  int* corners;         ///< the offset of the cell's first node
  std::uint8_t* masks;  ///< bit x + 2 y + 4 z for the node that lies (x, y, z) from that one
  int row, plane;

  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each(int group, const Visit& visit) const {
    const int corner = corners[group];
    const int mask = masks[group];
    HALOSTEP_GPU_UNROLL
    for (int bit = 0; bit < 8; ++bit) {
      if ((mask >> bit & 1) != 0) visit(corner + bit % 2 + bit / 2 % 2 * row + bit / 4 * plane);
    }
  }
};

/// The nodes of each group on a sparse level, in rising order.
struct ListedMembers {
  const int* starts;
  const int* nodes;

  template <class Visit>
  HALOSTEP_HOST_DEVICE void for_each(int group, const Visit& visit) const {
    for (int k = starts[group]; k < starts[group + 1]; ++k) visit(nodes[k]);
  }
};

/// A few keys, each with a sum. They stay in registers on a GPU, which therefore visits them all. A
/// CPU compares them in vectors, and goes straight to the one that matches.
template <class Value>
struct SumsByKey {
  static constexpr int size = 8;

  std::array<int, size> keys;
  std::array<Value, size> sums{};

  /// Returns false if the key is not among them.
  HALOSTEP_HOST_DEVICE bool add(int key, Value value) {
#ifndef __CUDA_ARCH__
    int place = 0;
#pragma omp simd reduction(| : place)
    for (int k = 0; k < size; ++k) place |= keys[k] == key ? k + 1 : 0;
    if (place > 0) sums[place - 1] += value;
    return place > 0;
#else
    bool is_known = false;
    HALOSTEP_GPU_UNROLL
    for (int k = 0; k < size; ++k) {
      sums[k] += keys[k] == key ? value : 0;
      is_known |= keys[k] == key;
    }
    return is_known;
#endif
  }

  /// Keeps the keys in rising order, and drops the largest.
  HALOSTEP_HOST_DEVICE void insert(int key, Value value) {
    HALOSTEP_GPU_UNROLL
    for (int k = 0; k < size; ++k) {
      const int other_key = keys[k];
      const Value other_sum = sums[k];
      const bool goes_here = key < other_key;
      keys[k] = goes_here ? key : other_key;
      sums[k] = goes_here ? value : other_sum;
      key = goes_here ? other_key : key;
      value = goes_here ? other_sum : value;
    }
  }
};

/// Calls `visit(key, sum)` for each distinct key that `produce(emit)` emits with `emit(key,
/// value)`, in rising order. It needs no memory but registers: each round of `produce` finds the
/// next few keys, and one round is enough for most nodes.
template <class Value, class Produce, class Visit>
HALOSTEP_HOST_DEVICE void for_each_distinct(const Produce& produce, const Visit& visit) {
  constexpr int batch = SumsByKey<Value>::size;
  for (int done = -1; done != INT_MAX;) {
    SumsByKey<Value> table;
    for (int& key : table.keys) key = INT_MAX;
    produce([&](int key, Value value) {
      if (key > done && !table.add(key, value)) table.insert(key, value);
    });
    HALOSTEP_GPU_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (table.keys[k] != INT_MAX) visit(table.keys[k], table.sums[k]);
    }
    done = table.keys[batch - 1];
  }
}

}  // namespace halostep::obstacle::aggregation
