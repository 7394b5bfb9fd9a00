#include <halostep/comm/detail/mpi/memory_check.hpp>

#include <cmath>

#include <fmt/format.h>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/host.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep {
namespace {

/// Finding the free memory takes longer than a job this small.
constexpr double negligible_bytes = 1 << 20;

void require_room_in_process(double bytes, const std::string& job) {
  const auto available = static_cast<double>(host::process_available_bytes());
  if (bytes <= available) return;
  throw machine_error(fmt::format(
      "{} needs {} of memory on one rank, where ulimit -v or ulimit -d leaves {}; raise "
      "that limit, or use more ranks or a smaller problem",
      job, bytes_text(bytes), bytes_text(available)));
}

/// `needed_here` is what the ranks that share this rank's memory need.
void require_room(const Device& device, double bytes, double needed_here, double needed_in_all,
                  const std::string& job) {
  if (!device.is_gpu()) require_room_in_process(bytes, job);
  const auto available = static_cast<double>(device.is_gpu() ? gpu::available_bytes()
                                                             : host::shared_available_bytes());
  if (needed_here <= available) return;
  throw machine_error(
      fmt::format("{0} needs {1} of memory on this {2}, which has {3} free; use at least {4:.0f} "
                  "such {2}s, or a smaller problem",
                  job, bytes_text(needed_here), device.is_gpu() ? "GPU" : "host",
                  bytes_text(available), std::ceil(needed_in_all / available)));
}

}  // namespace

void require_memory(const Device& device, double bytes, const std::string& job) {
  if (bytes >= negligible_bytes) require_room(device, bytes, bytes, bytes, job);
}

void require_memory(const Communicator& comm, const Device& device, double bytes,
                    const std::string& job) {
  if (comm.max(bytes) < negligible_bytes) return;
  const Communicator neighbours = comm.on_this_host();
  const std::string my_memory = device.is_gpu() ? gpu::uuid() : "host";
  const std::vector<std::string> memories = neighbours.all_gather(my_memory);
  const std::vector<double> needs = neighbours.all_gather(bytes);
  double needed_here = 0;
  for (std::size_t i = 0; i < needs.size(); ++i)
    needed_here += memories[i] == my_memory ? needs[i] : 0;
  double needed_in_all = bytes;
  comm.sum_in_place({&needed_in_all, 1});

  comm.collective_try([&] { require_room(device, bytes, needed_here, needed_in_all, job); });
}

}  // namespace halostep
