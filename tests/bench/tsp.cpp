// The gaps to TSPLIB's optima in a given time, and the rate of tours. The instances, with their
// optima in optima.csv, are in the folder tsplib of HALOSTEP_TEST_DATA.

#include <fstream>
#include <set>

#include <sys/resource.h>

#include <halostep/comm/placement.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/io/tours/city_file.hpp>
#include <halostep/solvers/tsp/detail/ants/ant_system.hpp>
#include <halostep/solvers/tsp/detail/graph/greedy.hpp>

#include "bench/harness.hpp"
#include "bench/tsp_baselines.hpp"
#include "solvers/tsp/problems.hpp"

namespace halostep::bench::of_tours {
namespace {

using namespace tsp;
using Names = std::initializer_list<const char*>;

struct Instance {
  Problem problem;
  double optimum = NAN;

  Instance(const std::filesystem::path& folder, const std::string& name) {
    const auto symmetric = folder / (name + ".tsp");
    problem.cities =
        read_cities(exists(symmetric) ? symmetric : folder / (name + ".atsp"), false).cities;
    std::ifstream optima(folder / "optima.csv");
    for (std::string line; std::getline(optima, line);) {
      if (line.starts_with(name + ",")) optimum = std::stod(line.substr(name.size() + 1));
    }
  }
  /// Uniform cities in the unit square. Their optimum is unknown, so its asymptotic estimate is
  /// used.
  explicit Instance(int count)
      : problem{test::uniform_cities(count, 1)}, optimum(0.7124 * std::sqrt(count)) {}

  /// Holes on a grid, mostly in the rows of chips and connectors. Their optimum is unknown.
  static Instance drilling_board(int count) {
    test::Random random(count);
    const auto side = static_cast<int>(5 * std::sqrt(count));
    std::set<Vector3> holes;
    while (std::ssize(holes) < count) {
      const Index3 corner = random.index(0, side);
      const bool is_via = random.coin();
      const bool is_upright = random.coin();
      const int pins = is_via ? 1 : random.integer(4, 32);
      const int spacing = random.integer(1, 6);
      for (int i = 0; i < (is_via ? 1 : 2 * pins) && std::ssize(holes) < count; ++i) {
        const auto [row, pin] = std::div(i, pins);
        holes.insert({100.0 * (corner.x + (is_upright ? row * spacing : pin)),
                      100.0 * (corner.y + (is_upright ? pin : row * spacing)), 0});
      }
    }
    Instance board(1);
    board.problem.cities = {Metric::euc, {holes.begin(), holes.end()}};
    board.optimum = NAN;
    return board;
  }

  static Instance called(const std::string& name, const std::filesystem::path& data) {
    if (name == "networks") return Instance(1);  // that benchmark makes its own
    if (name == "million") return Instance(1'000'000);
    return name == "board" ? drilling_board(30'000) : Instance(data / "tsplib", name);
  }

  [[nodiscard]] double gap(double length) const { return 100 * (length / optimum - 1); }
};

using Measure = std::function<Figures(const Device&, const Instance&)>;

/// Registers NAME/WHERE/INSTANCE for each instance. `where` is "cuda", or else names the CPU's
/// share.
void add(const std::string& name, const std::string& where, Names instances,
         const Measure& measure) {
  const std::string prefix = name + "/" + where + "/";
  for (const std::string instance : instances) {
    const auto run = [=](benchmark::State& state) {
      const char* data = std::getenv("HALOSTEP_TEST_DATA");
      if (data == nullptr) return state.SkipWithError("HALOSTEP_TEST_DATA is not set");
      const Device device =
          where == "cuda" ? choose_device(MPI_COMM_WORLD, DeviceChoice::cuda) : Device::cpu(1);
      const Instance loaded = Instance::called(instance, data);
      report(state, [&] { return measure(device, loaded); }, 1);
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
    benchmark::RegisterBenchmark((prefix + instance).c_str(), run)->Apply(once);
  }
}

/// With `to_optimum`, a search stops there, and the time is that to reach it.
Measure mean_of(int seeds, const Options& given, bool to_optimum = false) {
  return [=](const Device& device, const Instance& instance) {
    Options options = given;
    if (to_optimum) options.target = instance.optimum;
    Figures means;
    double squares = 0;
    for (int seed = 1; seed <= seeds; ++seed) {
      options.seed = seed;
      const Result result = test::search(MPI_COMM_WORLD, device, instance.problem, options);
      means["seconds"] += result.seconds / seeds;
      means["gap_%"] += instance.gap(result.length) / seeds;
      means["length"] += result.length / seeds;
      means["bound_gap_%"] -= instance.gap(result.lower_bound) / seeds;
      means["gap_bound_%"] += 100 * result.gap_bound() / seeds;
      means["bound_share_%"] += 100 * result.bound_seconds / result.seconds / seeds;
      means["tours/s"] += static_cast<double>(result.tours_built) / result.seconds / seeds;
      squares += std::pow(instance.gap(result.length), 2) / seeds;
    }
    means["gap_error"] =
        std::sqrt(std::max(squares - std::pow(means["gap_%"], 2), 0.0) / std::max(seeds - 1, 1));
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    means["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
    return means;
  };
}

Measure mappings(int colonies) {
  return [=](const Device& device, const Instance& instance) {
    const Graph graph(instance.problem, device.threads());
    const Plan plan = Plan::choose({.method = Method::mmas, .colonies = colonies, .iterations = 1},
                                   {1, 1}, graph.costs());
    const AntSystem system({device, graph, plan, {}, 0});
    const std::size_t nodes = std::size_t{1} * colonies * plan.ants * graph.size();
    const Buffer<int> tours(device, nodes);
    const Buffer<unsigned char> flags(device, nodes);
    Figures rates{{"seconds", 0}};
    for (const auto& [name, mapping] : {std::pair{"ant_per_thread", Mapping::ant_per_thread},
                                        {"ant_per_warp", Mapping::ant_per_warp},
                                        {"ant_per_block", Mapping::ant_per_block},
                                        {"colony_per_block", Mapping::colony_per_block}}) {
      const auto work = [&] {
        if constexpr (gpu::built)
          build_tours(device, system.next_iteration(), mapping, tours.data(), flags.data());
      };
      rates[name] = colonies * plan.ants / seconds_per_call(device, work, 3);
    }
    return rates;
  };
}

/// The random-k rule, against 3-opt on candidate lists.
Figures random_k(const Device& device, const Instance& instance) {
  constexpr int seeds = 3;
  constexpr double seconds = 0.5;
  const Graph graph(instance.problem, device.threads());
  const DeviceGraph on_device(device, graph.costs(), {}, LocalSearch::none);
  const Tour start = greedy_tour(graph.costs(), {}, device.threads());
  const Options lists{.local_search = LocalSearch::three_opt, .seconds = seconds};
  Figures gaps{{"seconds", seconds},
               {"lists_gap_%", mean_of(seeds, lists)(device, instance)["gap_%"]}};
  for (const int k : {14'000, 140'000, 1'120'000}) {
    for (int seed = 1; seed <= seeds; ++seed)
      gaps["k" + std::to_string(k) + "_gap_%"] +=
          instance.gap(
              graph.length_of(random_k_search(device, on_device.costs, start, k, seconds, seed))) /
          seeds;
  }
  return gaps;
}

/// Ten sparse one-way networks of 100 to 1,000 stops, with the default limits and three seeds each.
Figures road_networks(const Device& device, const Instance& /*unused*/) {
  Figures figures{{"failures", 0}, {"worst_to_planted", 0}};
  for (int count = 100; count <= 1000; count += 100) {
    const test::RoadNetwork network = test::road_network(count, count);
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const Result result = test::search(MPI_COMM_WORLD, device, network.problem, {.seed = seed});
      const double ratio = result.length / network.planted_length;
      figures["failures"] += ratio > 1 ? 1 : 0;
      figures["worst_to_planted"] = std::max(figures["worst_to_planted"], ratio);
      figures["seconds"] = std::max(figures["seconds"], result.seconds);
    }
  }
  return figures;
}

bool add_all() {
  const Names large{"pcb3038", "fnl4461", "usa13509"};
  const Options published{.method = Method::mmas, .iterations = 2500};
  add("tsp_thesis", "cuda", {"eil51", "kroA100", "d198", "lin318", "rat783"},
      mean_of(10, published));
  add("tsp_rate", "cuda", {"pr1002", "pcb3038"},
      mean_of(3, {.method = Method::mmas, .iterations = 1000}));
  add("tsp_rate", "cpu", {"pr1002"}, mean_of(3, {.method = Method::mmas, .iterations = 200}));
  const Names larger{"rl5915", "usa13509", "d18512", "board"};
  const Options partition{.seconds = 10, .crossover = Crossover::partition};
  add("tsp_auto", "cuda", {"pcb3038", "fnl4461"}, mean_of(3, {.seconds = 10}, true));
  add("tsp_auto", "cuda", larger, mean_of(3, {.seconds = 10}));
  add("tsp_partition", "cuda", larger, mean_of(3, partition));
  add("tsp_partition", "pair", large, mean_of(3, partition));
  add("tsp_bound", "cpu", {"ftv33"}, mean_of(3, {.seconds = 3}));
  for (const char* where : {"cuda", "cpu"}) add("tsp_roads", where, {"networks"}, road_networks);
  add("tsp_auto", "cuda", {"million"}, mean_of(1, {.seconds = 60}));
  add("tsp_auto", "pair", large, mean_of(3, {.seconds = 10}));
  add("tsp_small", "pair",
      {"br17", "gr24", "bayg29", "bays29", "ftv33", "att48", "eil51", "gr96", "kroA100", "si175",
       "d198", "lin318", "pcb442", "rat783", "dsj1000", "pr1002", "fl1577"},
      mean_of(3, {.seconds = 5}, true));
  add("tsp_focused", "cuda", {"pcb3038"},
      mean_of(3, {.method = Method::focused, .seconds = 10}, true));
  add("tsp_mappings_1", "cuda", {"pr1002"}, mappings(1));
  add("tsp_mappings_132", "cuda", {"pr1002"}, mappings(132));
  for (const char* where : {"cuda", "pair"}) {
    const bool gpu = where == std::string("cuda");
    for (const auto& [name, migration, crossover] :
         {std::tuple{"none", Migration::none, Crossover::partition},
          {"ring", Migration::ring, Crossover::partition},
          {"best", Migration::best, Crossover::partition},
          {"edge_assembly", Migration::ring, Crossover::edge_assembly}})
      add(std::string("tsp_migration_") + name, where, {"pcb3038"},
          mean_of(10, {.migration = migration, .seconds = gpu ? 1 : 5, .crossover = crossover}));
    for (const auto& [name, method] :
         {std::pair{"mmas", Method::mmas}, {"focused", Method::focused}, {"ils", Method::ils}})
      add(std::string("tsp_method_") + name, where, {"lin318", "pcb3038", "usa13509"},
          mean_of(3,
                  {.method = method,
                   .local_search = LocalSearch::lin_kernighan,
                   .seconds = gpu ? 1 : 5},
                  true));
  }
  for (const char* where : {"cuda", "cpu"})
    add("tsp_random_k", where, {"kroA100", "pr1002"}, random_k);
  return true;
}

const bool added = add_all();  // NOLINT(cert-err58-cpp)

}  // namespace
}  // namespace halostep::bench::of_tours
