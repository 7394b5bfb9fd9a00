#pragma once
// What a cycle does at a node of a sparse level.

#include <halostep/solvers/obstacle/detail/aggregation/graph.hpp>

namespace halostep::obstacle::aggregation {

/// (rhs - A x)_i, and the diagonal.
struct RowDefect {
  float defect;
  float diagonal;

  HALOSTEP_HOST_DEVICE static RowDefect of(const SparseGraph& graph, int node, const float* x,
                                           const float* rhs) {
    const float own = x[node];
    float outflow = 0;
    float diagonal = graph.leak[node];
    graph.for_each_padded_link(node, [&](int other, float weight) {
      outflow += weight * (own - x[other]);
      diagonal += weight;
    });
    return {rhs[node] - (graph.leak[node] * own + outflow), diagonal};
  }
};

/// Relaxes the nodes of one colour, and copies the others. Nodes of one colour can be linked, where
/// a cell has split. They read each other's old values, so half of those links is added to the
/// diagonal, as in the l1 smoother of Baker, Falgout, Kolev and Yang (2011).
template <bool FromZero>
struct RelaxColour {
  SparseGraph graph;
  int colour;
  const float* rhs;
  const float* from;  ///< it is not read if FromZero
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    const float own = FromZero ? 0 : from[node];
    to[node] = (node < graph.reds ? 0 : 1) == colour ? relaxed(node, own) : own;
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE float relaxed(int node, float own) const {
    const float leak = graph.leak[node];
    const int first = colour == 0 ? 0 : graph.reds;
    const auto count = static_cast<unsigned>((colour == 0 ? graph.reds : graph.size) - first);
    float outflow = 0;
    float links = 0;
    float own_colour = 0;
    graph.for_each_padded_link(node, [&](int other, float weight) {
      outflow += FromZero ? 0 : weight * (own - from[other]);
      links += weight;
      const auto place = static_cast<unsigned>(other - first);
      if (place < count) own_colour += weight;
    });
    const float divisor = leak + links + own_colour / 2;
    const bool moves = divisor > 0 && leak != fixed_leak<float>;
    return moves ? own + (rhs[node] - (leak * own + outflow)) / divisor : own;
  }
};

/// It is not finite at a held node, which takes no part in the restriction.
struct FindDefect {
  SparseGraph graph;
  const float* rhs;
  const float* x;
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    to[node] = RowDefect::of(graph, node, x, rhs).defect;
  }
};

/// to = P^T from
template <class Members>
struct SumMembers {
  Members members;
  const int* group;
  const float* from;
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    float sum = 0;
    members.for_each(index, [&](int node) {
      const float value = from[node];
      sum += group[node] >= 0 ? value : 0;
    });
    to[index] = sum;
  }
};

/// x += factor P coarse
struct AddCorrection {
  const int* group;
  const float* coarse;
  float factor;
  float* x;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    if (group[node] >= 0) x[node] += factor * coarse[group[node]];
  }
};

struct MultiplyByInverse {
  int size;
  const double* columns;
  const float* rhs;
  float* x;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    double sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 16
#endif
    for (int k = 0; k < size; ++k) sum += columns[k * size + node] * rhs[k];
    x[node] = static_cast<float>(sum);
  }
};

/// Lets a node take part in the next level's correction if it is neither held nor pinned.
struct MarkLoose {
  SparseGraph graph;
  bool has_held_nodes;
  float* flags;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    float leak = graph.leak[node];
    float diagonal = leak;
    graph.for_each_padded_link(node, [&](int other, float weight) {
      diagonal += weight;
      if (has_held_nodes && graph.leak[other] == fixed_leak<float>) leak += weight;
    });
    const bool takes_part = graph.leak[node] != fixed_leak<float> && is_loose(leak, diagonal);
    graph.group[node] = GroupCode::with_state(graph.group[node], takes_part);
    flags[node] = takes_part ? 1 : 0;
  }
};

struct MarkGhost {
  int* group;
  const float* flags;

  HALOSTEP_HOST_DEVICE void operator()(int ghost) const {
    group[ghost] = GroupCode::with_state(group[ghost], flags[ghost] != 0);
  }
};

}  // namespace halostep::obstacle::aggregation
