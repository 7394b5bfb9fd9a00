// The CPU kernels, compiled once for each instruction set; the best is chosen at run time.
//
// A thread marches a strip of rows upwards. The first stage of a pass writes into a ring of three
// planes that stays in the cache, and the second follows it one plane behind.

#include <new>
#include <numeric>
#include <vector>

#include <omp.h>

#include <halostep/core/detail/for_each.hpp>
#include <halostep/solvers/obstacle/detail/kernels.hpp>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "halostep/solvers/obstacle/detail/kernels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace halostep::obstacle::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr int most_lanes = 8;  // rows are padded to this many nodes
using Doubles = hn::CappedTag<double, most_lanes>;
using Vector = hn::Vec<Doubles>;
using Mask = hn::Mask<Doubles>;
constexpr Doubles doubles;

HWY_INLINE int lanes() { return static_cast<int>(hn::Lanes(doubles)); }

/// The aligned vectors that cover some nodes of a row. Only the outer two can have idle lanes.
struct Cover {
  int start;  ///< x of the first lane
  int last;   ///< nodes from there to the last vector
  int begin;  ///< the active nodes, counted from `start`
  int end;

  Cover(int origin, const Box& covered, const Box& active)
      : start(covered.lower.x - (covered.lower.x - origin) % lanes()),
        last((covered.upper.x - 1 - start) / lanes() * lanes()),
        begin(active.lower.x - start),
        end(active.upper.x - start) {}

  [[nodiscard]] HWY_INLINE Mask active(int i) const {
    const auto before = [i](int limit) HWY_ATTR {
      return hn::FirstN(doubles, std::clamp(limit - i, 0, lanes()));
    };
    return hn::AndNot(before(begin), before(end));
  }
};

/// A row of an operand. A constant is one vector that every position maps to, so that one loop
/// serves both kinds.
struct OperandRow {
  const double* first;
  int position_mask;

  HWY_INLINE Vector operator[](int i) const {
    return hn::Load(doubles, first + (i & position_mask));
  }
};

class OperandRows {
 public:
  explicit OperandRows(const Operand& operand) : array_(operand.array) {
    constant_.fill(operand.constant);
  }

  [[nodiscard]] HWY_INLINE OperandRow at(Index3 node) const {
    return array_.data != nullptr ? OperandRow{&array_[node], -1} : OperandRow{constant_.data(), 0};
  }

 private:
  alignas(64) std::array<double, most_lanes> constant_{};
  View<const double> array_;
};

/// The rows that the relaxation of one row reads.
struct Rows {
  const double *centre, *south, *north, *below, *above;
  OperandRow rhs, obstacle;
};

/// `relax` of stencil.hpp for the vector at `i`, term for term.
HWY_INLINE Vector relax_vector(const Weights& w, const Rows& rows, int i) {
  const auto add = [](Vector sum, double weight, const double* values) HWY_ATTR {
    return hn::MulAdd(hn::Set(doubles, weight), hn::LoadU(doubles, values), sum);
  };
  Vector sum = hn::Mul(hn::Set(doubles, w.rhs), rows.rhs[i]);
  sum = add(sum, w.u.centre, rows.centre + i);
  sum = add(sum, w.u.below, rows.below + i);
  sum = add(sum, w.u.south, rows.south + i);
  sum = add(sum, w.u.north, rows.north + i);
  sum = add(sum, w.u.west, rows.centre + i - 1);
  sum = add(sum, w.u.east, rows.centre + i + 1);
  sum = add(sum, w.u.above, rows.above + i);
  return hn::Max(rows.obstacle[i], sum);
}

/// One stage on one row, whose first lane has `index_sum`. Idle lanes are copied from `idle`.
template <bool RedBlack>
HWY_INLINE void relax_row(const Weights& w, const Rows& rows, const Cover& cover, int stage,
                          int index_sum, const double* idle, double* out) {
  const auto value = [&](int i) HWY_ATTR {
    const Vector relaxed = relax_vector(w, rows, i);
    if constexpr (!RedBlack) return relaxed;
    const Vector kept = hn::Load(doubles, rows.centre + i);
    const bool first_lane =
        relaxes(Pass::red_black_sweep, stage, index_sum + (lanes() == 1 ? i : 0));
    return first_lane ? hn::OddEven(kept, relaxed) : hn::OddEven(relaxed, kept);
  };
  const auto edge = [&](int i) HWY_ATTR {
    hn::Store(hn::IfThenElse(cover.active(i), value(i), hn::Load(doubles, idle + i)), doubles,
              out + i);
  };
  edge(0);
  for (int i = lanes(); i < cover.last; i += lanes()) hn::Store(value(i), doubles, out + i);
  if (cover.last > 0) edge(cover.last);
}

HWY_INLINE Rows rows_at(const View<const double>& u, const OperandRows& rhs,
                        const OperandRows& obstacle, Index3 node) {
  const double* centre = &u[node];
  return {centre,           centre - u.row, centre + u.row,   centre - u.plane,
          centre + u.plane, rhs.at(node),   obstacle.at(node)};
}

/// The first-stage values of three planes of a strip.
class Ring {
 public:
  Ring(const Cover& cover, const Box& strip)
      : start_(cover.start),
        first_y_(strip.lower.y),
        row_(cover.last + 2 * most_lanes),
        plane_(row_ * strip.shape().y),
        values_(hwy::AllocateAligned<double>(3 * plane_ + most_lanes)) {
    if (!values_) throw std::bad_alloc();
    // Idle lanes read the node before and after a row, and a stray denormal would slow them.
    values_[most_lanes - 1] = 0;
    for (std::int64_t row = most_lanes; row < 3 * plane_; row += row_) {
      values_[row + cover.last + lanes()] = values_[row + row_ - 1] = 0;
    }
  }

  [[nodiscard]] HWY_INLINE double* at(Index3 node) const {
    return &values_[most_lanes + (node.x - start_) + (node.y - first_y_) * row_ +
                    node.z % 3 * plane_];
  }

 private:
  int start_;
  int first_y_;
  std::int64_t row_;
  std::int64_t plane_;
  hwy::AlignedFreeUniquePtr<double[]> values_;  // NOLINT(modernize-avoid-c-arrays)
};

template <bool RedBlack>
void relax_strip(const System& system, Pass pass, View<const double> from, View<double> to,
                 const Box& strip) {
  const Weights weights = system.weights;
  const OperandRows rhs(system.rhs);
  const OperandRows obstacle(system.obstacle);
  const Box needed = strip.grown(1);
  const Box staged = pass == Pass::one_jacobi_sweep ? Box{} : needed & system.unknowns;
  const Cover first(from.origin.x, needed, staged);
  const Cover second(from.origin.x, strip, strip);
  const Ring ring(first, needed);
  const auto is_staged = [&](int y, int z) { return staged.contains({staged.lower.x, y, z}); };
  const auto staged_row = [&](int y, int z) HWY_ATTR -> const double* {
    return is_staged(y, z) ? ring.at({second.start, y, z}) : &from[{second.start, y, z}];
  };

  for (int z = needed.lower.z; z < needed.upper.z; ++z) {
    for (int y = needed.lower.y; y < needed.upper.y; ++y) {
      if (is_staged(y, z)) {
        const Index3 node{first.start, y, z};
        const Rows rows = rows_at(from, rhs, obstacle, node);
        relax_row<RedBlack>(weights, rows, first, 0, node.x + y + z, rows.centre, ring.at(node));
      }
      if (strip.contains({strip.lower.x, y, z - 1})) {
        const Index3 node{second.start, y, z - 1};
        const Rows rows{staged_row(y, z - 1), staged_row(y - 1, z - 1), staged_row(y + 1, z - 1),
                        staged_row(y, z - 2), staged_row(y, z),         rhs.at(node),
                        obstacle.at(node)};
        relax_row<RedBlack>(weights, rows, second, 1, node.x + y + z - 1, &to[node], &to[node]);
      }
    }
  }
}

void pass_over_strip(const System& system, Pass pass, View<const double> from, View<double> to,
                     const Box& strip) {
  if (pass == Pass::red_black_sweep) return relax_strip<true>(system, pass, from, to, strip);
  relax_strip<false>(system, pass, from, to, strip);
}

SquaredNorms measure_strip(const System& system, View<const double> u, const Box& strip,
                           double scale) {
  const OperandRows rhs(system.rhs);
  const OperandRows obstacle(system.obstacle);
  const Cover cover(u.origin.x, strip, strip);
  Vector residuals = hn::Zero(doubles);
  Vector values = hn::Zero(doubles);
  for (int z = strip.lower.z; z < strip.upper.z; ++z) {
    for (int y = strip.lower.y; y < strip.upper.y; ++y) {
      const Rows rows = rows_at(u, rhs, obstacle, {cover.start, y, z});
      for (int i = 0; i <= cover.last; i += lanes()) {
        Vector value = hn::Load(doubles, rows.centre + i);
        Vector residual = hn::Sub(value, relax_vector(system.weights, rows, i));
        if (i == 0 || i == cover.last) {
          value = hn::IfThenElseZero(cover.active(i), value);
          residual = hn::IfThenElseZero(cover.active(i), residual);
        }
        value = hn::Mul(value, hn::Set(doubles, scale));
        residual = hn::Mul(residual, hn::Set(doubles, scale));
        values = hn::MulAdd(value, value, values);
        residuals = hn::MulAdd(residual, residual, residuals);
      }
    }
  }
  return {hn::GetLane(hn::SumOfLanes(doubles, residuals)),
          hn::GetLane(hn::SumOfLanes(doubles, values))};
}

}  // namespace halostep::obstacle::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halostep::obstacle {
namespace {

HWY_EXPORT(pass_over_strip);
HWY_EXPORT(measure_strip);

/// Cuts a box into strips across y, narrow enough for the ten planes that a pass works on to stay
/// in a core's cache, and then across z, so that every thread has the same number.
class Strips {
 public:
  Strips(const Box& box, int threads) : box_(box) {
    constexpr int nodes_per_plane = 6144;
    constexpr int fewest_rows = 8;
    constexpr int fewest_planes = 16;
    const Index3 shape = box.shape();
    threads_ =
        static_cast<int>(std::clamp<std::int64_t>(box.size() * 2 / min_parallel_nodes, 1, threads));
    across_y_ = divide_up(shape.y, std::max(nodes_per_plane / shape.x, fewest_rows));
    const auto layers = [&] { return threads_ / std::gcd(threads_, across_y_); };
    while (layers() > std::max(shape.z / fewest_planes, 1) && across_y_ < shape.y) ++across_y_;
    across_z_ = std::min(layers(), shape.z);
  }

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int count() const { return across_y_ * across_z_; }
  Box operator[](int index) const {
    return slice(slice(box_, 1, index % across_y_, across_y_), 2, index / across_y_, across_z_);
  }

 private:
  Box box_;
  int threads_;
  int across_y_;
  int across_z_;
};

}  // namespace

void relax_on_cpu(int threads, const System& system, Pass pass, View<const double> from,
                  View<double> to, const Box& box) {
  const Strips strips(box, threads);
#pragma omp parallel for num_threads(strips.threads()) schedule(static)
  for (int i = 0; i < strips.count(); ++i)
    HWY_DYNAMIC_DISPATCH(pass_over_strip)(system, pass, from, to, strips[i]);
}

SquaredNorms measure_on_cpu(int threads, const System& system, View<const double> u, const Box& box,
                            double scale) {
  const Strips strips(box, threads);
  std::vector<SquaredNorms> sums(strips.count());
#pragma omp parallel for num_threads(strips.threads()) schedule(static)
  for (int i = 0; i < strips.count(); ++i)
    sums[i] = HWY_DYNAMIC_DISPATCH(measure_strip)(system, u, strips[i], scale);
  return std::accumulate(sums.begin(), sums.end(), SquaredNorms{});
}

}  // namespace halostep::obstacle
#endif
