#include <halostep/apps/run/placement_advice.hpp>

#include <bitset>
#include <filesystem>

#include <fmt/format.h>
#include <sched.h>

#include <halostep/apps/run/launcher.hpp>
#include <halostep/apps/run/summary.hpp>
#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/host.hpp>

namespace halostep {
namespace {

// Each of these gives this rank's warning, or "".

std::string shared_gpu(const Communicator& neighbours, const Device& device) {
  if (!device.is_gpu()) return "";
  const std::string mine = gpu::uuid();
  const auto sharers = std::ranges::count(neighbours.all_gather(mine), mine);
  const std::filesystem::path pipes = environment("CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps");
  if (std::error_code unknown; sharers == 1 || exists(pipes / "control", unknown)) return "";
  return fmt::format(
      "{} ranks share a GPU on {} without MPS, so they take turns; run one rank for each GPU, or "
      "start nvidia-cuda-mps-control -d first",
      sharers, host::name());
}

std::string shared_cores(const Communicator& neighbours, const Device& device) {
  struct Affinity {
    std::bitset<CPU_SETSIZE> cores;
    int threads;
  };
  Affinity mine{{}, device.threads()};
  for (const int core : host::cores()) mine.cores.set(core);
  Affinity overlapping{};
  for (const Affinity& other : neighbours.all_gather(mine)) {
    if ((other.cores & mine.cores).any())
      overlapping = {overlapping.cores | other.cores, overlapping.threads + other.threads};
  }
  const auto cores = static_cast<int>(overlapping.cores.count());
  if (overlapping.threads <= cores) return "";
  return fmt::format("{} threads share {} on {}; {}", overlapping.threads, counted(cores, "core"),
                     host::name(),
                     device.threads() > 1 ? "lower OMP_NUM_THREADS, or give each rank more cores "
                                            "(mpirun --bind-to none, srun --cpus-per-task)"
                                          : "run fewer ranks there");
}

std::string unused_gpu(const Communicator& comm, const Device& device, DeviceChoice choice) {
  if (device.is_gpu() || choice == DeviceChoice::cpu) return "";
  const std::string visible = environment("CUDA_VISIBLE_DEVICES");
  const bool is_allocated =
      !environment("SLURM_GPUS_ON_NODE").empty() ||
      !(visible.empty() || visible.starts_with('-') || visible == "NoDevFiles");
  const bool has_gpu = Device::gpu_count() > 0;
  if (!comm.max(is_allocated || has_gpu)) return "";
  // If every rank has a GPU, choose_device has selected them, and found one without code.
  const bool all_have_gpus = comm.min(has_gpu);
  std::string cause = has_gpu ? "" : gpu::why_none();
  if (all_have_gpus) cause = comm.collective_try([] { return gpu::missing_code(); });
  if (cause.empty()) return "";
  return fmt::format(
      "this job has GPUs, but runs on CPUs, since rank {} on {} cannot use one: {}; --device cuda "
      "would refuse to run",
      comm.rank(), host::name(), cause);
}

std::string foreign_launcher() {
  int world_size = 1;
  check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &world_size));
  const std::optional<Launcher> launcher = Launcher::of_this_process();
  if (!launcher || world_size > 1 || launcher->has_one_rank() || launcher->rank != "0") return "";
  return fmt::format(
      "the launcher started {} separate runs of one rank each; use the mpirun of the MPI that "
      "\"halostep info\" names, or srun with the right --mpi",
      launcher->size);
}

}  // namespace

std::vector<std::string> placement_advice(const Communicator& comm, const Device& device,
                                          DeviceChoice choice) {
  const Communicator neighbours = comm.on_this_host();
  std::vector<std::string> advice;
  for (const std::string& mine :
       {foreign_launcher(), unused_gpu(comm, device, choice), shared_gpu(neighbours, device),
        shared_cores(neighbours, device)}) {
    const int first = comm.min(mine.empty() ? comm.size() : comm.rank());
    if (first < comm.size()) advice.push_back(comm.broadcast(mine, first));
  }
  return advice;
}

}  // namespace halostep
