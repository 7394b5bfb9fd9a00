#pragma once
// What a command is, what it runs with, and what it gives back.

#include <functional>
#include <memory>
#include <numeric>

#include <halostep/apps/options/settings.hpp>
#include <halostep/apps/run/summary.hpp>
#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/device.hpp>

namespace halostep {

enum class ExitCode : std::uint8_t {
  done = 0,
  machine_failed = 1,
  bad_input = 2,
  not_converged = 3,
  stopped = 75,  ///< with a checkpoint; this is EX_TEMPFAIL of <sysexits.h>
};

/// What the caller of a command wants of it, apart from its options.
struct Caller {
  /// Whether the first rank shows warnings and progress on standard error.
  bool shows_messages = false;
  /// Whether the caller reads Outcome::result. If not, and there is no --output either, a command
  /// may discard its result as it goes.
  bool uses_result = true;
  /// Asked often, on each rank. If it says yes on any, a command with checkpoints stops, as it does
  /// for a signal.
  std::function<bool()> wants_stop{};
  /// --time-limit and `setup_seconds` count from its start.
  Stopwatch clock{};
  /// Whether `wants_stop` also ends a command without checkpoints, which then has no result.
  bool abandons_on_stop = false;
  /// If it is not 0, the caller looks at every Kth step, so no advance goes past one.
  std::int64_t step_interval = 0;
  /// The GPU on which the input lies, which --device cuda then takes.
  std::optional<int> gpu_index{};
};

/// How far the choice of the device has come; see device_choice.hpp.
struct Placement {
  bool is_settled = false;
  std::string reason{};               ///< why --device auto did not look for GPUs, if it did not
  std::vector<std::string> advice{};  ///< the warnings of placement_advice
};

/// What a command runs with.
struct Context {
  std::string command;
  Communicator comm;
  Device device;  ///< until the placement is settled, the CPU threads that read the input
  Settings& settings;
  Caller caller;
  Placement placement{};

  /// Prints a message from the first rank, if the caller wants messages.
  void show_message(const std::string& message) const;
  /// The same for the warnings that are new. Otherwise they are left for the caller to take.
  void show_warnings() const;
  /// An advance must not pass a multiple of this many steps, unless it is 0. `series_interval` is
  /// that of --output-every, or 0.
  [[nodiscard]] std::int64_t stop_interval(std::int64_t series_interval) const {
    return std::gcd(series_interval, caller.step_interval);
  }
};

class Checkpoints;
class Output;
class Stepper;

/// A command that has read its input and made its solver, and is ready for the run loop.
struct Job {
  std::shared_ptr<Stepper> stepper{};
  std::shared_ptr<Output> output{};
  std::shared_ptr<Checkpoints> checkpoints{};  ///< null if the command has none
  Summary summary{};                           ///< only of a command that has no stepper
};

/// How a command ended. Destroy it on all ranks together, and before MPI_Finalize.
struct Outcome {
  /// Owns the solver, whose memory the arrays of `result` are read from.
  std::shared_ptr<const void> owner{};
  ExitCode exit_code = ExitCode::done;
  Summary summary{};
  /// What the result file would hold; each rank can read its own part of the arrays. There is none
  /// for `info`, or for a run that stopped with a checkpoint. Of a series it has the last step.
  std::optional<Snapshot> result{};
  std::vector<std::string> warnings{};  ///< the first rank has them all
};

struct Command {
  /// `start` gets the S that holds the command's options. `purpose` is one line, and `description`
  /// is the rest of the help, with an example.
  template <class S>
  static Command of(std::string name, std::string purpose, std::string description,
                    Job (*start)(Context&, S&)) {
    return {
        std::move(name), std::move(purpose), std::move(description),
        [] { return std::make_unique<S>(); },
        [start](Context& context) { return start(context, static_cast<S&>(context.settings)); }};
  }

  std::string name;
  std::string purpose;
  std::string description;
  /// Declares the options, for one run.
  std::function<std::unique_ptr<Settings>()> make_settings;
  /// Collective. The context's settings must come from `make_settings`.
  std::function<Job(Context&)> start;
  /// Whether one rank overlaps transfers and kernels on several CUDA streams.
  bool overlaps_streams = false;
};

}  // namespace halostep
