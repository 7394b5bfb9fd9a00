#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/info/options.hpp>
#include <halostep/apps/commands/info/report.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/bandwidth.hpp>

namespace halostep {
namespace info {
namespace {

constexpr const char* description = R"(
Example:
  mpirun -n 4 halostep info --check
)";

/// The doubles in each of three arrays: 1.5 GiB in all, which is far beyond any cache. The ranks of
/// a host share this, unless each has a GPU.
constexpr std::int64_t bandwidth_elements = 1 << 26;
constexpr int bandwidth_repetitions = 10;

/// All ranks measure at once, as they would solve.
Measurements measure(const Context& context, HaloRoute route) {
  const Communicator& comm = context.comm;
  const Stopwatch clock;
  const int ranks_on_host = comm.on_this_host().size();
  const std::int64_t elements = bandwidth_elements / (context.device.is_gpu() ? 1 : ranks_on_host);
  require_memory(comm, context.device, 3.0 * sizeof(double) * static_cast<double>(elements),
                 "--check");
  const double own = comm.collective_try(
      [&] { return memory_bandwidth(context.device, elements, bandwidth_repetitions); });
  Measurements measured{comm.all_gather(own)};
  if (comm.size() > 1) measured.links = measure_links(comm, context.device, route);
  measured.seconds = clock.seconds();
  return measured;
}

Job start(Context& context, InfoSettings& settings) {
  settle_on_any_gpu(context);
  const Communicator& comm = context.comm;
  const HaloRoute route = settings.general().halo_route.value();
  const Routes routes{RoutePolicy::choose(comm, context.device, route),
                      ring_routes(comm, context.device, route)};
  std::optional<Measurements> measured;
  if (settings.check.value()) measured = measure(context, route);
  return {.summary = summary_of(context, routes, measured)};
}

}  // namespace
}  // namespace info

Command info_command() {
  return Command::of("info", "Show the build's features, and each rank's host, cores and GPU",
                     info::description, info::start);
}

}  // namespace halostep
