#pragma once

#include <halostep/io/arrays/read_ahead.hpp>
#include <halostep/io/results/distributed_list.hpp>

namespace halostep {

/// A user's array of shape (nodes) or (times, nodes). Each rank opens it for itself. Failures are
/// input errors.
class NodalDataset {
 public:
  NodalDataset(const std::filesystem::path& path, const std::string& name, RowRange nodes);
  NodalDataset(const ArrayReader& values, RowRange nodes);

  /// Of a series: the coordinates of its time axis, or the dataset "time" beside it if that fits,
  /// or else 0, 1, 2 and so on.
  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  [[nodiscard]] const std::string& time_units() const { return time_units_; }
  /// This rank's nodes. A missing value is NaN.
  void read(std::int64_t frame, std::span<double> values);

 private:
  /// False if they do not fit the series.
  bool take_times(const std::optional<ArrayReader>& variable);

  RowRange nodes_;
  ReadAhead frames_;
  std::vector<double> times_;
  std::string time_units_;
  bool has_own_times_ = false;
};

}  // namespace halostep
