#pragma once

#include <map>

#include <halostep/apps/options/memory_input.hpp>
#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/solvers/particles/problem.hpp>

namespace halostep::particles {

/// A copy of a table's particles on the device that holds its columns, in the solver's layout.
class DeviceInput {
 public:
  /// There must be the columns x, y, z and mass. Any other that is missing counts as zero.
  explicit DeviceInput(const std::map<std::string, DeviceColumn>& columns);

  [[nodiscard]] DeviceParticles particles() const;
  [[nodiscard]] BoxReader<double> masses() const {
    return reader_on(device_, {masses_.data(), list_});
  }
  [[nodiscard]] BoxReader<double> charges() const {
    return reader_on(device_, {charges_.data(), list_});
  }
  /// It brings the charges to the host, unless the table has none.
  [[nodiscard]] bool is_charged() const;
  /// A problem with these particles on the host, and nothing else.
  [[nodiscard]] Problem on_host() const;

 private:
  Device device_;
  Box list_;
  bool has_charges_;
  Buffer<Vector3> positions_;
  Buffer<Vector3> velocities_;
  Buffer<double> masses_;
  Buffer<double> charges_;
};

}  // namespace halostep::particles
