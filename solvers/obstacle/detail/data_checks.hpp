#pragma once
// Checks of the values that a user's data gave on this rank. Each throws an input error that names
// the first bad node.

#include <optional>
#include <string_view>

#include <halostep/core/detail/view.hpp>
#include <halostep/core/device.hpp>
#include <halostep/core/grid.hpp>

namespace halostep::obstacle {

class DataChecks {
 public:
  /// `time` is named in messages if it is given.
  DataChecks(Device device, const Grid& grid, std::optional<double> time)
      : device_(std::move(device)), grid_(grid), time_(time) {}

  void finite(std::string_view name, const Operand& values, const Box& box) const;
  /// Minus infinity is allowed: it means no obstacle.
  void obstacle(const Operand& values, const Box& box) const;
  void boundary_above_obstacle(View<const double> u, const Operand& obstacle,
                               const Box& face) const;

 private:
  void in_range(std::string_view name, const Operand& values, const Box& box, double lowest) const;
  [[nodiscard]] double value_at(const Operand& values, Index3 node) const;
  [[nodiscard]] std::string place(Index3 node) const;

  Device device_;
  Grid grid_;
  std::optional<double> time_;
};

}  // namespace halostep::obstacle
