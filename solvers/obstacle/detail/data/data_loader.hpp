#pragma once

#include <map>

#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/core/detail/grid/sample.hpp>
#include <halostep/solvers/obstacle/detail/data/data_checks.hpp>
#include <halostep/solvers/obstacle/detail/fine_grid.hpp>

namespace halostep::obstacle {

/// Puts a user's data into arrays of the fine grid, halo and all. Calls are collective.
class DataLoader {
 public:
  DataLoader(const Problem& problem, const FineGrid& fine_grid);

  /// Fills the stored nodes of the boxes.
  void fill(const Sampler& sampler, double time, const std::vector<Box>& boxes, View<double> to);
  /// Fills the halo of an array, round the corners too.
  void exchange(RawView array);
  /// Frees the buffers of the exchanges until they are next needed.
  void release_buffers() { exchanges_.clear(); }

  /// Checks for the nodes that have a bit of node_kind.hpp.
  [[nodiscard]] DataChecks checks(double time, std::uint8_t kind = node_kind::used) const;
  /// The same for all the nodes of the box.
  [[nodiscard]] DataChecks checks_of_box(double time) const;

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const FineGrid& fine_grid() const { return *fine_grid_; }

 private:
  const FineGrid* fine_grid_;
  Grid grid_;
  bool names_time_;
  NanCauses nan_causes_;
  std::map<int, HaloExchange> exchanges_;  ///< by the size of their elements
};

}  // namespace halostep::obstacle
