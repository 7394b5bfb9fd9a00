#include <functional>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/math/reciprocal.hpp>
#include <halostep/solvers/obstacle/detail/aggregation/grid_level.hpp>
#include <halostep/solvers/obstacle/detail/sweeps/link_pass.hpp>

namespace halostep::obstacle::aggregation {
namespace {

struct Rows {
  LinkArrays links;
  const float* leak;

  HALOSTEP_HOST_DEVICE LinkRow<float> operator[](std::int64_t at) const {
    return {links[at], leak[at]};
  }
  /// (T A x)_i
  [[nodiscard]] HALOSTEP_HOST_DEVICE float times(const float* x, const Offsets& at) const {
    const LinkRow<float> row = (*this)[at.centre];
    const float product = row.times(x[at.centre], at.around(x));
    return row.is_fixed() ? 0 : product;
  }
};

/// x <- x + (r - A x) / diag(A)
struct CorrectionRelaxation {
  using Value = float;

  struct Row {
    LinkRow<float> a;
    float rhs, step;

    [[nodiscard]] HALOSTEP_HOST_DEVICE float relaxed(float x, const Sides<float>& around) const {
      const float value = x + step * (rhs - a.times(x, around));
      return a.is_fixed() ? 0 : value;
    }
  };

  Rows rows;
  const float* rhs;

  template <class Offset>
  [[nodiscard]] HALOSTEP_HOST_DEVICE Row load(Offset at) const {
    return {{rows.links[at], rows.leak[at]}, rhs[at], 0};
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE static Row row(const Row& stored) {
    return {stored.a, stored.rhs, reciprocal(stored.a.diagonal())};
  }
};

/// to = from - factor T A x
struct SubtractProduct {
  Rows rows;
  const float* from;
  float factor;
  const float* x;
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    to[at.centre] = from[at.centre] - factor * rows.times(x, at);
  }
};

struct Prolongate {
  const int* group;
  const float* coarse;
  float factor;
  float* x;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    const int own = group[at.centre];
    x[at.centre] += (own >= 0 ? factor : 0) * coarse[std::max(own, 0)];
  }
};

struct MarkLooseOnGrid {
  Rows rows;
  int* group;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    const LinkRow<float> row = rows[at.centre];
    const Sides<float> leaks = at.around(rows.leak);
    float leak = row.leak;
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side)
      leak += leaks[side] == fixed_leak<float> ? row.links[side] : 0;
    const float diagonal = row.is_fixed() ? 0 : row.diagonal();
    group[at.centre] = GroupCode::with_state(group[at.centre], is_loose(leak, diagonal));
  }
};

template <bool HasOlder, bool IsSymmetric>
struct ProductTerms {
  Rows rows;
  const float *r, *z, *y;

  HALOSTEP_HOST_DEVICE Totals<4, 0> operator()(Index3 /*node*/, const Offsets& at) const {
    const double own = z[at.centre];
    const double product = rows.times(z, at);
    Totals<4, 0> terms{{own * r[at.centre], own * product}};
    if constexpr (HasOlder) terms.values[2] = y[at.centre] * product;
    if constexpr (HasOlder && !IsSymmetric) terms.values[3] = own * rows.times(y, at);
    return terms;
  }
};

/// to = a x + b y, or to += a x + b y
template <bool Adds>
struct AddTwo {
  float a;
  const float* x;
  float b;
  const float* y;
  float* to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    const float sum = a * x[at.centre] + b * y[at.centre];
    to[at.centre] = Adds ? to[at.centre] + sum : sum;
  }
};

HaloSetup for_floats(HaloSetup setup) {
  setup.halo.reach = Halo::Reach::edges;
  setup.element_bytes = sizeof(float);
  return setup;
}

}  // namespace

GridLevel::GridLevel(const FineGrid& fine_grid)
    : fine_grid_(&fine_grid), layout_(fine_grid.layout()), halos_(for_floats(fine_grid.setup())) {
  fine_grid.comm().collective_try([&] {
    leak_.reserve(fine_grid.device(), layout_.size());
    group_.reserve(fine_grid.device(), layout_.size());
  });
}

float* GridLevel::residual() const {
  return reinterpret_cast<float*>(fine_grid_->next().storage().data());
}

GridTransfer GridLevel::transfer() const {
  const auto row = static_cast<int>(layout_.row);
  const auto plane = static_cast<int>(layout_.plane);
  return {{links_, leak_.data(), group_.data(), row, plane},
          {groups_.corners.data(), groups_.masks.data(), row, plane}};
}

void GridLevel::build(const LinkMatrix& matrix) {
  const ProfileRange range("obstacle: aggregation set-up");
  links_ = matrix.view().high;
  is_symmetric_ = matrix.is_symmetric();
  hierarchy_.reset();
  groups_ = {};
  groups_ = fine_grid_->comm().collective_try([&] {
    return group_grid(fine_grid_->device(), transfer().graph, layout_,
                      fine_grid_->owned_unknowns());
  });
  GhostPlan plan = plan_first_level();
  hierarchy_ =
      std::make_unique<Hierarchy>(fine_grid_->setup(), transfer(),
                                  Groups{groups_.count, groups_.reds, std::move(groups_.cells)},
                                  std::move(plan), is_symmetric_);
}

/// Also gives the nodes on the faces of the halo their codes.
GhostPlan GridLevel::plan_first_level() {
  const Device& device = fine_grid_->device();
  const HaloSetup& setup = fine_grid_->setup();
  const View<int> group = layout_.view(group_.data());
  halos_.exchange(group);
  const HaloPlan faces(setup.blocks, setup.comm.rank(),
                       {1, Halo::Reach::faces, setup.halo.periodic});
  const auto codes_of = [&](const std::vector<HaloMessage>& messages) {
    std::vector<NodeMessage> lists;
    for (const HaloMessage& message : messages) {
      std::vector<int> codes(message.box.size());
      download(device, message.box, std::span(codes),
               [&](View<int> packed) { copy(device, group, packed, message.box); });
      lists.push_back({message.peer, message.tag, std::move(codes)});
    }
    return lists;
  };
  GhostPlan codes{codes_of(faces.outgoing), codes_of(faces.incoming)};
  GhostPlan plan = GhostPlan::of_groups(codes, setup.comm.rank(), groups_.count);
  for (std::size_t i = 0; i < faces.incoming.size(); ++i)
    upload(device, codes.incoming[i].nodes, group, faces.incoming[i].box);
  return plan;
}

void GridLevel::truncate_first() {
  exchange(leak_.data());
  for_each_stencil(fine_grid_->device(), layout_, fine_grid_->owned_and_beside(),
                   MarkLooseOnGrid{{links_, leak_.data()}, group_.data()});
  transfer().sum_operator(hierarchy_->first());
}

void GridLevel::truncate() {
  const ProfileRange range("obstacle: truncate levels");
  truncate_first();
  hierarchy_->truncate();
}

template <bool FromZero>
void GridLevel::sweep(int first_colour, const float* from, float* to) {
  const CorrectionRelaxation relaxation{{links_, leak_.data()}, residual()};
  run_link_pass(fine_grid_->device(),
                LinkPass<CorrectionRelaxation, FromZero>{relaxation, layout_, Pass::red_black_sweep,
                                                         first_colour, from, to},
                fine_grid_->block().owned);
  exchange(to);
}

void GridLevel::cycle(float* z) {
  static_assert(sweeps_per_side == 2, "the sweeps go from z to the scratch vector, and back");
  const ProfileRange range("obstacle: aggregation cycle");
  const Device& device = fine_grid_->device();
  const Box box = fine_grid_->owned_unknowns();
  const SparseLevel& coarse = hierarchy_->first();
  sweep<true>(0, nullptr, scratch());
  sweep<false>(0, scratch(), z);
  if (coarse.global_size > 0) {
    for_each_stencil(device, layout_, box,
                     SubtractProduct{{links_, leak_.data()}, residual(), 1, z, scratch()});
    transfer().restrict_to(coarse, scratch(), coarse.rhs.data());
    const float factor = hierarchy_->correct(fine_grid_->block().shape.product());
    if (coarse.size > 0)
      for_each_stencil(device, layout_, box, Prolongate{group_.data(), coarse.x.data(), factor, z});
    exchange(z);
  }
  sweep<false>(1, z, scratch());
  sweep<false>(1, scratch(), z);
}

GridLevel::Products GridLevel::products(const float* z, const float* y) const {
  const auto sum = [&](auto terms) {
    terms = {{links_, leak_.data()}, residual(), z, y};
    return fine_grid_->comm()
        .sum(reduce_stencils(fine_grid_->device(), layout_, fine_grid_->owned_unknowns(), terms))
        .values;
  };
  std::array<double, 4> sums{};
  if (y == nullptr) {
    sums = sum(ProductTerms<false, true>{});
  } else {
    sums = is_symmetric_ ? sum(ProductTerms<true, true>{}) : sum(ProductTerms<true, false>{});
  }
  return {sums[0], sums[1], sums[2], is_symmetric_ ? sums[2] : sums[3]};
}

void GridLevel::combine(std::span<const double> factors, std::span<const Buffer<float>> vectors,
                        bool adds, float* to) const {
  for (std::size_t i = 0; i < factors.size(); i += 2) {
    const std::size_t j = std::min(i + 1, factors.size() - 1);
    const auto add = [&](auto terms) {
      terms = {static_cast<float>(factors[i]), vectors[i].data(),
               j > i ? static_cast<float>(factors[j]) : 0, vectors[j].data(), to};
      for_each_stencil(fine_grid_->device(), layout_, layout_.stored, terms);
    };
    if (adds || i > 0) {
      add(AddTwo<true>{});
    } else {
      add(AddTwo<false>{});
    }
  }
}

void GridLevel::subtract_product(double factor, const float* z) const {
  for_each_stencil(
      fine_grid_->device(), layout_, fine_grid_->owned_and_beside(),
      SubtractProduct{
          {links_, leak_.data()}, residual(), static_cast<float>(factor), z, residual()});
}

double GridLevel::wait_seconds() const {
  return halos_.wait_seconds() + (hierarchy_ ? hierarchy_->wait_seconds() : 0);
}

}  // namespace halostep::obstacle::aggregation
