#include <halostep/apps/output.hpp>

#include <fmt/core.h>

#include <halostep/core/detail/text.hpp>
#include <halostep/io/pending_file.hpp>
#include <halostep/io/result_file.hpp>
#include <halostep/io/text_file.hpp>

namespace halostep {
namespace {

constexpr std::int64_t most_files_in_a_series = 1'000'000;
constexpr auto extensions = std::to_array<std::string_view>({".h5", ".hdf5", ".hdf", ".vtkhdf"});
constexpr auto precisions =
    std::to_array<std::pair<std::string_view, bool>>({{"single", true}, {"double", false}});

void require_not_an_input(const std::filesystem::path& path, const Settings& settings) {
  for (const std::filesystem::path& input : settings.inputs()) {
    if (std::error_code missing; equivalent(path, input, missing)) {
      settings["output"].fail(fmt::format(
          "writing {} would overwrite an input of this run; choose another name", path.string()));
    }
  }
}

}  // namespace

OptionGroup Output::options() {
  return {"Output",
          {{"output", "FILE.h5", "",
            "the result file, with FILE.xmf beside it; without it nothing is written"},
           {"output-every", "K", "", "also write every Kth step, 0 included, as FILE_00000500.h5"},
           {"output-precision", "single|double", "double", "of the fields in the files"},
           {"compress", "", "", "compress the fields, without loss"}}};
}

Output::Output(Context& context, std::int64_t steps) : ranks_(context.ranks) {
  ranks_.agree([&] { read_settings(context.settings, steps); });
  if (wanted()) ranks_.on_root([&] { check_files(context.settings, steps); });
  if (every_ > 0 && ranks_.is_root()) warn_of_leftovers(context.settings, steps);
}

void Output::read_settings(const Settings& settings, std::int64_t steps) {
  encoding_ = {settings["output-precision"].choice<bool>(precisions), settings["compress"].flag()};
  if (settings.given("output")) {
    const Setting& output = settings["output"];
    path_ = output.path(output.text());
    if (std::ranges::count(extensions, lower_case(path_.extension().string())) == 0) {
      output.fail_as("the name of an HDF5 file, which ends in .h5, .hdf5, .hdf or .vtkhdf");
    }
  }
  if (!settings.given("output-every")) return;
  const Setting& every = settings["output-every"];
  every_ = every.integer();
  if (every_ <= 0) every.fail_as("a positive number of steps");
  if (!wanted()) every.fail("the series needs a name; add --output FILE.h5");
  if (steps == 0) every.fail("this run has no steps; add --steps");
  if (steps / every_ > most_files_in_a_series) every.fail("a series is limited to a million files");
}

void Output::check_files(const Settings& settings, std::int64_t steps) const {
  const auto check = [&](const std::filesystem::path& path) {
    require_not_an_input(path, settings);
    require_writable(path);
  };
  check(path_);
  check(sidecar());
  for (std::int64_t step = 0; every_ > 0 && step <= steps; step += every_) {
    if (std::error_code unknown; step == 0 || exists(step_path(step), unknown))
      check(step_path(step));
  }
}

void Output::warn_of_leftovers(Settings& settings, std::int64_t steps) const {
  std::error_code unlisted;
  for (const auto& entry :
       std::filesystem::directory_iterator(path_.parent_path() / ".", unlisted)) {
    const std::string name = entry.path().filename().string();
    const std::int64_t step = std::strtoll(name.c_str() + name.rfind('_') + 1, nullptr, 10);
    if (step_path(step).filename() != name || (step <= steps && wants_step(step))) continue;
    return settings.warn(
        fmt::format("{} is from an earlier run, and this one will not replace it; {} lists only "
                    "this run's files",
                    name, sidecar().string()));
  }
}

std::filesystem::path Output::sidecar() const {
  return std::filesystem::path(path_).replace_extension(".xmf");
}

std::filesystem::path Output::step_path(std::int64_t step) const {
  return path_.parent_path() /
         fmt::format("{}_{:08}{}", path_.stem().string(), step, path_.extension().string());
}

void Output::require_room_for(const GridResult& result) const {
  if (wanted()) ranks_.on_root([&] { require_disk_space(path_, result, encoding_); });
}

void Output::write_step(std::int64_t step, const GridResult& result) {
  write_result(ranks_, step_path(step), result, encoding_);
  series_.push_back(
      {step_path(step).filename().string(), result.time.value_or(static_cast<double>(step))});
  // The sidecar follows a running series, but rewriting it each time would take quadratic time.
  if (series_.size() <= listed_ + listed_ / 100) return;
  write_sidecar(result, series_);
  listed_ = series_.size();
}

void Output::write_final(const GridResult& result) {
  if (!wanted()) return;
  write_result(ranks_, path_, result, encoding_);
  std::vector<XdmfFrame> frames = series_;
  if (frames.empty() || frames.back().time < result.time) {
    frames.push_back({path_.filename().string(), frames.empty() ? std::nullopt : result.time});
  }
  write_sidecar(result, frames);
}

void Output::write_sidecar(const GridResult& layout, std::span<const XdmfFrame> frames) const {
  ranks_.on_root([&] { write_text(sidecar(), xdmf_text(layout, encoding_, frames)); });
}

}  // namespace halostep
