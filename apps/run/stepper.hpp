#pragma once

#include <filesystem>

#include <halostep/apps/run/progress.hpp>
#include <halostep/apps/run/stop_request.hpp>
#include <halostep/apps/run/summary.hpp>
#include <halostep/core/state.hpp>

namespace halostep {

/// A solver, as the run loop sees it. It outlives the command as the owner of the result, so the
/// result must not refer to the command's Context, Settings or Output.
class Stepper {
 public:
  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  /// Does a bounded piece of work, which never goes past the end of a step that is to be
  /// written. Collective.
  virtual void advance() = 0;
  [[nodiscard]] virtual bool finished() const = 0;
  /// The steps that have been completed successfully. All ranks count each in the same advance.
  [[nodiscard]] virtual std::int64_t steps_done() const { return 0; }

  [[nodiscard]] virtual Progress progress() const = 0;
  /// The fields as they are now.
  [[nodiscard]] virtual Snapshot fields() const = 0;
  /// Whether the steps are frames of one result file, rather than files of their own.
  [[nodiscard]] virtual bool steps_are_frames() const { return false; }
  /// Adds what only the final result holds, such as a history.
  virtual void add_records(Snapshot& /*result*/) const {}
  [[nodiscard]] virtual Summary summary() const = 0;
  /// What the finished run warns of, besides the summary's own warning.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
  /// Whether all ranks call `advance` equally often, so that they can agree to stop in between.
  [[nodiscard]] virtual bool advances_in_step() const { return true; }
  /// The files in other formats that it writes itself at the end.
  [[nodiscard]] virtual std::vector<std::filesystem::path> own_files() const { return {}; }
  /// Collective.
  virtual void write_own_files() const {}

  // For a command with checkpoints, whose stepper is made from Checkpoints::take_state:

  /// Brings the summary up to date, and gives the state to save. The stepper may advance again
  /// afterwards. Collective.
  virtual State pause() { return {}; }
  /// Asked after each advance, and must answer alike on all ranks. A stepper whose ranks do not
  /// advance equally often overrides it, and reaches an agreement of its own.
  virtual bool should_pause(PauseAgreement& agreement, const StopRequest& stop_request) {
    return agreement.should_pause(stop_request.is_raised());
  }
};

}  // namespace halostep
