#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/cycle_queue.hpp>

namespace halostep::obstacle::aggregation {
namespace {

constexpr int block_threads = 1024;
/// On a larger level, one block would take longer than the launch that it saves.
constexpr int max_batched_nodes = 2 * block_threads;

/// Calls `run(count, operation)`.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Run>
HALOSTEP_HOST_DEVICE void dispatch(const CycleTask& task, const CycleLevel* levels,
                                   const Run& run) {
  const CycleLevel& level = levels[task.level];
  const SparseGraph& graph = level.graph;
  const float* from = task.from_scratch ? level.scratch : level.x;
  float* to = task.from_scratch ? level.x : level.scratch;
  switch (task.kind) {
    using enum CycleTask::Kind;
    case relax_from_zero:
      return run(graph.size, RelaxColour<true>{graph, task.colour, level.rhs, from, to});
    case relax:
      return run(graph.size, RelaxColour<false>{graph, task.colour, level.rhs, from, to});
    case find_defect:
      return run(graph.size, FindDefect{graph, level.rhs, level.x, level.scratch});
    case restrict_defect:
      return run(levels[task.level + 1].graph.size,
                 SumMembers<ListedMembers>{level.members, graph.group, level.scratch,
                                           levels[task.level + 1].rhs});
    case add_correction:
      return run(graph.size,
                 AddCorrection{graph.group, levels[task.level + 1].x, task.factor, level.x});
    case invert:
      return run(graph.size, MultiplyByInverse{graph.size, level.inverse, level.rhs, level.x});
  }
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(block_threads)
    run_batch(const __grid_constant__ CycleQueue::Batch batch, const CycleLevel* levels) {
  for (int i = 0; i < batch.count; ++i) {
    dispatch(batch.tasks[i], levels, [](int count, const auto operation) {
      for (int node = threadIdx.x; node < count; node += block_threads) operation(node);
    });
    __syncthreads();
  }
}
#endif

struct RunAtOnce {
  const Device* device;

  template <class Operation>
  void operator()(int count, const Operation& operation) const {
    for_each_index(*device, count, operation);
  }
};

}  // namespace

void CycleQueue::submit(const CycleTask& task) {
  const bool is_batched = device_.is_gpu() && levels_[task.level].graph.size <= max_batched_nodes;
  if (!is_batched || batch_.count == Batch::capacity) flush();
  if (is_batched) {
    batch_.tasks[batch_.count++] = task;
  } else {
    dispatch(task, levels_.data(), RunAtOnce{&device_});
  }
}

void CycleQueue::flush() {
  if (batch_.count == 0) return;
#ifdef __CUDACC__
  run_batch<<<1, block_threads, 0, device_.stream()>>>(batch_, on_device_.data());
  gpu::check_launch();
#endif
  batch_.count = 0;
}

}  // namespace halostep::obstacle::aggregation
