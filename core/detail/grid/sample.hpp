#pragma once

#include <optional>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/grid/view.hpp>
#include <halostep/core/detail/math/formula_program.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>

namespace halostep {

/// Whether a function has the same value at every node.
bool is_uniform(const GridFunction& function);
bool depends_on_time(const GridFunction& function);

/// Writes the values of a grid function into arrays on a device.
class Sampler {
 public:
  Sampler() = default;
  Sampler(Device device, const Grid& grid, GridFunction function);

  /// The value at `time`, if it is the same at every node.
  [[nodiscard]] std::optional<double> uniform_value(double time) const;
  [[nodiscard]] bool depends_on_time() const { return halostep::depends_on_time(function_); }
  /// Stored data can be sampled only on the nodes that this rank owns.
  [[nodiscard]] bool is_stored() const;

  /// The instructions of a formula, in the device's memory.
  [[nodiscard]] std::span<const Instruction> program() const { return program_.span(); }

  void sample(double time, const Box& box, View<double> to) const;

 private:
  Device device_ = Device::cpu(1);
  Grid grid_;
  GridFunction function_;
  Buffer<Instruction> program_;
};

}  // namespace halostep
