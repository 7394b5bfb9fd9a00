// The ascent of ascent.hpp as one persistent kernel, whose blocks meet at barriers. A step is far
// too short to pay for some thirty launches, and a kernel that keeps its few multiprocessors does
// not have to wait for the search, which fills the others.
//
// A pass of Borůvka's algorithm has three phases:
//
// 1. Each edge between two components offers its key to both, by an atomic minimum.
// 2. Each component hangs itself under the one that its cheapest edge leads to.
// 3. Each node climbs to its new root.

#include <cooperative_groups.h>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/tsp/detail/bound/ascent.hpp>

namespace halostep::tsp {
namespace {

constexpr int ascent_block_threads = 512;

/// The one signed 64-bit type of which CUDA takes an atomic minimum.
using AtomicKey = long long;

struct AscentKernel {
  AscentStage stage;  ///< with arrays on the device
  int nodes;
  const int* partners;  ///< or null
  Cost* penalties;
  AscentState* states;
  int* excess;        ///< of each node, and of the nodes directly in each cluster
  int* total_excess;  ///< of all the nodes of each cluster
  Cost* total_moves;  ///< of each cluster and those around it
  int* components;    ///< for each node, its root
  int* parents;
  AtomicKey* cheapest;  ///< for each root
  int* last_merge;      ///< the number of the last pass in which components merged

  /// Calls `function(i)` for each i from `first` up to `end`, on the threads of all blocks.
  template <class Function>
  __device__ static void each(std::size_t first, std::size_t end, const Function& function) {
    const auto threads = static_cast<int>(gridDim.x) * ascent_block_threads;
    const auto last = static_cast<int>(end) - 1;
    for (auto i = static_cast<int>(first + blockIdx.x * ascent_block_threads + threadIdx.x);
         i <= last; i += threads)
      function(i);
  }
  __device__ static void barrier() { cooperative_groups::this_grid().sync(); }

  __device__ void reset(int node) const {
    const int partner = partners == nullptr ? -1 : partners[node];
    components[node] = parents[node] = partner >= 0 && partner < node ? partner : node;
    cheapest[node] = EdgeKey::none;
    excess[node] = partner < 0 ? -2 : -1;
  }

  __device__ void take(const Edge& edge) const {
    atomicAdd(excess + edge.a, 1);
    atomicAdd(excess + edge.b, 1);
  }

  /// For one block.
  __device__ void take_special_edges() const {
    __shared__ AtomicKey least;
    const bool has_partner = partners != nullptr && partners[stage.special] >= 0;
    AtomicKey taken = -EdgeKey::none;
    for (int degree = has_partner ? 1 : 0; degree < 2; ++degree) {
      if (threadIdx.x == 0) least = EdgeKey::none;
      __syncthreads();
      AtomicKey mine = EdgeKey::none;
      for (unsigned i = threadIdx.x; i < stage.special_edges.size(); i += ascent_block_threads) {
        const AtomicKey key = EdgeKey::of(stage.special_edges[i], penalties, static_cast<int>(i));
        if (key > taken && key < mine) mine = key;
      }
      if (mine != EdgeKey::none) atomicMin(&least, mine);
      __syncthreads();
      taken = least;
      if (threadIdx.x == 0) take(stage.special_edges[EdgeKey::index(taken)]);
      __syncthreads();
    }
  }

  /// Phase 1.
  __device__ void offer(int index) const {
    const Edge edge = stage.edges[index];
    const int one = components[edge.a];
    const int other = components[edge.b];
    if (one == other) return;
    const AtomicKey key = EdgeKey::of(edge, penalties, index);
    // Late in a tree, very many edges leave a few components, and a read spares most atomics.
    if (key < cheapest[one]) atomicMin(cheapest + one, key);
    if (key < cheapest[other]) atomicMin(cheapest + other, key);
  }

  /// Phase 2.
  __device__ void hang(int root, int pass) const {
    const AtomicKey key = cheapest[root];
    if (key == EdgeKey::none) return;
    const Edge edge = stage.edges[EdgeKey::index(key)];
    const int other = components[edge.a] + components[edge.b] - root;
    // Of two components that chose the same edge, the lower stays a root.
    if (cheapest[other] == key && root < other) return;
    parents[root] = other;
    take(edge);
    *last_merge = pass;
  }

  /// Phase 3. Threads halve each other's paths, and any value that one reads is an ancestor.
  __device__ void climb(int node) const {
    volatile int* up = parents;
    int root = components[node];
    for (int parent = up[root]; parent != root; parent = up[root]) {
      const int grandparent = up[parent];
      if (grandparent != parent) up[root] = grandparent;
      root = grandparent;
    }
    components[node] = root;
    cheapest[node] = EdgeKey::none;
  }

  __device__ void find_degrees(int& pass) const {
    if (blockIdx.x == gridDim.x - 1) take_special_edges();
    for (;;) {
      ++pass;
      each(0, stage.edges.size(), [&](int edge) { offer(edge); });
      barrier();
      each(0, nodes, [&](int node) { hang(node, pass); });
      barrier();
      if (*last_merge != pass) return;
      each(0, nodes, [&](int node) { climb(node); });
      barrier();
    }
  }

  __device__ void move_penalties(int step, double size) const {
    const auto items = stage.items;
    each(0, nodes, [&](int node) {
      states[node].accelerate(size * items[node].spacing, excess[node]);
      if (items[node].cluster >= 0 && excess[node] != 0)
        atomicAdd(excess + items[node].cluster, excess[node]);
    });
    barrier();
    each(nodes, items.size(), [&](int cluster) {
      const int own = excess[cluster];
      for (int i = cluster; i >= 0 && own != 0; i = items[i].cluster)
        atomicAdd(total_excess + i - nodes, own);
      excess[cluster] = 0;
    });
    barrier();
    each(nodes, items.size(), [&](int cluster) {
      states[cluster].accelerate(size * items[cluster].spacing, total_excess[cluster - nodes]);
      total_excess[cluster - nodes] = 0;
    });
    barrier();
    each(nodes, items.size(), [&](int cluster) {
      Cost moves = 0;
      for (int i = cluster; i >= 0; i = items[i].cluster) moves += states[i].move;
      total_moves[cluster - nodes] = moves;
    });
    barrier();
    each(0, nodes, [&](int node) {
      const int cluster = items[node].cluster;
      const Cost moves = states[node].move + (cluster < 0 ? 0 : total_moves[cluster - nodes]);
      penalties[node] = states[node].moved(stage, step, penalties[node], moves);
      reset(node);
    });
    barrier();
  }
};

__global__ void __launch_bounds__(ascent_block_threads)
    ascent_kernel(const __grid_constant__ AscentKernel ascent) {
  AscentKernel::each(0, ascent.nodes, [&](int node) { ascent.reset(node); });
  AscentKernel::barrier();
  int pass = 0;
  double size = ascent.stage.step_size;
  for (int step = 0; step < ascent.stage.steps; ++step) {
    ascent.find_degrees(pass);
    ascent.move_penalties(step, size);
    size *= ascent.stage.shrinkage;
  }
}

}  // namespace

void ascend_on_gpu(const Device& device, const Costs& costs, const AscentStage& stage,
                   std::span<Cost> penalties) {
  const ProfileRange range("tsp: Held-Karp ascent");
  const std::size_t nodes = costs.size;
  const std::size_t clusters = stage.items.size() - nodes;
  const Buffer<Edge> edges(device, stage.edges);
  const Buffer<Edge> special_edges(device, stage.special_edges);
  const Buffer<AscentScales::Item> items(device, stage.items);
  const Buffer<int> partners(device,
                             std::span(costs.partners, costs.partners == nullptr ? 0 : nodes));
  const Buffer<Cost> on_gpu(device, penalties);
  const Buffer<AscentState> states(device, nodes + clusters);
  const Buffer<int> excess(device, nodes + clusters);
  const Buffer<int> total_excess(device, clusters);
  const Buffer<Cost> total_moves(device, clusters);
  const Buffer<int> components(device, nodes);
  const Buffer<int> parents(device, nodes);
  const Buffer<AtomicKey> cheapest(device, nodes);
  const Buffer<int> last_merge(device, 1);

  AscentKernel ascent{stage,
                      costs.size,
                      costs.partners == nullptr ? nullptr : partners.data(),
                      on_gpu.data(),
                      states.data(),
                      excess.data(),
                      total_excess.data(),
                      total_moves.data(),
                      components.data(),
                      parents.data(),
                      cheapest.data(),
                      last_merge.data()};
  ascent.stage.edges = edges.span();
  ascent.stage.special_edges = special_edges.span();
  ascent.stage.items = items.span();
  // With fewer edges for each thread, the barriers would take most of the time.
  constexpr std::size_t edges_per_block = 4 * ascent_block_threads;
  const auto blocks = static_cast<unsigned>(
      std::min<std::size_t>(stage.edges.size() / edges_per_block + 1, gpu::multiprocessors()));
  std::array<void*, 1> arguments{&ascent};
  gpu::check_library(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(ascent_kernel),
                                                 blocks, ascent_block_threads, arguments.data(), 0,
                                                 device.stream()));
  transfer(device, on_gpu.data(), penalties.data(), penalties.size_bytes());
}

}  // namespace halostep::tsp
