// Varying coefficients and curved domains: aggregation multigrid's cycles, seconds and memory, and
// the speed of a sweep.

#include <halostep/comm/placement.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>

#include "bench/harness.hpp"
#include "solvers/obstacle/varying_cases.hpp"

namespace halostep::bench::of_varying {
namespace {

using namespace test;

Index3 cube(std::int64_t nodes) {
  const auto side = static_cast<int>(nodes);
  return {side, side, side};
}

/// A run that fails has no figure.
double unless_failed(const Result& result, double figure) {
  return result.status == Status::converged ? figure : NAN;
}

/// The cycles of each case, for the obstacle that takes more.
void hard_cases(benchmark::State& state, DeviceChoice choice) {
  const Device device = choose_device(MPI_COMM_WORLD, choice);
  const auto measure = [&] {
    Figures figures;
    for (const std::string name : hard_case_names) {
      for (const bool has_dome : {false, true}) {
        const Result result =
            solve(MPI_COMM_WORLD, device, hard_case(name, cube(state.range()), has_dome)).result();
        figures[name] =
            std::max(unless_failed(result, static_cast<double>(result.iterations)), figures[name]);
        figures["seconds"] += result.seconds;
      }
    }
    return figures;
  };
  report(state, measure, 1);
}

/// "seconds" includes the set-up of the hierarchy, and "with_data" also the sampling and assembly.
void varying_on_gpu(benchmark::State& state, const std::string& name) {
  const Device device = choose_device(MPI_COMM_SELF, DeviceChoice::cuda);
  const Problem problem = hard_case(name, cube(513), state.range() != 0);
  const auto measure = [&] {
    const std::int64_t before = gpu::available_bytes();
    const Stopwatch clock;
    const Solver solver = solve(MPI_COMM_SELF, device, problem);
    return Figures{{"seconds", unless_failed(solver.result(), solver.result().seconds)},
                   {"with_data", clock.seconds()},
                   {"cycles", static_cast<double>(solver.result().iterations)},
                   {"bytes_per_node",
                    static_cast<double>(before - gpu::available_bytes()) / std::pow(513, 3)}};
  };
  report(state, measure, 3);
}

/// A sweep reads u, g, the leak and three links, and writes u: 56 bytes per node.
void varying_sweep(benchmark::State& state, DeviceChoice choice) {
  const Device device = choose_device(MPI_COMM_SELF, choice);
  const Problem problem = hard_case("smooth", cube(state.range()), false);
  const std::int64_t size = problem.grid.shape.product();
  const Options options{.method = Method::jacobi, .max_iterations = device.is_gpu() ? 600 : 80};
  const auto measure = [&] {
    const Result result = solve(MPI_COMM_SELF, device, problem, options).result();
    // The last check is followed by the error estimate.
    const obstacle::HistoryRecord& check = result.history.at(result.history.size() - 2);
    const double seconds = check.seconds / static_cast<double>(check.iteration);
    const double ceiling = memory_bandwidth(device, size);
    return Figures{{"seconds", seconds},
                   {"ceiling_GB/s", ceiling / 1e9},
                   {"%_of_ceiling", 100 * 56 * static_cast<double>(size) / seconds / ceiling}};
  };
  report(state, measure, 3);
}

void split_varying(benchmark::State& state) {
  const Communicator comm(MPI_COMM_WORLD);
  const Device device = choose_device(MPI_COMM_WORLD, DeviceChoice::cuda);
  const Problem problem = hard_case("smooth", cube(513), false);
  report(state, [&] {
    const double alone =
        comm.is_root() ? solve(MPI_COMM_SELF, device, problem).result().seconds : 0;
    const double together = solve(MPI_COMM_WORLD, device, problem).result().seconds;
    return Figures{{"seconds", together}, {"%_of_one_rank", 100 * alone / together}};
  });
}

/// Trilinear interpolation onto the grid with half the spacing.
Field<> refined(const Field<>& coarse) {
  Field<> fine(Box{{}, cube(2 * coarse.box.upper.x - 1)});
  each_node(fine.box, [&](Index3 node) {
    each_node({{}, cube(2)}, [&](Index3 up) {
      fine[node] += coarse[{(node.x + up.x) / 2, (node.y + up.y) / 2, (node.z + up.z) / 2}] / 8;
    });
  });
  return fine;
}

/// PETSc gets grid sequencing from 17 nodes on, and the fastest of the settings that were tried for
/// BoomerAMG: its coarsening, interpolation, smoother and threshold, and the linear tolerance.
void varying_against_petsc_on_one_core(benchmark::State& state) {
  const std::string tuned =
      "-ksp_rtol 3e-2 -pc_hypre_boomeramg_coarsen_type PMIS -pc_hypre_boomeramg_interp_type ext+i "
      "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_agg_nl 2 -pc_hypre_boomeramg_no_CF";
  const auto nodes = static_cast<int>(state.range());
  const auto measure = [&] {
    const Solver ours =
        solve(MPI_COMM_SELF, Device::cpu(1), hard_case("log_normal", cube(nodes), false));
    std::optional<Field<>> u;
    double seconds = 0;
    double steps = 0;
    for (int size = 17; size <= nodes; size = 2 * size - 1) {
      Problem problem = hard_case("log_normal", cube(size), false);
      if (u) problem.initial = refined(*u).reader();
      const Solver peer = solve(MPI_COMM_SELF, Device::cpu(1), problem,
                                {.method = Method::petsc,
                                 .tolerance = size == nodes ? 1e-8 : 1e-3,
                                 .petsc_options = tuned});
      // Up to its last Newton step but one, plus as long as that took: no error estimate counts.
      const auto& checks = peer.result().history;
      const double last_but_one = checks.at(checks.size() - 2).seconds;
      seconds +=
          unless_failed(peer.result(), 2 * last_but_one - checks.at(checks.size() - 3).seconds);
      steps = static_cast<double>(peer.result().iterations);
      u = own_solution(peer);
    }
    return Figures{{"seconds", ours.result().seconds},
                   {"cycles", static_cast<double>(ours.result().iterations)},
                   {"petsc_seconds", seconds},
                   {"petsc_steps", steps},
                   {"x_faster", seconds / ours.result().seconds},
                   {"difference", u ? distance(own_solution(ours), *u) : NAN}};
  };
  report(state, measure, 3);
}

BENCHMARK_CAPTURE(hard_cases, cpu, DeviceChoice::cpu)->Arg(33)->Arg(65)->Apply(once);
BENCHMARK_CAPTURE(hard_cases, cuda, DeviceChoice::cuda)->Arg(129)->Arg(257)->Apply(once);
BENCHMARK_CAPTURE(varying_on_gpu, smooth, "smooth")->Arg(0)->Arg(1)->Apply(once);
BENCHMARK_CAPTURE(varying_on_gpu, ball, "ball")->Arg(0)->Arg(1)->Apply(once);
BENCHMARK_CAPTURE(varying_on_gpu, beads, "beads")->Arg(0)->Arg(1)->Apply(once);
BENCHMARK_CAPTURE(varying_on_gpu, vortex, "vortex")->Arg(1)->Apply(once);
BENCHMARK_CAPTURE(varying_on_gpu, per_axis, "per_axis")->Arg(1)->Apply(once);
BENCHMARK_CAPTURE(varying_sweep, cpu, DeviceChoice::cpu)->Arg(257)->Apply(once);
BENCHMARK_CAPTURE(varying_sweep, cuda, DeviceChoice::cuda)->Arg(513)->Apply(once);
BENCHMARK(split_varying)->Apply(once);
BENCHMARK(varying_against_petsc_on_one_core)->Arg(129)->Apply(once);

}  // namespace
}  // namespace halostep::bench::of_varying
