// A thread marches one word of a few planes along y. Its sums stay in registers, and the words
// beside and around it come from the cache.

#include <bit>

#include <halostep/core/detail/gpu.hpp>
#include <halostep/solvers/automaton/detail/grid/sweep.hpp>

namespace halostep::automaton {
namespace {

constexpr int threads = 128;
constexpr int depth = 4;

using Words = Word;

#define HALOSTEP_CELLS __device__ __forceinline__
#define HALOSTEP_UNROLL _Pragma("unroll")
#include <halostep/solvers/automaton/detail/grid/generation.inc>

template <class Law>
class Column {
 public:
  __device__ Column(const Sweep& sweep, int x, int z)
      : west_(sweep.west_of(x)),
        east_(sweep.east_of(x)),
        cells_(sweep.cells_in(x)),
        row_(static_cast<int>(sweep.from.row)),
        plane_(sweep.to.plane),
        planes_(sweep.box.upper.z - z),
        to_(sweep.to.data + sweep.to.offset({x, 0, z})) {
    west_.word -= x;
    east_.word -= x;
    for (int i = 0; i < depth + 2; ++i) {
      from_[i] = sweep.from.data +
                 sweep.from.offset({x, 0, sweep.locate(2, z + std::min(i - 1, planes_))});
    }
  }

  [[nodiscard]] HALOSTEP_CELLS Row row(int y, std::size_t plane) const {
    const Word* at = from_[plane] + std::int64_t{y} * row_;
    const Word centre = __ldg(at);
    return {centre << Law::cell_bits | (__ldg(at + west_.word) >> west_.shift & west_.mask), centre,
            centre >> Law::cell_bits | (__ldg(at + east_.word) << east_.shift & east_.mask)};
  }

  [[nodiscard]] HALOSTEP_CELLS Word store(int y, std::size_t plane, Word cells) const {
    if (static_cast<int>(plane) >= planes_) return 0;
    to_[std::int64_t{y} * row_ + plane * plane_] = cells & cells_;
    return __popc(Law::occupied(cells & cells_));
  }

 private:
  Side west_;
  Side east_;
  Word cells_;
  int row_;
  std::int64_t plane_;
  int planes_;
  std::array<const Word*, depth + 2> from_;  ///< at y = 0
  Word* to_;
};

/// A block is `tile.x` words wide, `tile.y` rows long, and `tile.z` planes deep.
template <class Law>
__global__ void __launch_bounds__(threads)
    sweep_kernel(const __grid_constant__ Law law, const __grid_constant__ Sweep sweep, Index3 tile,
                 Index3 tiles) {
  const Box& box = sweep.box;
  const int x = box.lower.x + blockIdx.x % tiles.x * tile.x + threadIdx.x % tile.x;
  const int z =
      box.lower.z + blockIdx.x / tiles.x % tiles.z * tile.z + threadIdx.x / tile.x * depth;
  const int y = box.lower.y + blockIdx.x / tiles.x / tiles.z * tile.y;
  Word population = 0;
  if (x < box.upper.x && z < box.upper.z)
    population =
        march<depth>(law, sweep, Column<Law>(sweep, x, z), y, std::min(y + tile.y, box.upper.y));
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2)
    population += __shfl_down_sync(~0U, population, lanes);
  if (threadIdx.x % warpSize == 0 && population > 0)
    atomicAdd(reinterpret_cast<unsigned long long*>(sweep.population), population);
}

}  // namespace

void run_on_gpu(const Device& device, const SweepRule& rule, const Sweep& sweep) {
  const Index3 shape = sweep.box.shape();
  const int widest = shape.z > depth ? 32 : threads;
  const auto width =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(shape.x, widest))));
  // Short marches keep the whole chip busy on a small box.
  const auto length = static_cast<int>(std::clamp<std::int64_t>(sweep.box.size() >> 20, 4, 64));
  const Index3 tile{width, length, threads / width * depth};
  const Index3 tiles{divide_up(shape.x, tile.x), divide_up(shape.y, tile.y),
                     divide_up(shape.z, tile.z)};
  with_law(rule, [&](const auto& law) {
    sweep_kernel<<<static_cast<unsigned>(tiles.product()), threads, 0, device.stream()>>>(
        law, sweep, tile, tiles);
  });
  gpu::check_launch();
}

}  // namespace halostep::automaton
