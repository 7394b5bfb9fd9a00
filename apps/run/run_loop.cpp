#include <halostep/apps/run/run_loop.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep {
namespace {

/// The stepper's summary, with what every command reports in front.
Summary full_summary(const Context& context, const Stepper& stepper) {
  const Device& device = context.device;
  const std::string kind = device.is_gpu() ? "cuda" : "cpu";
  Summary summary = stepper.summary();
  summary.headline = context.command + ": " + summary.headline;
  summary.values.insert(summary.values.begin(), {{"command", context.command},
                                                 {"ranks", std::int64_t{context.comm.size()}},
                                                 {"device", kind},
                                                 {"device_name", device.name()},
                                                 {"threads", std::int64_t{device.threads()}}});
  if (const std::string& reason = context.placement.reason; !reason.empty()) {
    summary.values.push_back({"device_reason", reason});
    summary.rows.insert(summary.rows.begin(), {"", "since " + reason});
  }
  summary.rows.emplace(
      summary.rows.begin(), "device",
      fmt::format("{}, {}{}: {}", kind, counted(context.comm.size(), "rank"),
                  device.is_gpu() ? "" : " of " + counted(device.threads(), "thread"),
                  device.name()));
  return summary;
}

}  // namespace

RunLoop::RunLoop(const Context& context, Job job)
    : context_(&context),
      stepper_(std::move(job.stepper)),
      output_(std::move(job.output)),
      checkpoints_(std::move(job.checkpoints)),
      config_(context.settings.config_text()),
      agreement_(context.comm) {
  HALOSTEP_ASSERT(context.settings.has_checkpoints() == (checkpoints_ != nullptr));
  HALOSTEP_ASSERT(context.placement.is_settled);
  output_->check_result(context.settings, stepper_->fields());
  announce();
  setup_seconds_ = context.caller.clock.seconds();
  if (checkpoints_) checkpoints_->start();
  // The step that a run resumes from has been written, and the next may be under way.
  is_at_new_step_ = !resumes();
  if (is_at_new_step_) write_step();
}

void RunLoop::advance() {
  const std::int64_t steps_before = stepper_->steps_done();
  stepper_->advance();
  is_at_new_step_ = stepper_->steps_done() != steps_before;
  if (is_at_new_step_) write_step();
  if (stepper_->finished()) return;
  if (!checkpoints_) {
    if (should_abandon()) last_pause_ = Reason::signal;
  } else if (const StopRequest& request = *checkpoints_->stop_request();
             stepper_->should_pause(agreement_, request)) {
    timed([&] { pause(request.reason()); });
  }
}

void RunLoop::stop() {
  HALOSTEP_ASSERT(checkpoints_ != nullptr);
  if (!is_over()) timed([&] { pause(Reason::signal); });
}

Outcome RunLoop::finish() {
  HALOSTEP_ASSERT(is_over());
  if (is_stopped() && !checkpoints_) return {.exit_code = ExitCode::stopped};
  Outcome outcome{.owner = stepper_, .summary = full_summary(*context_, *stepper_)};
  Summary& summary = outcome.summary;
  if (checkpoints_) note_stop(summary);
  summary.values.push_back({"setup_seconds", context_->comm.max(setup_seconds_)});
  timed([&] { outcome.result = write_result(summary); });
  summary.values.push_back({"output_seconds", output_seconds_});
  summary.rows.emplace_back("besides",
                            fmt::format("{:.2g} s to set up, {:.2g} s to write", setup_seconds_,
                                        output_seconds_ < 1e-3 ? 0 : output_seconds_));
  summary.rows.emplace_back("output", files_written());
  outcome.exit_code = exit_code(summary);
  for (std::string& warning : stepper_->warnings()) context_->settings.warn(std::move(warning));
  return outcome;
}

Snapshot RunLoop::step_snapshot() const {
  return labelled_fields({{"command", context_->command}, {"step", stepper_->steps_done()}});
}

bool RunLoop::is_quiet() const {
  return !context_->caller.shows_messages || !context_->comm.is_root() ||
         context_->settings.general().quiet.value();
}

bool RunLoop::should_abandon() {
  const Caller& caller = context_->caller;
  return caller.abandons_on_stop && (context_->comm.size() == 1 || stepper_->advances_in_step()) &&
         agreement_.should_pause(caller.wants_stop());
}

void RunLoop::announce() const {
  if (!is_quiet() && resumes())
    context_->show_message("resuming from " + checkpoints_->path().string());
  if (!is_quiet() && !output_->wanted() && stepper_->own_files().empty() &&
      !context_->caller.uses_result) {
    context_->show_message(has_checkpoint()
                               ? "there is no --output, so only the checkpoint will be written"
                               : "there is no --output, so nothing will be written");
  }
  context_->show_warnings();
}

void RunLoop::write_step() {
  const std::int64_t step = stepper_->steps_done();
  if (step > 0 && stepper_->steps_are_frames())
    timed([&] {
      const ProfileRange range("run: write frame");
      output_->write_frame(stepper_->fields());
    });
  if (!output_->wants_step(step)) return;
  timed([&] {
    const ProfileRange range("run: write step");
    output_->write_step(step, step_snapshot());
  });
}

void RunLoop::pause(Reason reason) {
  last_pause_ = context_->comm.max(reason);
  try {
    checkpoints_->save(stepper_->pause());
  } catch (const CollectiveError&) {
    stepper_->write_own_files();  // such as the best tour, which would otherwise be lost
    throw;
  }
}

void RunLoop::note_stop(Summary& summary) const {
  summary.values.push_back({"interrupted", is_stopped()});
  summary.values.push_back({"resumed", resumes()});
  if (!is_stopped()) return;
  summary.failure_reason = fmt::format(
      "stopped by {}; {}", last_pause_ == Reason::signal ? "a signal" : "--time-limit",
      will_resume() ? "--resume goes on from " + checkpoints_->path().string()
                    : "this is the result so far, and with --checkpoint a run could go on");
}

/// Writes the last files. A run that will resume has no result yet.
std::optional<Snapshot> RunLoop::write_result(const Summary& summary) {
  const ProfileRange range("run: write result");
  stepper_->write_own_files();
  if (will_resume()) {
    output_->list_series(stepper_->fields());
    return std::nullopt;
  }
  // Either file saves the work, so the result is tried even if the checkpoint fails.
  std::exception_ptr failure;
  try {
    if (has_checkpoint()) checkpoints_->save(stepper_->pause());
  } catch (const CollectiveError&) {
    failure = std::current_exception();
  }
  Snapshot result = labelled_fields(summary.attributes());
  stepper_->add_records(result);
  output_->write_final(result);
  if (failure) std::rethrow_exception(failure);
  return result;
}

ExitCode RunLoop::exit_code(const Summary& summary) const {
  if (will_resume()) return ExitCode::stopped;
  if (summary.has_bad_input) return ExitCode::bad_input;
  return summary.failure_reason.empty() ? ExitCode::done : ExitCode::not_converged;
}

/// The fields with these attributes, then the stepper's own, and then the config.
Snapshot RunLoop::labelled_fields(std::vector<Attribute> attributes) const {
  Snapshot result = stepper_->fields();
  for (Attribute& own : result.attributes) {
    if (std::ranges::count(attributes, own.name, &Attribute::name) == 0)
      attributes.push_back(std::move(own));
  }
  result.attributes = std::move(attributes);
  result.attributes.push_back({"config", config_});
  return result;
}

std::string RunLoop::files_written() const {
  std::vector<std::string> files;
  if (output_->wanted() && !will_resume()) files.push_back(output_->path().string());
  if (output_->steps_written() > 0) {
    files.push_back((files.empty() ? "" : "and ") + counted(output_->steps_written(), "step"));
    if (output_->allows_sidecar()) files.back() += " listed in " + output_->sidecar().string();
  }
  for (const std::filesystem::path& path : stepper_->own_files()) {
    if (std::ranges::count(files, path.string()) == 0) files.push_back(path.string());
  }
  if (has_checkpoint()) files.push_back("the checkpoint " + checkpoints_->path().string());
  return files.empty() ? "none" : fmt::format("{}", fmt::join(files, ", "));
}

/// Counts the time as output.
void RunLoop::timed(const std::function<void()>& write) {
  const Stopwatch writing;
  write();
  output_seconds_ += writing.seconds();
}

}  // namespace halostep
