#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/obstacle/detail/operator/constant_operator.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_links.hpp>

namespace halostep::obstacle {
namespace {

struct CopyStencil {
  Layout layout;
  Trapezoid trapezoid;
  Box unknowns;
  LinkRow<double> row;
  LinkView matrix;
  bool is_symmetric;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t at = layout.offset(node);
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side) {
      if ((is_symmetric && side % 2 == 1) || !layout.stored.contains(neighbour_of(node, side)))
        continue;
      // On a zero-flux face, the inner neighbour also stands for its mirror image.
      const double link = trapezoid.ends_at(node, opposite(side))
                              ? (row.links[side] + row.links[opposite(side)]) / 2
                              : row.links[side];
      matrix.set_link(at, side, trapezoid.across(side / 2, node) * link);
    }
    matrix.leak[at] = unknowns.contains(node) ? trapezoid[node] * row.leak : +fixed_leak<double>;
  }
};

struct WeighRhs {
  Trapezoid trapezoid;
  ArrayOrConstant from;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    to[node] = trapezoid[node] * from[node];
  }
};

}  // namespace

StencilLinks::StencilLinks(const Problem& problem, const FineGrid& fine_grid)
    : fine_grid_(&fine_grid),
      trapezoid_(Trapezoid::of(problem)),
      matrix_(fine_grid.device(), fine_grid.layout(), !has_convection(problem)),
      rhs_(fine_grid.device(), fine_grid.layout().size()) {}

int StencilLinks::bytes_per_node(const Problem& problem) {
  return LinkMatrix::bytes_per_node(problem.grid.shape, !has_convection(problem)) + 8;
}

LinkSystem StencilLinks::load_step() {
  const Layout& layout = matrix_.layout();
  if (std::exchange(inverse_dt_, fine_grid_->inverse_dt()) != fine_grid_->inverse_dt()) {
    const LinkRow<double> row = row_of(fine_grid_->stencil());
    matrix_.scale_for(row.link_sum());
    for_each(fine_grid_->device(), layout.stored,
             CopyStencil{layout, trapezoid_, fine_grid_->unknowns(), row, matrix_.view(),
                         matrix_.is_symmetric()});
    matrix_.note_change();
  }
  for_each(fine_grid_->device(), layout.stored & fine_grid_->unknowns(),
           WeighRhs{trapezoid_, fine_grid_->rhs(), layout.view(rhs_.data())});
  return {&matrix_, rhs_.data()};
}

}  // namespace halostep::obstacle
