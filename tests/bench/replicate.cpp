// The mapping that the trial chooses, against each of the two.

#include <halostep/comm/placement.hpp>
#include <halostep/solvers/replicate/models.hpp>
#include <halostep/solvers/replicate/solver.hpp>

#include "bench/harness.hpp"

namespace halostep::bench::of_replications {
namespace {

using namespace replicate;

void mappings_on_gpu(benchmark::State& state) {
  const Device device = choose_device(MPI_COMM_WORLD, DeviceChoice::cuda);
  constexpr int length = 100'000;
  const std::array models{pi_model(length), walk_model(length), queue_model(length, 0.8, 1)};
  const auto run = [&](Mapping mapping) {
    Solver solver(MPI_COMM_WORLD, device, {models[state.range(0)].model, state.range(1)},
                  {.mapping = mapping});
    while (!solver.finished()) solver.advance();
    return solver.result();
  };
  report(
      state,
      [&] {
        const double threads = run(Mapping::thread).seconds;
        const double warps = run(Mapping::warp).seconds;
        const Result chosen = run(Mapping::automatic);
        const double seconds = chosen.seconds + chosen.trial_seconds;
        return Figures{{"seconds", seconds},
                       {"chose_warps", chosen.mapping == Mapping::warp ? 1 : 0},
                       {"over_better_%", 100 * (seconds / std::min(threads, warps) - 1)},
                       {"gain_on_threads", threads / seconds}};
      },
      3);
}

BENCHMARK(mappings_on_gpu)
    ->ArgNames({"model", "replications"})
    ->ArgsProduct({{0, 1, 2}, {30, 500, 4000, 30'000}})
    ->Apply(once);

}  // namespace
}  // namespace halostep::bench::of_replications
