#pragma once
// Runs a command from C++. The program halostep is one caller of this, and Python another.
//
//   Invocation invocation("obstacle");
//   invocation.settings->set("obstacle", GridArray{shape, reader});
//   const Outcome outcome = run_command(comm, invocation);
//
// Nothing here prints, exits or handles signals, unless the Caller asks for messages. No file is
// touched unless an option names it. MPI must be initialised, with MPI_THREAD_FUNNELED or more.

#include <halostep/apps/run/run_loop.hpp>

namespace halostep {

/// A command with the values of its options.
struct Invocation {
  /// With all options at their defaults. Throws an input error if there is no such command.
  explicit Invocation(std::string_view command_name);

  Command command;
  std::unique_ptr<Settings> settings;
};

/// Whether a CUDA-aware MPI may have to send from this rank's GPU, as far as one rank can tell
/// before MPI has started. It uses up the invocation.
bool needs_gpu_before_mpi(Invocation invocation);

/// A command under way, for a caller that drives the loop itself. All ranks make every call.
class CommandRun {
 public:
  /// Reads the config file if one is named, chooses the device, reads the input, and sets up the
  /// solver. An invocation can be run once, and must outlive the run. Bad input throws a
  /// CollectiveError; see core/error.hpp.
  CommandRun(const Communicator& comm, Invocation& invocation, Caller caller);
  CommandRun(const CommandRun&) = delete;
  CommandRun& operator=(const CommandRun&) = delete;
  ~CommandRun() = default;

  [[nodiscard]] const Context& context() const { return context_; }
  /// Null for a command that solves nothing.
  [[nodiscard]] RunLoop* loop() { return loop_.get(); }
  /// The loop must be over.
  Outcome finish();

 private:
  Context context_;
  std::unique_ptr<RunLoop> loop_;
  Summary summary_;  ///< if there is no loop
};

/// Runs a command from its start to its end, as CommandRun describes. Collective.
Outcome run_command(const Communicator& comm, Invocation& invocation, Caller caller = {});

}  // namespace halostep
