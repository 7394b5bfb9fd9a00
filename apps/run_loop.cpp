#include <halostep/apps/run_loop.hpp>

#include <cstdio>

#include <fmt/core.h>

namespace halostep {
namespace {

Snapshot labelled_fields(const Stepper& stepper, std::vector<Attribute> attributes,
                         const std::string& config) {
  Snapshot result = stepper.fields();
  result.attributes = std::move(attributes);
  result.attributes.push_back({"config", config});
  return result;
}

/// The stepper's summary, with what every command reports in front.
Summary full_summary(const Context& context, const Stepper& stepper) {
  const Device& device = context.device;
  const std::string kind = device.is_gpu() ? "cuda" : "cpu";
  Summary summary = stepper.summary();
  summary.headline = context.command + ": " + summary.headline;
  summary.figures.insert(summary.figures.begin(), {{"command", context.command},
                                                   {"ranks", std::int64_t{context.ranks.size()}},
                                                   {"device", kind},
                                                   {"device_name", device.name()},
                                                   {"threads", std::int64_t{device.threads()}}});
  summary.rows.emplace(
      summary.rows.begin(), "device",
      fmt::format("{}, {}{}: {}", kind, counted(context.ranks.size(), "rank"),
                  device.is_gpu() ? "" : " of " + counted(device.threads(), "thread"),
                  device.name()));
  return summary;
}

std::string files_written(const Output& output, const Stepper& stepper) {
  std::string files = output.path().string();
  if (output.steps_written() > 0)
    files += fmt::format(", and {} listed in {}", counted(output.steps_written(), "step"),
                         output.sidecar().string());
  for (const std::filesystem::path& path : stepper.own_files()) {
    if (path != output.path()) files += (files.empty() ? "" : ", ") + path.string();
  }
  return files.empty() ? "none" : files;
}

/// Returns the time that writing steps took.
double step_to_end(const Context& context, Stepper& stepper, Output& output,
                   const std::string& config) {
  ProgressDisplay display(context.ranks.is_root() && !context.settings["quiet"].flag());
  double output_seconds = 0;
  for (std::int64_t last_step = -1;; stepper.advance()) {
    const std::int64_t step = stepper.steps_done();
    if (std::exchange(last_step, step) != step && output.wants_step(step)) {
      const Stopwatch writing;
      output.write_step(
          step, labelled_fields(stepper, {{"command", context.command}, {"step", step}}, config));
      output_seconds += writing.seconds();
    }
    if (stepper.finished()) return output_seconds;
    if (display.due()) display.show(stepper.progress());
  }
}

}  // namespace

ExitCode run_to_end(const Context& context, Stepper& stepper, Output& output,
                    const std::string& config) {
  const bool speaks = context.ranks.is_root();
  output.require_room_for(stepper.fields());
  if (speaks && !output.wanted() && stepper.own_files().empty() &&
      !context.settings["quiet"].flag()) {
    fmt::print(stderr, "halostep: there is no --output, so nothing will be written\n");
  }

  for (const std::string& warning : context.settings.warnings()) {
    if (speaks) fmt::print(stderr, "halostep: {}\n", warning);
  }

  const double setup_seconds = context.clock.seconds();
  double output_seconds = step_to_end(context, stepper, output, config);

  Summary summary = full_summary(context, stepper);
  summary.figures.push_back({"setup_seconds", context.ranks.max(setup_seconds)});
  const Stopwatch writing;
  Snapshot result = labelled_fields(stepper, summary.attributes(), config);
  stepper.add_records(result);
  stepper.write_own_files();
  output.write_final(result);

  output_seconds += writing.seconds();
  summary.figures.push_back({"output_seconds", output_seconds});
  summary.rows.emplace_back("besides",
                            fmt::format("{:.2g} s to set up, {:.2g} s to write", setup_seconds,
                                        output_seconds < 1e-3 ? 0 : output_seconds));
  summary.rows.emplace_back("output", files_written(output, stepper));
  if (speaks) {
    const std::string& message = summary.shortfall.empty() ? summary.caution : summary.shortfall;
    if (!message.empty()) fmt::print(stderr, "halostep: {}\n", message);
    fmt::print("{}", context.settings["json"].flag() ? summary.json() : summary.text());
    std::fflush(stdout);  // the launcher kills every rank as soon as one exits with an error
  }
  return summary.shortfall.empty() ? ExitCode::done : ExitCode::not_converged;
}

}  // namespace halostep
