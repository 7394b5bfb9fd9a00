#pragma once
// A pass of two stages, as in kernels.hpp, for a matrix whose coefficients vary. The rows are most
// of what a pass reads, so each is read once and serves both stages. Call it from *.cu files.
//
// A `Relaxation` has a type `Value`, and relaxes a node in three parts, so that a GPU can start the
// loads early:
//
//   relaxation.row(relaxation.load(offset)).relaxed(centre, around)

#include <halostep/solvers/obstacle/detail/operator/stencil_loops.hpp>
#include <halostep/solvers/obstacle/detail/sweeps/kernels.hpp>

namespace halostep::obstacle {

template <class Relaxation, bool FromZero = false>
struct LinkPass {
  using Value = Relaxation::Value;

  Relaxation relaxation;
  Layout layout;
  Pass pass;
  int first_colour;   ///< 1 reverses the colours of a red-black pass
  const Value* from;  ///< it is not read if FromZero
  Value* to;

  [[nodiscard]] auto row_at(std::int64_t at) const { return relaxation.row(relaxation.load(at)); }
  template <class Offset>
  [[nodiscard]] HALOSTEP_HOST_DEVICE Value old_value(Offset at) const {
    if constexpr (FromZero) return 0;
    return from[at];
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Sides<Value> old_values(const Offsets& at) const {
    if constexpr (FromZero) return {};
    return at.around(from);
  }
  /// A stage relaxes the nodes whose index sum s has `(s & mask) == value`.
  struct Colouring {
    int mask, value;

    [[nodiscard]] HALOSTEP_HOST_DEVICE bool has(int sum) const { return (sum & mask) == value; }
  };
  [[nodiscard]] HALOSTEP_HOST_DEVICE Colouring colouring(int stage) const {
    if (pass == Pass::red_black_sweep) return {1, stage ^ first_colour};
    return {0, relaxes(pass, stage, 0) ? 0 : 1};
  }
};

/// One thread's piece of a pass. The values between the stages stay in a ring of three planes.
template <class Job>
struct LinkPassOnStrip {
  using Value = Job::Value;

  Job job;
  Box box;
  Value* ring;

  static std::int64_t ring_size(const Box& box) {
    const Index3 shape = box.grown(1).shape();
    return 3 * std::int64_t{shape.x} * shape.y;
  }

  void operator()() const {
    const Box first = box.grown(1) & job.layout.stored;
    for (int z = first.lower.z; z <= box.upper.z; ++z) {
      for (int y = first.lower.y; y < first.upper.y; ++y) {
        if (z < first.upper.z) first_stage({first.lower.x, y, z}, first.upper.x);
        if (z > box.lower.z && y >= box.lower.y && y < box.upper.y) second_stage(y, z - 1);
      }
    }
  }

  /// The offset in the ring of a row's node with x = 0.
  [[nodiscard]] std::int64_t ring_row(int y, int z) const {
    const Box all = box.grown(1);
    return (std::int64_t{(z - all.lower.z) % 3} * all.shape().y + y - all.lower.y) * all.shape().x -
           all.lower.x;
  }

  /// Calls `stage(begin, end)` on whole vectors only, the last of which may overlap the one before.
  template <class Stage>
  static void in_whole_vectors(int begin, int end, const Stage& stage) {
    constexpr int lanes = memory_alignment / sizeof(float);
    const int rest = end - begin < lanes ? 0 : (end - begin) % lanes;
    for (int part = 0; part < (rest > 0 ? 2 : 1); ++part)
      stage(part == 0 ? begin : end - lanes, part == 0 ? end - rest : end);
  }

  void first_stage(Index3 start, int end) const {
    const std::int64_t row = ring_row(start.y, start.z);
    const auto colouring = job.colouring(0);
    const auto relax_node = [&](int x, const Offsets& at) {
      const Value old = job.old_value(at.centre);
      const Value relaxed = job.row_at(at.centre).relaxed(old, job.old_values(at));
      ring[row + x] = colouring.has(x + start.y + start.z) ? relaxed : old;
    };
    const Box& stored = job.layout.stored;
    const int inner_begin = std::max(start.x, stored.lower.x + 1);
    const int inner_end = std::max(std::min(end, stored.upper.x - 1), inner_begin);
    in_whole_vectors(inner_begin, inner_end, [&](int from, int to) {
      stencil_loops::along_row(job.layout, {from, start.y, start.z}, to, relax_node);
    });
    for (const int x : {start.x, end - 1}) {
      if (x < inner_begin || x >= inner_end)
        relax_node(x, job.layout.offsets({x, start.y, start.z}));
    }
  }

  /// Beyond the stored nodes the ring holds zeros or older planes, whose links are zero.
  void second_stage(int y, int z) const {
    const std::int64_t row = ring_row(y, z);
    const Sides<std::int64_t> sides{
        row - 1,           row + 1, ring_row(y - 1, z), ring_row(y + 1, z), ring_row(y, z - 1),
        ring_row(y, z + 1)};
    const std::int64_t origin = job.layout.offset({0, y, z});
    const auto colouring = job.colouring(1);
    in_whole_vectors(box.lower.x, box.upper.x, [&](int from, int to) {
      HALOSTEP_INDEPENDENT_LOOP
      for (int x = from; x < to; ++x) {
        const Value old = ring[row + x];
        const Value relaxed =
            job.row_at(origin + x).relaxed(old, Offsets{row, sides}.around(ring + x));
        job.to[origin + x] = colouring.has(x + y + z) ? relaxed : old;
      }
    });
  }
};

}  // namespace halostep::obstacle

#ifdef __CUDACC__
#include <halostep/solvers/obstacle/detail/sweeps/link_pass.cuh>
#endif

namespace halostep::obstacle {

/// Writes a box of `to`. Requires `from` on two layers around it, and the rows on one.
template <class Job>
void run_link_pass(const Device& device, const Job& job, const Box& box) {
  if (box.empty()) return;
#ifdef __CUDACC__
  if (device.is_gpu()) return run_link_pass_on_gpu(device, job, box);
#endif
  const Strips strips(box, device.threads());
#pragma omp parallel for num_threads(device.threads()) schedule(static) if (strips.threads() > 1)
  for (int i = 0; i < strips.count(); ++i) {
    std::vector<typename Job::Value> ring(LinkPassOnStrip<Job>::ring_size(strips[i]));
    with_widest_simd(LinkPassOnStrip<Job>{job, strips[i], ring.data()});
  }
}

}  // namespace halostep::obstacle
