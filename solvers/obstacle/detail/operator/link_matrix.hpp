#pragma once
// A seven-point matrix whose coefficients vary, in the form
//
//   (A u)_i = leak_i u_i + sum over the neighbours j of w_ij (u_i - u_j),    w_ij >= 0.
//
// Products are summed from these differences. The usual diag_i u_i - sum of w_ij u_j leaves
// rounding errors that do not cancel over a region of high diffusion, and that hide what the weak
// links around it do.

#include <limits>

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/solvers/obstacle/detail/operator/layout.hpp>

namespace halostep::obstacle {

/// The leak of a node that has no equation, and keeps its value.
template <class Real>
inline constexpr Real fixed_leak = std::numeric_limits<Real>::infinity();

/// One row of such a matrix.
template <class Real>
struct LinkRow {
  Sides<Real> links;
  Real leak;

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_fixed() const { return leak == fixed_leak<Real>; }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Real link_sum() const {
    return (links[0] + links[1]) + (links[2] + links[3]) + (links[4] + links[5]);
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Real diagonal() const { return leak + link_sum(); }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Real times(Real centre, const Sides<Real>& around) const {
#ifdef __CUDA_ARCH__
    Real sum = leak * centre;
    for (int side = 0; side < 6; ++side) sum = std::fma(links[side], centre - around[side], sum);
    return sum;
#else
    const auto along = [&](int side) {
      return links[side] * (centre - around[side]) + links[side + 1] * (centre - around[side + 1]);
    };
    return leak * centre + (along(0) + along(2) + along(4));
#endif
  }
};

/// The links of each node, in single precision. In a symmetric matrix, the array of the links
/// after the nodes is that of the links before them, moved on by one node.
struct LinkArrays {
  Sides<float*> sides;

  template <class Offset>
  HALOSTEP_HOST_DEVICE Sides<float> operator[](Offset at) const {
    return {sides[0][at], sides[1][at], sides[2][at], sides[3][at], sides[4][at], sides[5][at]};
  }
};

/// A link is stored as `unit (high + low)`, which has 48 significant bits. Multigrid's cycles read
/// only `high`, and so get a single-precision matrix that takes no memory of its own.
struct LinkView {
  /// The largest link that diffusion gives is stored as about this. That leaves room for the sums
  /// of the coarse levels above it, and for `max_contrast` below it.
  static constexpr double largest_stored = 0x1p20;
  /// The weakest row that keeps all its bits, relative to the strongest.
  static constexpr double max_contrast = 1e24;

  LinkArrays high, low;
  double* leak;
  double unit;  ///< a power of two

  /// A row as it is stored.
  struct Stored {
    Sides<float> high, low;
    double leak;
  };
  template <class Offset>
  [[nodiscard]] HALOSTEP_HOST_DEVICE Stored load(Offset at) const {
    return {high[at], low[at], leak[at]};
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE LinkRow<double> row(const Stored& stored) const {
    const auto link = [&](int side) {
      return unit * (static_cast<double>(stored.high[side]) + stored.low[side]);
    };
    return {{link(0), link(1), link(2), link(3), link(4), link(5)}, stored.leak};
  }
  HALOSTEP_HOST_DEVICE LinkRow<double> operator[](std::int64_t at) const { return row(load(at)); }

  /// What a residual is divided by: the diagonal, unless the node is alone and has none.
  [[nodiscard]] HALOSTEP_HOST_DEVICE double divisor(const LinkRow<double>& row) const {
    const double diagonal = row.diagonal();
    return diagonal > 0 ? diagonal : unit * largest_stored;
  }

  HALOSTEP_HOST_DEVICE void set_link(std::int64_t at, int side, double link) const {
    const auto rounded = static_cast<float>(link / unit);
    high.sides[side][at] = rounded;
    low.sides[side][at] = static_cast<float>(link / unit - rounded);
  }
};

/// The memory of a link matrix on one block, with its halo.
class LinkMatrix {
 public:
  /// All its coefficients are zero at first.
  LinkMatrix(const Device& device, const Layout& layout, bool is_symmetric);
  static int bytes_per_node(Index3 shape, bool is_symmetric);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const LinkView& view() const { return view_; }
  [[nodiscard]] bool is_symmetric() const { return is_symmetric_; }
  /// The distinct arrays of links, each with its side.
  [[nodiscard]] const std::vector<std::pair<int, Buffer<float>>>& arrays() const { return arrays_; }

  /// Chooses the unit. It comes before the links are set.
  void scale_for(double largest_link);
  /// Tells those who have derived something from the matrix that it has changed.
  void note_change() { ++version_; }
  [[nodiscard]] std::int64_t version() const { return version_; }

 private:
  Layout layout_;
  bool is_symmetric_;
  std::vector<std::pair<int, Buffer<float>>> arrays_;
  Buffer<float> zeros_;  ///< the links along an axis that has a single node
  Buffer<double> leak_;
  LinkView view_{};
  std::int64_t version_ = 0;
};

/// The most nodes that a rank may store of such a matrix, whose offsets are kept in 32 bits.
inline constexpr std::int64_t max_stored_nodes = 2'000'000'000;

class ClosedRegions;

/// The equations A u = g of a step.
struct LinkSystem {
  const LinkMatrix* matrix = nullptr;
  const double* rhs = nullptr;
  const std::uint8_t* kinds = nullptr;  ///< those of node_kind.hpp, if the coefficients vary
  ClosedRegions* closed_regions = nullptr;
  bool may_be_unstable = false;  ///< because some leak is negative
};

}  // namespace halostep::obstacle
