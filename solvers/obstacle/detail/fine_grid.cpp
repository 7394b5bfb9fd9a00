#include <halostep/solvers/obstacle/detail/fine_grid.hpp>

#include <functional>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/solvers/obstacle/detail/operator/constant_operator.hpp>

namespace halostep::obstacle {
namespace {

// Data in very large or very small units would overflow when squared, or underflow and look
// converged. Outside this range, the squares are summed again with a scale factor. That is a power
// of two, so it changes no digit.
constexpr double min_sum_of_squares = 1e-200;
constexpr double max_sum_of_squares = 1e200;
constexpr double rescaling = 0x1p600;

}  // namespace

FineGrid::FineGrid(HaloSetup setup, const Problem& problem)
    : setup_(std::move(setup)),
      unknowns_(unknowns_of(problem)),
      current_(device(), Block(setup_.blocks, comm().rank(), setup_.halo)),
      next_(device(), block()) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!setup_.halo.periodic[axis]) continue;
    unknowns_.lower[axis] -= pass_reach;
    unknowns_.upper[axis] += pass_reach;
  }
  if (has_varying_operator(problem)) {
    auto varying = std::make_unique<VaryingOperator>(problem, device(), layout(), block().owned);
    varying_ = varying.get();
    operator_ = std::move(varying);
  } else {
    operator_ = std::make_unique<ConstantOperator>(problem, device(), layout(), block().owned);
  }
}

Box FineGrid::reported() const {
  Box box = block().owned;
  for (int axis = 0; axis < 3; ++axis) {
    if (setup_.halo.periodic[axis] && box.upper[axis] == block().shape[axis]) ++box.upper[axis];
  }
  return box;
}

/// The padding of the rows must be zero, since whole arrays are passed to BLAS.
void FineGrid::restore_next() const {
  zero(device(), next_.storage().data(), next_.storage().size_bytes());
  for (const Box& box : difference(block().stored, owned_unknowns()))
    copy(device(), current_.view(), next_.view(), box);
}

const Stencil& FineGrid::stencil() const {
  HALOSTEP_ASSERT(operator_->stencil() != nullptr);
  return *operator_->stencil();
}

System FineGrid::system(double relaxation) const { return system_of(stencil(), data_, relaxation); }

void FineGrid::relax(Pass pass, double relaxation, const Box& box, const Device& queue,
                     double gpu_share) const {
  HALOSTEP_ASSERT(box.empty() || (box & owned_unknowns()) == box);
  operator_->relax(queue, data_, pass, relaxation, current_.view(), next_.view(), box, gpu_share);
}

Norms FineGrid::norms(View<const double> u) {
  const ProfileRange range("obstacle: residual norm");
  scale_ = 1;
  PartialNorms squares = sum_squares(u);
  const double size = squares.residual_squares + squares.solution_squares;
  if (size < min_sum_of_squares || size > max_sum_of_squares) {
    scale_ = size < 1 ? rescaling : 1 / rescaling;
    squares = sum_squares(u);
  }
  return from_sum(squares);
}

PartialNorms FineGrid::sum_squares(View<const double> u) {
  const PartialNorms mine = measure(u);
  std::array sums{mine.residual_squares, mine.solution_squares};
  const Stopwatch waiting;
  comm().sum_in_place(sums);
  if (comm().size() > 1) wait_seconds_ += waiting.seconds();
  return {sums[0], sums[1], mine.extremes};
}

PartialNorms FineGrid::measure(View<const double> u) {
  const PartialNorms mine = operator_->partial_norms(data_, u, owned_unknowns(), scale_);
  own_extremes_ = mine.extremes;
  return mine;
}

Extremes FineGrid::extremes() const { return comm().all_reduce(own_extremes_, std::plus<>()); }

Norms FineGrid::from_sum(const PartialNorms& sum) const {
  return {std::sqrt(sum.residual_squares) / scale_, std::sqrt(sum.solution_squares) / scale_};
}

}  // namespace halostep::obstacle
