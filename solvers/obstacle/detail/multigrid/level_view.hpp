#pragma once
// What an operation sees of one level: its operator, its transfer tables and its arrays.
//
// A cycle starts from a top level, which holds an obstacle problem. That is the finest level,
// except during full multigrid. The levels below the top hold the linear problem of a correction,
// which is zero wherever the top level is in contact. The notation of this folder is:
//
//   A u = g     the equation of the top level, where u is off the obstacles phi and psi
//   T           the diagonal matrix with 1 at the free nodes, and 0 at the active (contact) nodes
//   D           the diagonal that stands in for the contact between a level's nodes
//   (A + D) e   the left-hand side of a correction's equation, at the free nodes
//   P, R        prolongation from the next coarser level, and restriction to it
//   h, H        subscripts for a level and for the next coarser one

#include <bit>
#include <cmath>
#include <cstdint>

#include <halostep/core/detail/math/multiply_add.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/axis.hpp>
#include <halostep/solvers/obstacle/detail/range.hpp>

namespace halostep::obstacle::multigrid {

/// One row of the seven-point operator A of a level:
///
///     (A v)_i = reaction v_i + sum over the neighbours j of a_ij (v_i - v_j),   a_ij >= 0
struct LevelRow {
  double reaction;  ///< with the 1/dt of a time step
  Couplings couplings;

  /// `start` plus the sum of a_ij v_j over the six neighbours j.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double plus_neighbours(double start,
                                                            const Star<double>& v) const {
    const auto& [x, y, z] = couplings;
    double sum = multiply_add(x.before, v.west, start);
    sum = multiply_add(x.after, v.east, sum);
    sum = multiply_add(y.before, v.south, sum);
    sum = multiply_add(y.after, v.north, sum);
    sum = multiply_add(z.before, v.below, sum);
    return multiply_add(z.after, v.above, sum);
  }

  [[nodiscard]] HALOSTEP_HOST_DEVICE double diagonal() const {
    const auto& [x, y, z] = couplings;
    return reaction + (x.before + x.after) + (y.before + y.after) + (z.before + z.after);
  }

  /// (A v)_i. It is summed from differences, which lose no digits where v is large and smooth.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double times(const Star<double>& v) const {
    const double centre = v.centre;
    return plus_neighbours(reaction * centre,
                           {0, centre - v.west, centre - v.east, centre - v.south, centre - v.north,
                            centre - v.below, centre - v.above});
  }

  /// ((A + D) v)_i, below the top level. It means nothing at an active node.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double correction_times(const Star<double>& v,
                                                             double inverse_diagonal) const {
#ifdef __CUDA_ARCH__
    // A GPU's division takes a much slower path if either operand is zero.
    return -plus_neighbours(-v.centre * (1 / (inverse_diagonal > 0 ? inverse_diagonal : 1)), v);
#else
    return -plus_neighbours(-v.centre / inverse_diagonal, v);
#endif
  }
};

/// The operator A of a level. A coupling depends only on the index along its own axis, so six short
/// tables describe the whole matrix.
struct LevelOperator {
  double reaction;
  /// For each axis, the coupling a_ij of each node to the node before it and to the node after it.
  std::array<const double*, 3> before, after;

  [[nodiscard]] HALOSTEP_HOST_DEVICE Coupling coupling(int axis, int index) const {
    return {before[axis][index], after[axis][index]};
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE LevelRow row(Index3 node) const {
    return {reaction, {coupling(0, node.x), coupling(1, node.y), coupling(2, node.z)}};
  }
};

/// Data at the nodes of a level. A constant is also stored as one row that every y and z maps to,
/// so that a vectorised loop need not tell it from an array.
struct LevelData {
  View<const double> values;
  double constant = 0;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_array() const { return values.plane != 0; }
  HALOSTEP_HOST_DEVICE double operator[](Index3 node) const {
#ifdef __CUDA_ARCH__
    if (!is_array()) return constant;
#endif
    return values[node];
  }
  [[nodiscard]] ArrayOrConstant array_or_constant() const {
    return {is_array() ? values : View<const double>{}, constant};
  }
};

/// The data that a formula reads at its own node. It need not use all three.
using LevelOperands = std::array<LevelData, 3>;

HALOSTEP_HOST_DEVICE inline NodeData values_at(const LevelOperands& operands, int count,
                                               Index3 node) {
  return {count > 0 ? operands[0][node] : 0, count > 1 ? operands[1][node] : 0,
          count > 2 ? operands[2][node] : 0};
}

/// The value of `LevelView::free_weight` at an active node. It counts as 0 in a sum, and its sign
/// tells it from a free node whose weight is 0.
inline constexpr float active = -0.0F;
/// The value at a free node, until that is given its weight.
inline constexpr float free_mark = 1;

/// Whether a value of `LevelView::free_weight` is that of a free node. std::signbit would keep g++
/// from vectorising.
HALOSTEP_HOST_DEVICE inline bool marks_free(float weight) {
  return std::bit_cast<std::int32_t>(weight) >= 0;
}
HALOSTEP_HOST_DEVICE inline bool marks_free(double weight) {
  return std::bit_cast<std::int64_t>(weight) >= 0;
}

/// The value of a formula with T in front, which makes it 0 at an active node.
struct Truncated {
  double value;
  bool is_free;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double result() const { return is_free ? value : 0; }
  /// What marks this node in `LevelView::free_weight`.
  [[nodiscard]] HALOSTEP_HOST_DEVICE float mark() const { return is_free ? free_mark : active; }
};

/// How an error estimate changes the active set. With zeros, it is the iterate's own.
struct TrialContact {
  Range released;  ///< contact becomes free where its pressure, g - A u, lies in this range
  Range captured;  ///< a node becomes active if phi - u or psi - u lies inside this range
};

/// The arrays of the next coarser level that a restriction writes.
enum class CoarseArray : std::uint8_t { rhs, galerkin_row_sums };

/// One rank's part of a level, in the memory of its device. It is passed to kernels by value.
struct LevelView {
  Index3 shape;
  LevelOperator a;
  double relaxation;  ///< omega of this level's sweeps
  /// A smaller diag(A + D) would turn the rounding errors of a residual into a huge correction.
  double min_diagonal;
  TrialContact trial;
  /// For each axis, P by this level's index and R by the coarser level's.
  std::array<const ProlongationWeights*, 3> prolongation;
  std::array<const RestrictionWeights*, 3> restriction;
  const RestrictionColumn* restriction_by_plane;  ///< R_z by this level's index, on a GPU

  LevelData rhs;                  ///< g on the top level, and the restricted residual below it
  LevelData lower, upper;         ///< phi and psi, which only the top level reads
  View<double> inverse_diagonal;  ///< below the top: 1 / diag(A + D), or 0 at an active node
  /// `active` at an active node. At a free node it is the prolongation of the coarser level's mask
  /// of free nodes, from 0 to 1.
  View<float> free_weight;
  /// The values halfway through a transfer: fine along x, and coarse along y and z.
  View<double> semi_coarse;

  // Two work arrays hold several quantities in turn, to save memory. Operations and the hierarchy
  // reach them through the functions below, which name the quantity. Writing one quantity ends the
  // life of the others in its array.
  View<double> values;
  View<double> scratch;

  // The next coarser level's arrays, or the staging array if that level is agglomerated.
  View<double> coarse_values;
  View<double> coarse_rhs;
  View<double> coarse_galerkin_row_sums;

  using Array = const View<double>&;

  /// u, on the top level.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array solution() const { return values; }
  /// Below the top, while the coarse operators are built: 1 at a free node, and otherwise 0.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array free_mask() const { return values; }
  /// Below the top, after that: e.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array correction() const { return values; }

  /// The solution or the correction between the two colours of a sweep.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array half_swept() const { return scratch; }
  /// R T (A + D) T P m of the finer level, where m is this level's free mask.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array galerkin_row_sums() const { return scratch; }
  /// The values of a source (transfer.hpp), if they are stored before R is applied to them.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array restriction_input() const { return scratch; }

  [[nodiscard]] HALOSTEP_HOST_DEVICE Array coarse(CoarseArray array) const {
    return array == CoarseArray::rhs ? coarse_rhs : coarse_galerkin_row_sums;
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array coarse_free_mask() const { return coarse_values; }
  /// What P is applied to: the coarser level's solution, free mask or correction.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Array prolongation_input() const { return coarse_values; }

  /// Requires `free_weight` to be marked, as it is on every level once truncation has reached it.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_free(Index3 node) const {
    return marks_free(free_weight[node]);
  }

  /// g, phi and psi.
  [[nodiscard]] HALOSTEP_HOST_DEVICE LevelOperands problem_operands() const {
    return {rhs, lower, upper};
  }
  /// The right-hand side of a correction, and 1 / diag(A + D).
  [[nodiscard]] HALOSTEP_HOST_DEVICE LevelOperands correction_operands() const {
    return {rhs, LevelData{inverse_diagonal}};
  }

  /// The node of this level that a node of the coarser one lies on.
  [[nodiscard]] HALOSTEP_HOST_DEVICE Index3 fine_node(Index3 coarse) const {
    return {restriction[0][coarse.x].nodes[1], restriction[1][coarse.y].nodes[1],
            restriction[2][coarse.z].nodes[1]};
  }
};

/// Unlike `?:`, this evaluates both values before it chooses, so a loop that calls it has no branch
/// and can be vectorised.
HALOSTEP_HOST_DEVICE inline double blend(bool condition, double if_true, double if_false) {
  return condition ? if_true : if_false;
}

/// from + weight (to - from). std::lerp has branches, and rounds differently.
HALOSTEP_HOST_DEVICE inline double interpolate(double from, double to, double weight) {
  return multiply_add(weight, to - from, from);
}

}  // namespace halostep::obstacle::multigrid
