#include <halostep/apps/python/native/process.hpp>

#include <cstdlib>
#include <map>

#include <unistd.h>

#include <halostep/apps/run/launcher.hpp>
#include <halostep/core/detail/device/gpu.hpp>

namespace halostep::python {
namespace {

/// Puts the environment back as it was. An MPI that starts without a launcher leaves variables
/// behind, with which an mpirun that this process starts later would fail.
class EnvironmentGuard {
 public:
  EnvironmentGuard() : before_(variables()) {}
  EnvironmentGuard(const EnvironmentGuard&) = delete;
  EnvironmentGuard& operator=(const EnvironmentGuard&) = delete;
  ~EnvironmentGuard() {
    for (const auto& [name, value] : variables()) {
      if (!before_.contains(name)) unsetenv(name.c_str());
    }
  }

 private:
  static std::map<std::string, std::string> variables() {
    std::map<std::string, std::string> all;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry;
      all[text.substr(0, text.find('='))] = text;
    }
    return all;
  }

  std::map<std::string, std::string> before_;
};

/// A child of a fork inherits MPI, but must leave its end to the parent.
pid_t& mpi_starter() {
  static pid_t process = 0;
  return process;
}

void finalize_mpi() {
  int is_finalized = 0;
  if (getpid() == mpi_starter() && MPI_Finalized(&is_finalized) == MPI_SUCCESS && is_finalized == 0)
    MPI_Finalize();
}

void start_mpi() {
  std::optional<EnvironmentGuard> guard;
  if (!Launcher::of_this_process()) {
    guard.emplace();
    // One process needs neither a daemon nor a network, which take Open MPI most of a second.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
  }
  // As mpi4py would ask for, in case it is imported later.
  int thread_support = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &thread_support));
  mpi_starter() = getpid();
  const py::gil_scoped_acquire gil;
  Py_AtExit(finalize_mpi);
}

}  // namespace

Turn::Turn(bool interruptible) {
  static std::recursive_timed_mutex mutex;
  lock_ = std::unique_lock(mutex, std::try_to_lock);
  while (!lock_.owns_lock()) {
    if (interruptible && PyErr_CheckSignals() != 0) throw py::error_already_set();
    const py::gil_scoped_release unlocked;
    std::ignore = lock_.try_lock_for(std::chrono::milliseconds(50));
  }
}

Communicator communicator_of(std::optional<int> handle) {
  int is_started = 0;
  int is_finalized = 0;
  check_mpi(MPI_Initialized(&is_started));
  check_mpi(MPI_Finalized(&is_finalized));
  if (is_finalized != 0) throw machine_error("MPI has been finalised, so nothing more can be run");
  if (is_started == 0) start_mpi();
  return Communicator(handle ? MPI_Comm_f2c(*handle) : MPI_COMM_SELF);
}

Device idle_gpu(int index) {
  // They are never freed, since CUDA may have ended before static objects do.
  static auto* const devices = new std::map<int, Device>();
  if (!gpu::built) throw machine_error("this halostep was built without CUDA; give device=\"cpu\"");
  if (!devices->contains(index)) devices->emplace(index, Device::cuda(index));
  gpu::select(index);
  gpu::synchronize_all();
  return devices->at(index);
}

}  // namespace halostep::python
