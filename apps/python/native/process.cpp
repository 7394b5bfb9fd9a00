#include <halostep/apps/python/native/process.hpp>

#include <atomic>
#include <cstdlib>
#include <map>
#include <thread>

#include <omp.h>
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
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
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

/// None of this is ever freed, since other threads and CUDA may outlive static objects.
struct Shared {
  std::recursive_timed_mutex* turns = new std::recursive_timed_mutex();
  std::optional<Turn> turn_of_fork;
  std::optional<Turn> turn_of_exit;
  std::atomic<std::thread::id> exiting_thread;
  std::map<int, Device> devices;
  gpu::MemoryCache cache;
};

Shared& shared() {
  static auto* const state = new Shared();
  return *state;
}

/// Only the forking thread lives on in the child, so no other may be in a solver, and OpenMP must
/// not count on its threads.
void before_fork() {
  Turn turn(false);
  shared().turn_of_fork = std::move(turn);
  omp_pause_resource_all(omp_pause_soft);
}

void after_fork(bool is_child) {
  shared().turn_of_fork.reset();
  // In the child that fails, since the mutex knows its owner by a thread's number.
  if (is_child) shared().turns = new std::recursive_timed_mutex();
}

/// Python ends a daemon thread that asks for the GIL during its exit, which C++ cannot survive. So
/// that thread's run stops first, and no other starts.
void before_exit() {
  shared().exiting_thread = std::this_thread::get_id();
  shared().turn_of_exit.emplace(false);
}

void free_gpu_memory() {
  const Turn turn;
  shared().cache.clear();
}

}  // namespace

Turn::Turn(bool interruptible) : lock_(*shared().turns, std::try_to_lock) {
  while (!lock_.owns_lock()) {
    if (interruptible && PyErr_CheckSignals() != 0) throw py::error_already_set();
    const py::gil_scoped_release unlocked;
    std::ignore = lock_.try_lock_for(std::chrono::milliseconds(50));
    while (!lock_.owns_lock() && is_exiting()) pause();
  }
}

bool is_exiting() {
  const std::thread::id thread = shared().exiting_thread;
  return thread != std::thread::id() && thread != std::this_thread::get_id();
}

void require_mpi_not_finalized() {
  int is_finalized = 0;
  check_mpi(MPI_Finalized(&is_finalized));
  if (is_finalized != 0) throw machine_error("MPI has been finalised, so nothing more can be run");
}

gpu::MemoryCache& gpu_memory_cache() { return shared().cache; }

Communicator communicator_of(std::optional<int> handle) {
  require_mpi_not_finalized();
  int is_started = 0;
  check_mpi(MPI_Initialized(&is_started));
  if (is_started == 0) start_mpi();
  return Communicator(handle ? MPI_Comm_f2c(*handle) : MPI_COMM_SELF);
}

Device idle_gpu(int index) {
  if (!gpu::built) throw machine_error("this halostep was built without CUDA; give device=\"cpu\"");
  std::map<int, Device>& devices = shared().devices;
  if (!devices.contains(index)) devices.emplace(index, Device::cuda(index));
  gpu::select(index);
  gpu::synchronize_all();
  return devices.at(index);
}

void define_process(py::module_& module) {
  module.def("before_fork", before_fork);
  module.def("after_fork", after_fork);
  module.def("before_exit", before_exit);
  module.def("free_gpu_memory", free_gpu_memory);
}

}  // namespace halostep::python
