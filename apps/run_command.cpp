#include <halostep/apps/run_command.hpp>

#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/options/suggestion.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/launcher.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/file/text_file.hpp>

namespace halostep {
namespace {

/// Far more than any real config file, but it stops a data file that was named by mistake.
constexpr std::size_t max_config_bytes = 1 << 20;

Command find_command(std::string_view name) {
  const std::vector<Command> commands = all_commands();
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  const std::string hint = suggestion(name, column(commands, &Command::name));
  throw input_error(fmt::format("unknown command \"{}\"{}", excerpt(name),
                                hint.empty() ? "; see halostep --help" : hint));
}

void load_config(const Communicator& comm, Settings& settings, std::string_view command) {
  const Setting& config = settings.general().config.setting();
  const std::filesystem::path path = config.text();
  std::string text;
  comm.on_root([&] {
    const auto* in_memory = config.in_memory<ConfigText>();
    text = in_memory != nullptr ? in_memory->text : read_text(path, max_config_bytes);
  });
  text = comm.broadcast(text, 0);
  comm.collective_try([&] { settings.read_config(path, text, command); });
}

/// Some flags are first read after the solve, which is too late to find a mistake.
void check_flags(const Settings& settings) {
  for (const OptionRecord* option : settings.options()) {
    if (option->is_flag()) std::ignore = option->setting().flag();
  }
}

/// With a bar or a line now and then, if the caller wants messages.
void run_to_end(RunLoop& loop) {
  const ProfileRange range("run: solve");
  ProgressDisplay display(!loop.is_quiet());
  while (!loop.is_over()) {
    if (display.due()) display.show(loop.stepper().progress());
    loop.advance();
  }
}

/// Runs `work`. A warning that has not been shown may explain its failure, unless it is advice
/// about speed.
template <class Work>
auto with_notes(const Context& context, const Work& work) {
  try {
    return work();
  } catch (const CollectiveError& error) {
    std::string message = error.what();
    for (const std::string& warning : context.settings.take_new_warnings()) {
      if (std::ranges::count(context.placement.advice, warning) == 0)
        message += "\n  note: " + warning;
    }
    throw CollectiveError(error.cause(), message);
  }
}

}  // namespace

Invocation::Invocation(std::string_view command_name)
    : command(find_command(command_name)), settings(command.make_settings()) {}

bool needs_gpu_before_mpi(Invocation invocation) {
  Settings& settings = *invocation.settings;
  try {
    if (settings.general().config.given()) {
      const std::filesystem::path path = settings.general().config.setting().text();
      // A pipe can be read only once, by the run itself.
      if (std::error_code unknown; is_regular_file(path, unknown))
        settings.read_config(path, read_text(path, max_config_bytes), invocation.command.name);
      else if (!settings.general().device.given())
        return false;
    }
    const DeviceChoice choice = settings.general().device.value();
    if (choice != DeviceChoice::automatic) return choice == DeviceChoice::cuda;
    // The job may turn out to be small, so the GPU waits unless MPI could be given its memory.
    const std::optional<Launcher> launcher = Launcher::of_this_process();
    return (launcher && !launcher->has_one_host()) ||
           settings.general().halo_route.setting().is("mpi");
  } catch (const Error&) {
    return false;  // the run reports it
  }
}

CommandRun::CommandRun(const Communicator& comm, Invocation& invocation, Caller caller)
    : context_{invocation.command.name, comm, Device::cpu(1), *invocation.settings,
               std::move(caller)} {
  Settings& settings = context_.settings;
  settings.warn_of_replaced_values();
  with_notes(context_, [&] {
    if (settings.general().config.given()) load_config(comm, settings, context_.command);
    comm.collective_try([&] {
      check_flags(settings);
      std::ignore = settings.general().halo_route.value();  // some commands have no use for it
    });
    open_device(context_);
    Job job = invocation.command.start(context_);
    if (job.stepper)
      loop_ = std::make_unique<RunLoop>(context_, std::move(job));
    else
      summary_ = std::move(job.summary);
  });
}

Outcome CommandRun::finish() {
  Outcome outcome = loop_ ? loop_->finish() : Outcome{.summary = summary_};
  loop_.reset();
  context_.show_warnings();
  outcome.warnings = context_.settings.warnings();
  return outcome;
}

Outcome run_command(const Communicator& comm, Invocation& invocation, Caller caller) {
  CommandRun run(comm, invocation, std::move(caller));
  return with_notes(run.context(), [&] {
    if (run.loop() != nullptr) run_to_end(*run.loop());
    return run.finish();
  });
}

}  // namespace halostep
