#pragma once

#include <chrono>

namespace halostep::test {

/// While it lives, this rank's MPI calls behave as on a slower machine. It works through MPI's
/// profiling interface, so the code under test is the code that users run.
class Delays {
 public:
  struct Settings {
    /// One way. An acknowledged send takes it twice, and a collective once.
    std::chrono::microseconds latency{};
    /// How many times longer this rank takes over its work between MPI calls.
    double slowdown = 1;
  };

  explicit Delays(const Settings& settings);
  Delays(const Delays&) = delete;
  Delays& operator=(const Delays&) = delete;
  ~Delays();

  /// The messages that this rank has started to send.
  [[nodiscard]] static int sends();
  /// The calls in which this rank could have been held up by another.
  [[nodiscard]] static int blocking_calls();
};

}  // namespace halostep::test
