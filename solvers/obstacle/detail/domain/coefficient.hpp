#pragma once

#include <halostep/solvers/obstacle/detail/data/data_loader.hpp>

namespace halostep::obstacle {

/// Data that the walls and faces read at a few points. A formula is evaluated at the point itself,
/// and stored data at a node near it.
struct PointData {
  std::span<const Instruction> program;  ///< empty unless it is a formula that varies in space
  ArrayOrConstant values;
  double time = 0;
};

/// One item of a problem's data. It is sampled when it is first asked for, and again only if it
/// depends on time. Calls are collective.
class Coefficient {
 public:
  Coefficient(DataLoader& loader, GridFunction function);

  [[nodiscard]] bool depends_on_time() const { return sampler_.depends_on_time(); }
  [[nodiscard]] bool is_stored() const { return sampler_.is_stored(); }

  /// The values at the stored nodes, in the layout of the fine grid.
  ArrayOrConstant on_nodes(double time);
  /// Stored data is read on all the stored nodes or, if a `face` is given, on its owned nodes.
  PointData at_points(double time, std::optional<Box> face = {});

 private:
  DataLoader* loader_;
  Sampler sampler_;
  Buffer<double> values_;
  std::optional<double> sampled_at_;
};

}  // namespace halostep::obstacle
