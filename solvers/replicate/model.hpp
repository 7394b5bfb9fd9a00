#pragma once

#include <functional>
#include <type_traits>

#include <halostep/core/device.hpp>
#include <halostep/core/error.hpp>
#include <halostep/solvers/replicate/random.hpp>

namespace halostep::replicate {

/// How replications are laid on a GPU.
enum class Mapping : std::uint8_t {
  automatic,  ///< whichever is faster in a short trial
  thread,
  warp,  ///< one thread of each warp works, so that no replication waits for another's branches
};

namespace detail {

struct Batch {
  std::uint64_t seed;
  std::int64_t first;
  int count;
  double* values;
  std::uint64_t most_blocks = ~0ULL;

  template <class Function>
  HALOSTEP_HOST_DEVICE void run(const Function& function, int index) const {
    Random random(seed, first + index, most_blocks);
    values[index] = function(random);
  }
};

class Runner;

#ifdef __CUDACC__
template <class Function>
__global__ void replicate_kernel(Function function, Batch batch, int spacing) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (thread % spacing == 0 && thread / spacing < batch.count)
    batch.run(function, static_cast<int>(thread / spacing));
}

template <class Function>
void launch(const Function& function, const Batch& batch, Mapping mapping, CUstream_st* stream) {
  constexpr int threads = 64;  // small blocks spread few replications over the whole chip
  const int spacing = mapping == Mapping::warp ? 32 : 1;
  const auto blocks =
      static_cast<unsigned>((std::int64_t{batch.count} * spacing + threads - 1) / threads);
  replicate_kernel<<<blocks, threads, 0, stream>>>(function, batch, spacing);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess)
    throw machine_error(std::string("the model cannot start on the GPU: ") +
                        cudaGetErrorString(status));
}
#endif

}  // namespace detail

/// A stochastic model: a copyable function object that gives one replication's value, and does not
/// throw.
///
///   struct Dice {
///     HALOSTEP_HOST_DEVICE double operator()(Random& random) const { return 1 + random.below(6); }
///   };
///
/// If nvcc compiles the line that makes the Model, it runs on GPUs and CPUs, and otherwise on CPUs.
class Model {
 public:
  template <class Function>
    requires std::is_invocable_r_v<double, const Function&, Random&>
  Model(const Function& function)
      : on_cpu_([function](const detail::Batch& batch, int first, int end) {
          for (int index = first; index < end; ++index) batch.run(function, index);
        }) {
#ifdef __CUDACC__
    on_gpu_ = std::bind_front(&detail::launch<Function>, function);
#endif
  }

 private:
  friend class detail::Runner;

  std::function<void(const detail::Batch&, int, int)> on_cpu_;
  std::function<void(const detail::Batch&, Mapping, CUstream_st*)> on_gpu_;
};

}  // namespace halostep::replicate
