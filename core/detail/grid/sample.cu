#include <utility>
#include <vector>

#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/core/detail/grid/sample.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>

namespace halostep {
namespace {

struct Fill {
  double value;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { to[node] = value; }
};

/// A formula, and the nodes at which it is wanted.
struct Evaluation {
  std::span<const Instruction> program;
  Grid grid;
  double time;
  Box box;
  View<double> to;

  /// One index for each group of `lanes` nodes in a row.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Box groups(int lanes) const {
    return {{0, box.lower.y, box.lower.z},
            {divide_up(box.shape().x, lanes), box.upper.y, box.upper.z}};
  }
};

void evaluate_on_cpu(int threads, const Evaluation& job) {
  constexpr int lanes = 128;
  const Box runs = job.groups(lanes);
#pragma omp parallel for collapse(2) num_threads(threads)
  for (int z = runs.lower.z; z < runs.upper.z; ++z) {
    for (int y = runs.lower.y; y < runs.upper.y; ++y) {
      for (int first = job.box.lower.x; first < job.box.upper.x; first += lanes) {
        PointRow<lanes> at{{},
                           job.grid.coordinate(1, y),
                           job.grid.coordinate(2, z),
                           job.time,
                           std::min(lanes, job.box.upper.x - first)};
        for (int i = 0; i < at.count; ++i) at.x[i] = job.grid.coordinate(0, first + i);
        const std::array<double, lanes> values = evaluate(job.program, at);
        for (int i = 0; i < at.count; ++i) job.to[{first + i, y, z}] = values[i];
      }
    }
  }
}

#ifdef __CUDACC__
/// The nodes of a row for which a thread decodes each instruction once.
constexpr int gpu_lanes = 4;

/// As `evaluate`, but with the top of the stack in registers, so that a unary instruction touches
/// no memory and most others touch it once.
__device__ std::array<double, gpu_lanes> evaluate_in_registers(std::span<const Instruction> program,
                                                               const PointRow<gpu_lanes>& at) {
  using Values = std::array<double, gpu_lanes>;
  std::array<Values, FormulaProgram::max_stack> under_top;
  std::array<Values, 3> operands{};  // between instructions, the first is the top of the stack
  int height = 0;
  for (const Instruction instruction : program) {
    const int count = operand_count(instruction.operation);
    if (count == 0) {
      if (height > 0) under_top[height - 1] = operands[0];
    } else if (count == 2) {
      operands[1] = operands[0];
      operands[0] = under_top[height - 2];
    } else if (count == 3) {
      operands = {under_top[height - 3], under_top[height - 2], operands[0]};
    }
    height += 1 - count;
    execute<gpu_lanes>(instruction, at, operands.data());
  }
  return operands[0];
}

/// The threads of `plane_blocks` blocks take the groups of a plane in order, so that none idles at
/// the end of a row. A group's nodes lie far apart in their row, so that a warp's stores are
/// contiguous. A thread takes its group in `depth` planes, since finding it takes several
/// divisions.
__global__ void __launch_bounds__(Tiling::threads)
    formula_kernel(Evaluation job, unsigned plane_blocks, int depth) {
  const int stride = job.groups(gpu_lanes).upper.x;
  const std::int64_t group =
      std::int64_t{blockIdx.x % plane_blocks} * Tiling::threads + threadIdx.x;
  const Index3 first =
      job.box.lower + Index3{static_cast<int>(group % stride), static_cast<int>(group / stride),
                             static_cast<int>(blockIdx.x / plane_blocks) * depth};
  if (first.y >= job.box.upper.y) return;
  PointRow<gpu_lanes> at{{}, job.grid.coordinate(1, first.y), 0, job.time};
#pragma unroll
  for (int i = 0; i < gpu_lanes; ++i) at.x[i] = job.grid.coordinate(0, first.x + i * stride);
  for (int z = first.z; z < std::min(first.z + depth, job.box.upper.z); ++z) {
    at.z = job.grid.coordinate(2, z);
    const std::array<double, gpu_lanes> values = evaluate_in_registers(job.program, at);
#pragma unroll
    for (int i = 0; i < gpu_lanes; ++i) {
      const int x = first.x + i * stride;
      if (x < job.box.upper.x) job.to[{x, first.y, z}] = values[i];
    }
  }
}
#endif

void read_slabs(const Device& device, const BoxReader<double>& read, const Box& box,
                View<double> to) {
  if (const ArrayOnDevice* array = array_beside(device, read)) {
    array->copy_to(device, box, to);
    return device.synchronize();
  }
  const std::vector<Box> pieces = staging_pieces(box);
  const std::int64_t most = std::ranges::max(pieces, {}, &Box::size).size();
  const bool passes_host = device.is_gpu() && producer_beside(device, read) == nullptr;
  std::vector<double> on_host(passes_host ? most : 0);
  const Buffer<double> staging(device, most);
  for (const Box& slab : pieces) {
    if (passes_host) {
      const std::span<double> part(on_host.data(), slab.size());
      read(slab, part);
      transfer(device, part.data(), staging.data(), part.size_bytes());
    } else {
      fill_view(device, read, {staging.data(), slab});
    }
    copy(device, packed_view(staging.data(), slab), to, slab);
  }
  device.synchronize();
}

}  // namespace

bool is_uniform(const GridFunction& function) {
  const auto* formula = std::get_if<Formula>(&function);
  return formula != nullptr ? !formula->depends_on_position()
                            : std::holds_alternative<double>(function);
}

bool depends_on_time(const GridFunction& function) {
  const auto* formula = std::get_if<Formula>(&function);
  return formula != nullptr && formula->depends_on_time();
}

Sampler::Sampler(Device device, const Grid& grid, GridFunction function)
    : device_(std::move(device)), grid_(grid), function_(std::move(function)) {
  if (const auto* formula = std::get_if<Formula>(&function_)) {
    program_ = Buffer<Instruction>(device_, FormulaProgram::of(*formula).instructions);
  }
}

std::optional<double> Sampler::uniform_value(double time) const {
  if (!is_uniform(function_)) return std::nullopt;
  const auto* formula = std::get_if<Formula>(&function_);
  return formula != nullptr ? (*formula)(0, 0, 0, time) : std::get<double>(function_);
}

bool Sampler::is_stored() const { return std::holds_alternative<BoxReader<double>>(function_); }

void Sampler::sample(double time, const Box& box, View<double> to) const {
  if (box.empty()) return;
  if (const auto value = uniform_value(time)) return for_each(device_, box, Fill{*value, to});
  if (is_stored()) return read_slabs(device_, std::get<BoxReader<double>>(function_), box, to);
  const Evaluation job{program_.span(), grid_, time, box, to};
  if (!device_.is_gpu()) return evaluate_on_cpu(device_.threads(), job);
#ifdef __CUDACC__
  const Index3 groups = job.groups(gpu_lanes).shape();
  const int depth = Tiling(job.groups(gpu_lanes)).tile.z;
  const auto plane_blocks = static_cast<unsigned>(
      (std::int64_t{groups.x} * groups.y + Tiling::threads - 1) / Tiling::threads);
  formula_kernel<<<plane_blocks * divide_up(groups.z, depth), Tiling::threads, 0,
                   device_.stream()>>>(job, plane_blocks, depth);
  gpu::check_launch();
#endif
}

}  // namespace halostep
