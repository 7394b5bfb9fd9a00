// Prices with default settings, against those of a binomial tree or of other finite differences.

#include <halostep/comm/placement.hpp>
#include <halostep/solvers/option/solver.hpp>

#include "bench/harness.hpp"

namespace halostep::bench::of_options {
namespace {

using namespace option;

/// With its known price.
std::pair<Problem, double> contract(Payoff payoff, std::size_t assets) {
  if (payoff == Payoff::put) return {{{{36, 0.2}}, {}, 0.06, payoff, 40, 1}, 4.48668};
  if (payoff == Payoff::max_call) {
    Problem problem{
        std::vector<Asset>(assets, {100, 0.2, 0.1}), {}, 0.05, payoff, 100, 3, Exercise::bermudan};
    for (int date = 1; date < 9; ++date) problem.dates.push_back(date / 3.0);
    return {problem, assets == 2 ? 13.901 : 18.69};
  }
  const std::array known =
      payoff == Payoff::basket_put ? std::array{3.1395, 2.944} : std::array{3.18469, 3.00448};
  return {{std::vector<Asset>(assets, {100, 0.2}), {0.5}, 0.03, payoff, 100, 0.25},
          known[assets - 2]};
}

Result solved(const Device& device, const Problem& problem, const Options& options) {
  Solver solver(MPI_COMM_WORLD, device, problem, options);
  while (!solver.finished()) solver.advance();
  return solver.result();
}

void price(benchmark::State& state, DeviceChoice choice) {
  const Device device = choose_device(MPI_COMM_WORLD, choice);
  const auto known = contract(static_cast<Payoff>(state.range(0)), state.range(1));
  report(state, [&] {
    const Result result = solved(device, known.first, {});
    return Figures{{"seconds", result.seconds},
                   {"with_greeks_s", solved(device, known.first, {.greeks = true}).seconds},
                   {"price", result.price},
                   {"off_%", 100 * (result.price / known.second - 1)},
                   {"estimate_%", 100 * result.error_estimate / known.second}};
  });
}

void contracts(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"payoff", "assets"})->Args({static_cast<int>(Payoff::put), 1})->Apply(once);
  for (const Payoff payoff : {Payoff::geometric_put, Payoff::basket_put, Payoff::max_call})
    benchmark->Args({static_cast<int>(payoff), 2})->Args({static_cast<int>(payoff), 3});
}

BENCHMARK_CAPTURE(price, cpu, DeviceChoice::cpu)->Apply(contracts);
BENCHMARK_CAPTURE(price, cuda, DeviceChoice::cuda)->Apply(contracts);

}  // namespace
}  // namespace halostep::bench::of_options
