#pragma once

#include <cmath>

namespace halostep::replicate {

/// Welford's running mean and variance.
class Moments {
 public:
  void add(double value) {
    const double surprise = value - mean_;
    mean_ += surprise / ++count_;
    squares_ += surprise * (value - mean_);
  }

  [[nodiscard]] double mean() const { return mean_; }
  // These need two values.
  [[nodiscard]] double standard_deviation() const { return std::sqrt(squares_ / (count_ - 1)); }
  /// Half the width of Student's interval.
  [[nodiscard]] double margin(double confidence) const;

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace halostep::replicate
