#pragma once

#include <filesystem>

#include <halostep/apps/run/command.hpp>
#include <halostep/apps/run/output_options.hpp>
#include <halostep/apps/run/series.hpp>
#include <halostep/io/results/result_file.hpp>

namespace halostep {

/// The files that a run writes: its result, a series of steps, and their XDMF sidecar. The
/// constructor and the calls that write or check files are collective. `write_frame` and
/// `write_final` do nothing if no output was asked for.
class Output {
 public:
  /// The format of --output, which its extension chooses. `csv` holds values at points, and `table`
  /// is a CSV file with the command's own columns.
  enum class Format : std::uint8_t { hdf5, opendx, csv, tour, pattern, table, matrix };

  /// Checks, before any long work, that all ranks can write the files and that none is an input,
  /// and removes what killed runs have left. `steps` is 0 for a run that has none. `text` is the
  /// format that suits its result beside HDF5, if any.
  Output(const Context& context, const OutputOptions& options, std::int64_t steps,
         Format text = Format::hdf5);

  [[nodiscard]] bool wanted() const { return !path_.empty(); }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// This class writes HDF5, OpenDX and CSV. The command itself writes the other formats.
  [[nodiscard]] Format format() const { return format_; }
  /// The format besides HDF5 in which this class can write the result, or else HDF5.
  [[nodiscard]] Format text_format() const {
    return text_format_ == Format::opendx || text_format_ == Format::csv ? text_format_
                                                                         : Format::hdf5;
  }
  [[nodiscard]] bool wants_step(std::int64_t step) const {
    return interval_ > 0 && step % interval_ == 0;
  }
  /// The steps between the files of the series; 0 without one.
  [[nodiscard]] std::int64_t interval() const { return interval_; }
  [[nodiscard]] std::int64_t steps_written() const {
    return static_cast<std::int64_t>(series_.size());
  }
  /// The XDMF file that describes the result and the series to ParaView and VisIt.
  [[nodiscard]] std::filesystem::path sidecar() const;
  /// Whether the sidecar can refer to the files by their names. If not, none is written.
  [[nodiscard]] bool allows_sidecar() const { return xdmf_can_name(path_.filename().string()); }
  /// The files that the command writes itself: the output, if it is in a text format, and the one
  /// that an option may name in the same format, which is checked. Collective.
  std::vector<std::filesystem::path> own_files(const Settings& settings,
                                               const Option<std::filesystem::path>& option,
                                               Format text);
  /// Those, the result and its sidecar.
  [[nodiscard]] std::vector<std::filesystem::path> named_files() const;
  /// Whether a file is one of the named files or a step.
  [[nodiscard]] bool writes(const std::filesystem::path& file) const;

  /// Throws a machine error if the disk is too full for the result, and warns if the sidecar cannot
  /// be written.
  void check_result(Settings& settings, const Snapshot& result) const;
  /// Writes one file of the series.
  void write_step(std::int64_t step, const Snapshot& result);
  /// Adds the lists that are frames of a series to the result file.
  void write_frame(const Snapshot& result);
  /// Writes the result and its sidecar.
  void write_final(const Snapshot& result);
  /// Brings the sidecar up to date, for a run that stops early.
  void list_series(const Snapshot& result);
  /// For a checkpoint; see Series::serialize.
  void serialize(const StateArchive& archive) { series_.serialize(archive); }

 private:
  void read_options(const OutputOptions& options, std::int64_t steps, Format text);
  void check_files(const Settings& settings, const AnyOption& option, std::int64_t steps) const;
  void warn_of_earlier_steps(Settings& settings, std::int64_t steps) const;
  /// The sidecar's frames at the end: the steps and the result, or the series inside the result.
  [[nodiscard]] std::vector<XdmfFrame> final_frames(const Snapshot& result);
  ResultWriter& writer();
  /// Gives a finished file, if any, its name, and then its sidecar. Neither replaces an earlier
  /// file until both have been written. Only the root rank calls `frames`.
  void commit_with_sidecar(ResultWriter* file, const Snapshot& result,
                           const std::function<std::vector<XdmfFrame>()>& frames);

  Communicator comm_;
  std::filesystem::path path_;
  std::filesystem::path extra_file_;  ///< named by another option, such as --tour
  Format format_ = Format::hdf5;
  Format text_format_;
  Encoding encoding_;
  std::int64_t interval_ = 0;
  std::optional<ResultWriter> writer_;
  Series series_;
  std::size_t steps_listed_ = 0;  ///< how many of the series the sidecar has
};

}  // namespace halostep
