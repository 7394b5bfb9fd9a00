#include <functional>

#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/solvers/obstacle/detail/domain/domain.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_loops.hpp>

namespace halostep::obstacle {
namespace {

struct CountOtherThanBits {
  const double* level;

  HALOSTEP_HOST_DEVICE Totals<1, 0> operator()(Index3 /*node*/, const Offsets& at) const {
    return {{level[at.centre] * (1 - level[at.centre]) == 0 ? 0 : 1.0}};
  }
};

struct MaskToLevelSet {
  View<double> level;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { level[node] = 0.5 - level[node]; }
};

struct MeasureCell {
  CutCells geometry;
  Box unknowns;
  View<float> open;

  /// Whether a node on a face with given values lies beside a part of that face that is inside.
  [[nodiscard]] HALOSTEP_HOST_DEVICE bool is_by_open_face(Index3 node) const {
    for (int i = 0; i < 27; ++i) {
      const Index3 other = node + Index3{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
      if (geometry.layout.stored.contains(other) && !unknowns.contains(other) &&
          geometry.level[geometry.layout.offset(other)] < 0)
        return true;
    }
    return false;
  }

  /// A flux wall that only comes near such a face must keep its values out, so their cells close.
  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const bool is_shut_out =
        geometry.cells.has_flux_wall && !unknowns.contains(node) && !is_by_open_face(node);
    open[node] = is_shut_out ? 0 : static_cast<float>(geometry.open_volume(node));
  }
};

struct ClassifyByLevelSet {
  CutCells geometry;
  std::uint8_t* kinds;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t at = geometry.layout.offset(node);
    const bool is_inside = geometry.level == nullptr || geometry.level[at] < 0;
    const bool is_open = geometry.cells.has_flux_wall && geometry.cells.open[at] > 0;
    kinds[at] = is_open ? node_kind::used : 0;
    if (is_inside) kinds[at] = node_kind::used | node_kind::inside;
  }
};

struct RemoveInsulators {
  Layout layout;
  std::array<ArrayOrConstant, 3> diffusion;
  std::uint8_t* kinds;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t at = layout.offset(node);
    const bool conducts = value_at(diffusion[0], at) > 0 || value_at(diffusion[1], at) > 0 ||
                          value_at(diffusion[2], at) > 0;
    if (!conducts) kinds[at] = 0;
  }
};

struct CountInside {
  const std::uint8_t* kinds;

  HALOSTEP_HOST_DEVICE Totals<1, 0> operator()(Index3 /*node*/, const Offsets& at) const {
    return {{(kinds[at.centre] & node_kind::inside) != 0 ? 1.0 : 0}};
  }
};

struct MeanOfNeighbours {
  Layout layout;
  const std::uint8_t* kinds;
  const double* from;
  double* to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const Offsets at = layout.offsets(node);
    to[at.centre] = from[at.centre];
    if (!std::isnan(from[at.centre]) || kinds[at.centre] != node_kind::used) return;
    double sum = 0;
    int count = 0;
    for (const std::int64_t other : at.sides) {
      if ((kinds[other] & node_kind::used) == 0 || !std::isfinite(from[other])) continue;
      sum += from[other];
      ++count;
    }
    if (count > 0) to[at.centre] = sum / count;
  }
};

}  // namespace

Domain::Domain(const Problem& problem, DataLoader& loader, VaryingOperator& target, double time)
    : loader_(&loader),
      target_(&target),
      geometry_{loader.fine_grid().layout(), target.cells(), {}, nullptr, false} {
  for (int axis = 0; axis < 3; ++axis)
    geometry_.spacing[axis] = problem.grid.shape[axis] > 1 ? problem.grid.spacing(axis) : 0;
  if (problem.level_set) load_level_set(*problem.level_set, time);
}

void Domain::load_level_set(const GridFunction& function, double time) {
  const FineGrid& fine_grid = loader_->fine_grid();
  const Device& device = fine_grid.device();
  const Block& block = fine_grid.block();
  const Layout& layout = geometry_.layout;
  Sampler sampler;
  fine_grid.comm().collective_try([&] {
    sampler = Sampler(device, loader_->grid(), function);
    level_.reserve(device, layout.size());
  });
  const View<double> level = layout.view(level_.data());
  loader_->fill(sampler, time, {loader_->grid().nodes()}, level);
  fine_grid.comm().collective_try(
      [&] { loader_->checks_of_box(time).finite("level set", {level}, block.owned); });
  geometry_.level = level.data;
  if (sampler.is_stored()) {
    const auto others =
        reduce_stencils(device, layout, block.owned, CountOtherThanBits{level.data});
    geometry_.is_mask = fine_grid.comm().sum(others).values[0] == 0;
    if (geometry_.is_mask) for_each(device, block.stored, MaskToLevelSet{level});
  }
  for_each(device, fine_grid.owned_and_beside(),
           MeasureCell{geometry_, fine_grid.unknowns(), layout.view(target_->open_array())});
}

void Domain::apply_diffusion(const std::array<ArrayOrConstant, 3>& diffusion,
                             const std::array<std::string, 3>& names, double time) {
  const FineGrid& fine_grid = loader_->fine_grid();
  const Device& device = fine_grid.device();
  const Block& block = fine_grid.block();
  const Layout& layout = geometry_.layout;
  std::uint8_t* kinds = target_->kind_array();
  const auto count_inside = [&](const Box& box) {
    return fine_grid.comm().sum(reduce_stencils(device, layout, box, CountInside{kinds})).values[0];
  };
  const auto require_unknowns = [&](const std::string& cause) {
    if (count_inside(fine_grid.owned_unknowns()) > 0) return;
    throw CollectiveError(Error::Cause::input,
                          "the domain is empty" + loader_->checks(time).moment() + ": " + cause);
  };

  for_each(device, fine_grid.owned_and_beside(), ClassifyByLevelSet{geometry_, kinds});
  if (geometry_.level != nullptr) {
    require_unknowns(
        geometry_.is_mask
            ? "the level set is a mask, and it is 1 at no inner node of the grid"
            : "the level set is negative at no inner node of the grid; it must be "
              "negative inside, as r - 1 is in the unit ball, or be a dataset of only 0 and 1");
  }
  fine_grid.comm().collective_try([&] {
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == 0 || names[axis] != names[axis - 1])
        loader_->checks(time).not_negative(names[axis], diffusion[axis], block.owned);
    }
  });
  for_each(device, fine_grid.owned_and_beside(), RemoveInsulators{layout, diffusion, kinds});
  require_unknowns("the diffusion is zero at all its inner nodes, which marks them as outside");
  has_outside_ = count_inside(block.owned) < static_cast<double>(block.shape.product());
}

void extend_across_wall(DataLoader& loader, FineGrid& fine_grid) {
  // A cut cell is at most this many links from a node inside.
  constexpr int rounds = 3;
  const View<double> u = fine_grid.current().view();
  const View<double> next = fine_grid.next().view();
  const MeanOfNeighbours mean{fine_grid.layout(), fine_grid.linear_operator().kinds().data, u.data,
                              next.data};
  for (int round = 0; round < rounds; ++round) {
    for_each(fine_grid.device(), fine_grid.owned_unknowns(), mean);
    copy(fine_grid.device(), next, u, fine_grid.owned_unknowns());
    loader.exchange(u);
  }
}

}  // namespace halostep::obstacle
