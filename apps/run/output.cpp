#include <halostep/apps/run/output.hpp>

#include <fmt/format.h>

#include <halostep/apps/run/file_checks.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/io/file/atomic_file.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/results/text_results.hpp>
#include <halostep/io/results/trial_write.hpp>

namespace halostep {
namespace {

constexpr std::int64_t max_series_files = 1'000'000;

std::vector<std::string_view> extensions_of(Output::Format text) {
  using enum Output::Format;
  switch (text) {
    case opendx:
      return {".dx"};
    case csv:
    case table:
      return {".csv"};
    case tour:
      return {".tour", ".csv", ".gpx", ".geojson"};
    case pattern:
      return {".rle3"};
    case matrix:
      return {".mtx"};
    default:
      return {};
  }
}

}  // namespace

Output::Output(const Context& context, const OutputOptions& options, std::int64_t steps,
               Format text)
    : comm_(context.comm), text_format_(text), series_(comm_, {}) {
  comm_.collective_try([&] { read_options(options, steps, text); });
  series_ = Series(comm_, path_);
  if (wanted()) comm_.on_root([&] { check_files(context.settings, options.file, steps); });
  // The root alone writes the other formats.
  if (wanted() && format_ == Format::hdf5) try_parallel_write(comm_, path_, encoding_);
  if (format_ == Format::matrix) try_parallel_write(comm_, path_, {});
  if (interval_ > 0 && comm_.is_root() && !context.settings.resumes())
    warn_of_earlier_steps(context.settings, steps);
}

void Output::read_options(const OutputOptions& options, std::int64_t steps, Format text) {
  encoding_ = {options.precision.value() == Precision::float32, options.compress.value()};
  if (options.file.given()) {
    path_ = options.file.value();
    const std::vector<std::string_view> others = extensions_of(text);
    if (std::ranges::count(others, lower_case(path_.extension().string())) > 0) {
      format_ = text;
    } else if (!has_extension(path_, {".h5", ".hdf5", ".hdf", ".vtkhdf"})) {
      options.file.fail(
          fmt::format("this run cannot be written as \"{}\"; the name must end in .h5, .hdf5, .hdf "
                      "or .vtkhdf{}{}",
                      excerpt(options.file.setting().text()), others.empty() ? "" : ", or in ",
                      fmt::join(others, " or ")));
    }
  }
  const Option<std::int64_t>& every = options.every;
  if (!every.given()) return;
  interval_ = every.value();
  if (interval_ <= 0) every.fail_as("a positive number of steps");
  if (!wanted() || format_ != Format::hdf5)
    every.fail("the series needs a name; add --output FILE.h5");
  if (steps == 0) every.fail("this run has no steps; add --steps");
  if (steps / interval_ > max_series_files) every.fail("a series is limited to a million files");
}

void Output::check_files(const Settings& settings, const AnyOption& option,
                         std::int64_t steps) const {
  const std::vector<std::filesystem::path> inputs = settings.input_files();
  remove_leftovers(named_files(), inputs);
  for (const std::filesystem::path& file : named_files())
    require_safe_to_write(file, inputs, option);
  if (format_ == Format::hdf5 && is_same_file(path_, sidecar()))
    option.fail(
        fmt::format("the result and its sidecar {} are links to one file; remove one of them",
                    sidecar().string()));
  for (std::int64_t step = 0; interval_ > 0 && step <= steps; step += interval_) {
    if (std::error_code unknown;
        step == 0 || exists(symlink_status(series_.path_of(step), unknown)))
      require_safe_to_write(series_.path_of(step), inputs, option);
  }
}

void Output::warn_of_earlier_steps(Settings& settings, std::int64_t steps) const {
  std::error_code unlisted;
  for (const auto& entry :
       std::filesystem::directory_iterator(path_.parent_path() / ".", unlisted)) {
    const std::string name = entry.path().filename().string();
    const std::optional<std::int64_t> step = series_.step_named(name);
    if (!step || (*step <= steps && wants_step(*step))) continue;
    return settings.warn(
        fmt::format("{} is from an earlier run, and this one will not replace it; {} lists only "
                    "this run's files",
                    name, sidecar().string()));
  }
}

std::vector<std::filesystem::path> Output::own_files(const Settings& settings,
                                                     const Option<std::filesystem::path>& option,
                                                     Format text) {
  std::vector<std::filesystem::path> paths;
  if (format_ == text) paths.push_back(path_);
  if (!option.given()) return paths;
  extra_file_ = paths.emplace_back(option.value());
  comm_.on_root([&] {
    const std::vector<std::string_view> extensions = extensions_of(text);
    if (std::ranges::count(extensions, lower_case(extra_file_.extension().string())) == 0)
      option.fail_as(fmt::format("a name that ends in {}", fmt::join(extensions, " or ")));
    const std::vector<std::filesystem::path> inputs = settings.input_files();
    remove_leftovers({&extra_file_, 1}, inputs);
    require_safe_to_write(extra_file_, inputs, option);
  });
  return paths;
}

std::filesystem::path Output::sidecar() const {
  return std::filesystem::path(path_).replace_extension(".xmf");
}

std::vector<std::filesystem::path> Output::named_files() const {
  std::vector<std::filesystem::path> files;
  if (wanted()) files.push_back(path_);
  if (wanted() && format_ == Format::hdf5) files.push_back(sidecar());
  if (!extra_file_.empty()) files.push_back(extra_file_);
  return files;
}

bool Output::writes(const std::filesystem::path& file) const {
  const auto is_file = [&](const auto& named) { return is_same_file(file, named); };
  const auto is_step = [&](const std::filesystem::path& path) {
    const std::optional<std::int64_t> step = series_.step_named(path.filename().string());
    return step && wants_step(*step) && is_file(series_.path_of(*step));
  };
  return std::ranges::any_of(named_files(), is_file) || is_step(file) ||
         is_step(resolve_links(file));
}

void Output::check_result(Settings& settings, const Snapshot& result) const {
  if (!wanted() || format_ == Format::pattern || format_ == Format::table) return;
  DistributedData data = result.data();
  if (format_ == Format::opendx) data.fields = {result.fields.front()};
  comm_.on_root([&] { require_disk_space(path_, {&data, 1}, encoding_); });
  if (format_ != Format::hdf5 || !result.is_viewable() || allows_sidecar()) return;
  settings.warn(fmt::format(
      "{} will not be written, because XDMF cannot refer to a name with a colon, a control "
      "character or bytes that are not UTF-8; for ParaView or VisIt, choose another --output",
      sidecar().string()));
}

void Output::write_step(std::int64_t step, const Snapshot& result) {
  ResultWriter file(comm_, series_.path_of(step), encoding_);
  file.finish(result);
  series_.add(step, result.time.value_or(static_cast<double>(step)), {encoding_.single_precision});
  // The sidecar follows a running series. Rewriting it after every step would take quadratic time,
  // so it is rewritten whenever the series has grown by over 1%.
  if (series_.size() > steps_listed_ + steps_listed_ / 100)
    commit_with_sidecar(&file, result, [&] { return series_.frames(result); });
  else
    file.commit();
}

void Output::list_series(const Snapshot& result) {
  if (steps_listed_ != series_.size())
    commit_with_sidecar(nullptr, result, [&] { return series_.frames(result); });
}

ResultWriter& Output::writer() {
  return writer_ ? *writer_ : writer_.emplace(comm_, path_, encoding_);
}

void Output::write_frame(const Snapshot& result) {
  if (wanted()) writer().add_frame(result);
}

void Output::write_final(const Snapshot& result) {
  if (format_ == Format::opendx)
    return write_opendx(comm_, path_, std::get<GridGeometry>(result.geometry),
                        result.fields.front());
  if (format_ == Format::csv)
    return write_csv(comm_, path_, std::get<PointGeometry>(result.geometry), result.fields);
  if (!wanted() || format_ != Format::hdf5) return;
  writer().finish(result);
  commit_with_sidecar(&writer(), result, [&] { return final_frames(result); });
}

std::vector<XdmfFrame> Output::final_frames(const Snapshot& result) {
  std::vector<XdmfFrame> list = series_.frames(result);
  const std::string name = path_.filename().string();
  const FrameStorage storage{encoding_.single_precision};
  if (result.frame_times) {
    for (const double time : std::get<std::vector<double>>(result.frame_times->values))
      list.push_back({name, time, storage, list.size()});
  } else if (list.empty() || list.back().time < result.time) {
    list.push_back({name, list.empty() ? std::nullopt : result.time, storage});
  }
  return list;
}

void Output::commit_with_sidecar(ResultWriter* file, const Snapshot& result,
                                 const std::function<std::vector<XdmfFrame>()>& frames) {
  std::optional<TextWriter> text;
  comm_.on_root([&] {
    if (!result.is_viewable() || !allows_sidecar()) return;
    const std::vector<XdmfFrame> list = frames();
    if (list.empty()) return;
    text.emplace(sidecar()).append(xdmf_text(result, list));
    text->close();
  });
  if (file != nullptr) file->commit();
  comm_.on_root([&] {
    if (text)
      text->commit();
    else if (std::error_code ignored; file != nullptr && is_sidecar_of(sidecar(), path_))
      remove(sidecar(), ignored);  // it describes an earlier result
  });
  steps_listed_ = series_.size();
}

}  // namespace halostep
