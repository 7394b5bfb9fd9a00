// The start of a solve. A Newton step releases contact only a few nodes deep, so each level takes
// its first contact set from the solution on the next.
//
// A sum of links is the conductance of a face between two groups over the distance between two grid
// nodes. For the diffusion that it stands for, it must be divided by the distance between the
// groups' centres. That is done to the symmetric part of the links, since convection has no such
// factor. A stiff body has no resistance of its own, so the distance is limited to the side of a
// cell.

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/hierarchy.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/level_operations.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// The Newton steps on a level that has a start, and on the last, which has none.
constexpr int steps_per_level = 3;
constexpr int steps_on_last_level = 10;
constexpr int cycles_per_step = 2;

/// The vectors of a LevelProblem.
struct Vectors {
  float *u, *load, *lower, *upper, *leak;

  explicit Vectors(const LevelProblem& p)
      : u(p.u), load(p.load), lower(p.lower), upper(p.upper), leak(p.leak) {}

  [[nodiscard]] HALOSTEP_HOST_DEVICE float projected(int node, float value) const {
    return std::min(std::max(value, lower[node]), upper[node]);
  }
};

/// The thread of the lower node does both directions. A link to a ghost counts as symmetric.
struct ScaleDiffusion {
  SparseGraph graph;
  bool is_symmetric;
  std::array<float*, 3> centres;
  std::array<float, 3> periods;  ///< infinite on an axis that is not periodic
  float cell_side;

  [[nodiscard]] HALOSTEP_HOST_DEVICE float distance(int one, int other) const {
    float longest = 1;
    HALOSTEP_GPU_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float along = std::fabs(centres[axis][one] - centres[axis][other]);
      longest = std::max(longest, std::min(along, periods[axis] - along));
    }
    return std::min(longest, cell_side);
  }

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    for (int k = graph.starts[node]; k < graph.starts[node + 1]; ++k) {
      const int other = graph.links[k].to;
      float& weight = graph.links[k].weight;
      if (is_symmetric || other >= graph.size) {
        weight /= distance(node, other);
      } else if (Link* back = other > node ? graph.find_link(other, node) : nullptr) {
        const float common = std::min(weight, back->weight);
        const float scaled = common / distance(node, other);
        weight = (weight - common) + scaled;
        back->weight = (back->weight - common) + scaled;
      }
    }
  }
};

/// The nodes that take no part in the next level stand for given values there.
struct SolvePinned {
  SparseGraph graph;
  Vectors v;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    if (graph.group[node] >= 0) return;
    const float leak = std::max(graph.leak[node], pinned_share * diagonal_of(graph, node));
    v.u[node] = v.projected(node, leak > 0 ? v.load[node] / leak : 0);
  }
};

struct TakeGroupsValue {
  const int* group;
  Vectors v, coarse;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    const int own = group[node];
    if (own < 0) return;
    float value = coarse.u[own];
    if (value <= coarse.lower[own]) value = v.lower[node];
    if (coarse.u[own] >= coarse.upper[own]) value = v.upper[node];
    v.u[node] = v.projected(node, value);
  }
};

struct RelaxBetweenObstacles {
  RelaxColour<false> relax;
  Vectors v;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    relax(node);
    relax.to[node] = v.projected(node, relax.to[node]);
  }
};

/// `graph` has the saved leaks.
struct HoldContact {
  SparseGraph graph;
  Vectors v;
  float* leak;
  float* rhs;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    const float defect = RowDefect::of(graph, node, v.u, v.load).defect;
    const bool is_held =
        (v.u[node] <= v.lower[node] && defect < 0) || (v.u[node] >= v.upper[node] && defect > 0);
    leak[node] = is_held ? +fixed_leak<float> : graph.leak[node];
    rhs[node] = is_held ? 0 : defect;
  }
};

struct AddAndProject {
  const float* x;
  Vectors v;

  HALOSTEP_HOST_DEVICE void operator()(int node) const {
    v.u[node] = v.projected(node, v.u[node] + x[node]);
  }
};

SparseGraph with_leak(SparseGraph graph, float* leak) {
  graph.leak = leak;
  return graph;
}

}  // namespace

LevelProblem::LevelProblem(const SparseLevel& level)
    : memory(level.device, std::size_t{4} * (level.size + level.size_with_ghosts())),
      u(memory.data()),
      centres{u + level.size_with_ghosts(), u + 2 * std::ptrdiff_t{level.size_with_ghosts()},
              u + 3 * std::ptrdiff_t{level.size_with_ghosts()}},
      load(centres[2] + level.size_with_ghosts()),
      lower(load + level.size),
      upper(lower + level.size),
      leak(upper + level.size) {}

// NOLINTBEGIN(misc-no-recursion): it is as deep as there are levels
void Hierarchy::solve_nested(int index, LevelProblem& problem) {
  const SparseLevel& level = levels_[index];
  if (is_replicated(index)) {
    LevelProblem whole =
        setup_.comm.collective_try([&] { return LevelProblem(levels_[index + 1]); });
    replication_->gather_matrix(level, levels_[index + 1]);
    for (const auto vector : {&LevelProblem::load, &LevelProblem::lower, &LevelProblem::upper})
      replication_->gather(problem.*vector, whole.*vector);
    for (int axis = 0; axis < 3; ++axis)
      replication_->gather(problem.centres[axis], whole.centres[axis]);
    solve_nested(index + 1, whole);
    return replication_->take_own(whole.u, problem.u);
  }
  if (!is_last(index)) start_from_coarser(index, problem);
  scale_diffusion(index, problem);
  transfer(level.device, level.leak.data(), problem.leak, level.size * sizeof(float));
  smooth_solution(index, problem);
  for (int step = 0; step < (is_last(index) ? steps_on_last_level : steps_per_level); ++step) {
    newton_step(index, problem);
    smooth_solution(index, problem);
  }
}

void Hierarchy::scale_diffusion(int index, const LevelProblem& problem) {
  SparseLevel& level = levels_[index];
  ScaleDiffusion scale{level.graph(), is_symmetric_, problem.centres, {}, cell_side(index)};
  for (int axis = 0; axis < 3; ++axis) {
    level.exchange(problem.centres[axis]);
    scale.periods[axis] = setup_.halo.periodic[axis]
                              ? static_cast<float>(setup_.blocks.shape()[axis])
                              : std::numeric_limits<float>::infinity();
  }
  for_each_index(level.device, level.size, scale);
}

void Hierarchy::start_from_coarser(int index, LevelProblem& problem) {
  SparseLevel& level = levels_[index];
  const SparseLevel& next = levels_[index + 1];
  const LevelTransfer transfer = transfer_from(index);
  LevelProblem coarse = setup_.comm.collective_try([&] { return LevelProblem(next); });
  mark(index, false);
  transfer.sum_operator(next);
  for_each_index(level.device, level.size, SolvePinned{level.graph(), Vectors(problem)});
  level.exchange(problem.u);
  for_each_index(level.device, level.size,
                 FindDefect{level.graph(), problem.load, problem.u, level.scratch});
  transfer.restrict_to(next, level.scratch, coarse.load);
  transfer.average<float>(next, problem.lower, 0, 1, coarse.lower);
  transfer.average<float>(next, problem.upper, 0, 1, coarse.upper);
  for (int axis = 0; axis < 3; ++axis)
    transfer.average<float>(next, problem.centres[axis], 0, 1, coarse.centres[axis]);
  solve_nested(index + 1, coarse);
  for_each_index(level.device, level.size,
                 TakeGroupsValue{level.group.data(), Vectors(problem), Vectors(coarse)});
  level.exchange(problem.u);
}
// NOLINTEND(misc-no-recursion)

void Hierarchy::newton_step(int index, const LevelProblem& problem) {
  SparseLevel& level = levels_[index];
  for_each_index(level.device, level.size,
                 HoldContact{with_leak(level.graph(), problem.leak), Vectors(problem),
                             level.leak.data(), level.rhs.data()});
  truncate_below(index, true);
  run_cycles(index, cycles_per_step, level.global_size);
  queue_.flush();
  for_each_index(level.device, level.size, AddAndProject{level.x.data(), Vectors(problem)});
  level.exchange(problem.u);
}

void Hierarchy::smooth_solution(int index, const LevelProblem& problem) {
  SparseLevel& level = levels_[index];
  const auto relax = [&](int colour, const float* from, float* to) {
    const RelaxColour<false> plain{with_leak(level.graph(), problem.leak), colour, problem.load,
                                   from, to};
    for_each_index(level.device, level.size, RelaxBetweenObstacles{plain, Vectors(problem)});
    level.exchange(to);
  };
  for (int sweep = 0; sweep < sweeps_per_side; ++sweep) {
    relax(0, problem.u, level.scratch);
    relax(1, level.scratch, problem.u);
  }
}

}  // namespace halostep::obstacle::aggregation
