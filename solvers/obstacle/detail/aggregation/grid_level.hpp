#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/grouping.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/hierarchy.hpp>
#include <halostep/solvers/obstacle/detail/fine_grid.hpp>

namespace halostep::obstacle::aggregation {

/// The finest level of the linear problem T A T x = r, where T leaves out the held nodes, and the
/// cycle that approximates its solution. Its vectors are floats in the fine grid's layout. Two of
/// them lie in the fine grid's next array, which the caller must restore. Calls are collective.
class GridLevel {
 public:
  /// Sums over the whole grid, for a new vector z and an older one y.
  struct Products {
    double z_r, z_az, y_az, z_ay;
  };

  explicit GridLevel(const FineGrid& fine_grid);

  /// Groups the nodes and builds the coarse levels. Requires `leak` to hold no node but the fixed.
  void build(const LinkMatrix& matrix);
  /// Sums the coarse matrices for the nodes that `leak` now holds.
  void truncate();
  /// Only the matrix of the first coarse level.
  void truncate_first();

  /// z = one cycle for the residual, from zero. The halo of z is up to date afterwards.
  void cycle(float* z);
  /// `y` may be null.
  [[nodiscard]] Products products(const float* z, const float* y) const;
  /// Sets `to` to the sum of factors[i] vectors[i] on all stored nodes or, if `adds`, adds that to
  /// it. It may be the first vector.
  void combine(std::span<const double> factors, std::span<const Buffer<float>> vectors, bool adds,
               float* to) const;
  /// residual -= factor A z
  void subtract_product(double factor, const float* z) const;

  /// The caller sets these two, on the owned nodes and one layer around them.
  [[nodiscard]] float* leak() const { return leak_.data(); }
  [[nodiscard]] float* residual() const;
  /// It is free between cycles.
  [[nodiscard]] float* scratch() const { return residual() + layout_.size(); }

  [[nodiscard]] GridTransfer transfer() const;
  [[nodiscard]] Hierarchy& hierarchy() { return *hierarchy_; }
  [[nodiscard]] double wait_seconds() const;

 private:
  template <bool FromZero>
  void sweep(int first_colour, const float* from, float* to);
  void exchange(float* values) { halos_.exchange(layout_.view(values)); }
  GhostPlan plan_first_level();

  const FineGrid* fine_grid_;
  Layout layout_;
  HaloExchange halos_;
  LinkArrays links_{};
  bool is_symmetric_ = true;
  Buffer<float> leak_;
  Buffer<int> group_;
  GridGroups groups_;
  std::unique_ptr<Hierarchy> hierarchy_;
};

}  // namespace halostep::obstacle::aggregation
