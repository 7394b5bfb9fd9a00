#pragma once
// The price and its derivatives at a node, from the values around it.

#include <valarray>

#include <halostep/solvers/option/detail/stepping/schedule.hpp>
#include <halostep/solvers/option/detail/stepping/value_grid.hpp>

namespace halostep::option {

/// The price and all its derivatives in one list, so that errors are estimated alike for them all.
using Quantities = std::valarray<double>;

/// Where each lies in that list. There is room for three assets.
namespace quantity {
inline constexpr std::size_t price = 0;
inline constexpr std::size_t delta = 1;
inline constexpr std::size_t gamma = 4;  ///< row by row
inline constexpr std::size_t theta = 13;
inline constexpr std::size_t rho = 14;
inline constexpr std::size_t vega = 15;
inline constexpr std::size_t count = 18;
}  // namespace quantity

/// A change of the market, and the derivative that a valuation with it gives.
struct Bump {
  Shift shift;
  double size;
  std::size_t quantity;
};

/// For rho and each vega. The market changes but the lattice does not, so that the value is a
/// smooth function of the change, and a tiny one-sided difference will do. Its sign alternates with
/// the level, so that the differences between the levels show its error too.
std::vector<Bump> bumps_for(const BlackScholesTransform& model, int level);

/// What the valuations of one level leave around the spot.
class LevelValues {
 public:
  /// Differences reach up to this many cells from their node.
  static constexpr int stencil_radius = 4;

  /// The set-up and the level's stages must outlive this.
  LevelValues(const Setup& setup, std::span<const Stage> stages)
      : setup_(&setup), stages_(stages) {}

  void set_unshifted(Neighbourhood values) { unshifted_ = std::move(values); }
  void add_bumped(const Bump& bump, Neighbourhood values) {
    bumped_.emplace_back(bump, std::move(values));
  }

  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }
  /// The one that reaches today.
  [[nodiscard]] const Lattice& lattice() const { return stages_.back().lattice; }
  /// At the node that lies `offset` from the spot. Delta and gamma are those for today's spots.
  [[nodiscard]] Quantities at(Index3 offset) const;
  /// What follows for them from an error of the value that varies over this length in the factors.
  [[nodiscard]] Quantities errors_from(double error, double length) const;
  /// Their rounding errors at the spot.
  [[nodiscard]] Quantities rounding_errors() const;
  /// Whether the value is smooth within this many cells of the spot.
  [[nodiscard]] bool is_smooth_within(int cells) const;
  /// Whether the differences at the spot can keep to one side of all that is not smooth.
  [[nodiscard]] bool has_clean_stencil() const {
    return stencil_at(lattice().middle()).has_value();
  }

 private:
  [[nodiscard]] bool is_exercised(Index3 node) const;
  /// There the value has no derivatives, and central differences give the mean of both sides.
  [[nodiscard]] bool is_exercised_on_kink(Index3 node) const;
  /// An American option's value is not smooth at its exercise boundary, or at its payoff's peaks.
  [[nodiscard]] bool is_smooth(const Box& box, Index3 node) const;
  /// The most central box of five nodes per axis that holds this node, and where the value is
  /// smooth.
  [[nodiscard]] std::optional<Box> stencil_at(Index3 node) const;
  /// Some strides from the node that lies `offset` from the spot. A stride is a share of a cell.
  [[nodiscard]] PayoffBatch<1> payoff_at(Index3 offset, double stride, Index3 strides) const;
  /// Sets delta, gamma and theta from the gradient and the Hessian in the factors. For `Bound`, it
  /// turns bounds on their errors into bounds on those of the Greeks.
  template <bool Bound>
  void convert(const Vector3& gradient, const Matrix3& hessian, Quantities& result) const;

  const Setup* setup_;
  std::span<const Stage> stages_;
  Neighbourhood unshifted_;
  std::vector<std::pair<Bump, Neighbourhood>> bumped_;
};

}  // namespace halostep::option
