#pragma once

#include <halostep/solvers/obstacle/detail/domain/coefficient.hpp>
#include <halostep/solvers/obstacle/detail/domain/cut_cells.hpp>
#include <halostep/solvers/obstacle/detail/operator/varying_operator.hpp>

namespace halostep::obstacle {

/// Works out from the level set and the diffusion which nodes a problem uses, and how much of each
/// cell is open. It writes both into the operator. Calls are collective.
class Domain {
 public:
  Domain(const Problem& problem, DataLoader& loader, VaryingOperator& target, double time);

  /// Takes the nodes at which the diffusion is zero out of the domain, after checking it. `names`
  /// are what messages call the three. Throws if no unknown is left.
  void apply_diffusion(const std::array<ArrayOrConstant, 3>& diffusion,
                       const std::array<std::string, 3>& names, double time);

  [[nodiscard]] const CutCells& geometry() const { return geometry_; }
  /// Whether some node of the grid lies outside.
  [[nodiscard]] bool has_outside() const { return has_outside_; }

 private:
  void load_level_set(const GridFunction& function, double time);

  DataLoader* loader_;
  VaryingOperator* target_;
  Buffer<double> level_;
  CutCells geometry_;
  bool has_outside_ = false;
};

/// Where the iterate is NaN at a node that is used but lies outside, gives it the mean of its
/// neighbours. A result has NaN there, and may be the start of another run. Collective.
void extend_across_wall(DataLoader& loader, FineGrid& fine_grid);

}  // namespace halostep::obstacle
