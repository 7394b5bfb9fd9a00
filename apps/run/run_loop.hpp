#pragma once

#include <halostep/apps/run/checkpoints.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep {

/// Takes a job to its end, or until it is stopped, with its checkpoints and output:
///
///     while (!loop.is_over()) loop.advance();
///     const Outcome outcome = loop.finish();
///
/// An asynchronous solver's ranks do not wait here between steps and pauses. The calls that are not
/// const are collective.
class RunLoop {
 public:
  /// Writes step 0 of a series. The context must outlive the loop.
  RunLoop(const Context& context, Job job);

  [[nodiscard]] bool is_stopped() const { return last_pause_ > Reason::checkpoint; }
  [[nodiscard]] bool is_over() const { return stepper_->finished() || is_stopped(); }
  /// Does a bounded piece of work, and writes what is due after it.
  void advance();
  /// Stops between two advances, as a signal would. The command must have checkpoints.
  void stop();
  /// Writes the last files. The outcome owns the stepper.
  Outcome finish();

  [[nodiscard]] const Stepper& stepper() const { return *stepper_; }
  [[nodiscard]] const Output& output() const { return *output_; }
  /// Whether the last advance has completed a step, or the run is at its very start.
  [[nodiscard]] bool is_at_new_step() const { return is_at_new_step_; }
  /// What the file of this step in a series would hold. Collective.
  [[nodiscard]] Snapshot step_snapshot() const;
  /// Whether this rank shows no progress and no messages.
  [[nodiscard]] bool is_quiet() const;

 private:
  using Reason = StopRequest::Reason;

  [[nodiscard]] bool has_checkpoint() const { return checkpoints_ && checkpoints_->wanted(); }
  [[nodiscard]] bool resumes() const { return has_checkpoint() && checkpoints_->resumes(); }
  [[nodiscard]] bool will_resume() const { return is_stopped() && has_checkpoint(); }

  void announce() const;
  void write_step();
  bool should_abandon();
  void pause(Reason reason);
  void note_stop(Summary& summary) const;
  std::optional<Snapshot> write_result(const Summary& summary);
  [[nodiscard]] ExitCode exit_code(const Summary& summary) const;
  [[nodiscard]] Snapshot labelled_fields(std::vector<Attribute> attributes) const;
  [[nodiscard]] std::string files_written() const;
  void timed(const std::function<void()>& write);

  const Context* context_;
  std::shared_ptr<Stepper> stepper_;
  std::shared_ptr<Output> output_;
  std::shared_ptr<Checkpoints> checkpoints_;
  std::string config_;
  PauseAgreement agreement_;
  Reason last_pause_ = Reason::none;
  bool is_at_new_step_ = false;
  double setup_seconds_ = 0;
  double output_seconds_ = 0;
};

}  // namespace halostep
