#include <halostep/core/detail/device/host.hpp>

#include <array>
#include <filesystem>
#include <fstream>
#include <limits>

#include <hwy/targets.h>
#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <halostep/core/detail/text/number.hpp>
#include <halostep/core/detail/text/text.hpp>

namespace halostep {

std::string version() { return HALOSTEP_VERSION; }

namespace host {
namespace {

/// What follows the colon on the first line of a /proc file that starts with `key`.
std::string proc_value(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return {};
}

/// What a control group holds that could not be dropped to make room, unlike cached files.
std::int64_t anonymous_bytes(const std::filesystem::path& folder) {
  std::ifstream figures(folder / "memory.stat");
  std::string name;
  for (std::int64_t bytes = 0; figures >> name >> bytes;) {
    if (name == "anon" || name == "total_rss") return bytes;
  }
  return 0;
}

/// The least room under the limits in the files `name`, from the root of a hierarchy down to one
/// control group.
std::int64_t least_room(std::filesystem::path folder, const std::filesystem::path& group,
                        const char* name) {
  std::int64_t tightest = std::numeric_limits<std::int64_t>::max();
  for (const auto& part : group) {
    folder /= part.relative_path();
    std::int64_t limit = 0;
    if (std::ifstream(folder / name) >> limit)
      tightest = std::min(tightest, limit - anonymous_bytes(folder));
  }
  return tightest;
}

std::int64_t control_group_room() {
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.rfind(':') + 1);
    if (line.starts_with("0::"))
      limit = std::min(limit, least_room("/sys/fs/cgroup", group, "memory.max"));
    if (line.find(":memory:") != std::string::npos) {
      limit = std::min(limit, least_room("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

/// The room under a resource limit. `key` names the part of the address space that counts against
/// it in /proc/self/status.
std::int64_t room_under(decltype(RLIMIT_AS) resource, std::string_view key) {
  constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= rlim_t{unlimited}) return unlimited;
  const auto kibibytes = parse_number_prefix<std::int64_t>(proc_value("/proc/self/status", key));
  const std::int64_t mapped = kibibytes.error == std::errc{} ? kibibytes.value * 1024 : 0;
  return std::max<std::int64_t>(static_cast<std::int64_t>(limit.rlim_cur) - mapped, 0);
}

}  // namespace

std::string name() {
  std::array<char, 256> buffer{};
  return gethostname(buffer.data(), buffer.size() - 1) == 0 ? buffer.data() : "unknown";
}

std::string processor() {
  static const std::string model = proc_value("/proc/cpuinfo", "model name");
  return model.empty() ? "CPU" : model;
}

std::string simd() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

std::vector<int> cores() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return {0};
  // With OMP_PROC_BIND or OMP_PLACES, the runtime has narrowed this thread's mask to one place.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> members(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, members.data());
    for (const int core : members) CPU_SET(core, &mask);
  }
  std::vector<int> allowed;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) allowed.push_back(core);
  }
  return allowed;
}

std::int64_t shared_available_bytes() {
  const auto kibibytes =
      parse_number_prefix<std::int64_t>(proc_value("/proc/meminfo", "MemAvailable"));
  const std::int64_t limit = control_group_room();
  return kibibytes.error == std::errc{} ? std::min(limit, kibibytes.value * 1024) : limit;
}

std::int64_t process_available_bytes() {
  return std::min(room_under(RLIMIT_AS, "VmSize"), room_under(RLIMIT_DATA, "VmData"));
}

std::int64_t available_bytes() {
  return std::min(shared_available_bytes(), process_available_bytes());
}

}  // namespace host
}  // namespace halostep
