#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/node_position.hpp>
#include <halostep/core/detail/grid/view.hpp>
#include <halostep/core/detail/parallel/reduce_list.hpp>
#include <halostep/solvers/field/detail/point_data.hpp>

namespace halostep::field {
namespace {

struct TotalsOfStrength {
  const double* strengths;

  HALOSTEP_HOST_DEVICE StrengthTotals operator()(int i) const {
    return {strengths[i], std::fabs(strengths[i]), std::fabs(strengths[i])};
  }
};

struct AddTotals {
  HALOSTEP_HOST_DEVICE StrengthTotals operator()(const StrengthTotals& a,
                                                 const StrengthTotals& b) const {
    return {a.sum + b.sum, a.of_magnitudes + b.of_magnitudes, std::max(a.largest, b.largest)};
  }
};

struct ListNode {
  Grid grid;
  View<Vector3> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { to[node] = position_of(grid, node); }
};

struct WeightedScalar {
  const double* strengths;
  const double* scalars;

  HALOSTEP_HOST_DEVICE double operator()(int i) const { return strengths[i] * scalars[i]; }
};

/// The views give the index of a target, whose values are `components` in a row.
struct WriteResult {
  View<const double> from;
  int components;
  double factor;
  const double* strengths;  ///< may be null
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t target = from.offset(node);
    for (int i = 0; i < components; ++i) {
      to.data[to.offset(node) * components + i] = factor * from.data[target * components + i] *
                                                  (strengths != nullptr ? strengths[target] : 1);
    }
  }
};

}  // namespace

double PointData::bytes(const Problem& problem, const Shares& shares) {
  const bool is_listed = !problem.at_sources && (shares.grid == nullptr || problem.period);
  const double per_target = (is_listed ? 7 : 4) * sizeof(double);
  return per_target * static_cast<double>(shares.owned.size()) +
         static_cast<double>(shares.positions.size_bytes() + shares.strengths.size_bytes());
}

PointData::PointData(const Communicator& comm, const Device& device, const Problem& problem,
                     const Shares& shares)
    : comm_(comm),
      device_(device),
      has_moments_(problem.kernel == Kernel::magnetic),
      at_sources_(problem.at_sources),
      is_periodic_(problem.period.has_value()),
      owned_(shares.owned),
      source_layout_(comm, device, static_cast<int>(shares.positions.size())),
      target_layout_(comm, device, static_cast<int>(shares.targets.size())) {
  const ProfileRange range("field: upload");
  if (shares.grid != nullptr) grid_ = *shares.grid;
  const StrengthTotals own = comm.collective_try([&] {
    positions_ = Buffer<Vector3>(device, shares.positions);
    if (has_moments_) {
      moments_ = Buffer<Vector3>(device, shares.positions.size());
      transfer(device, shares.strengths.data(), moments_.data(), shares.strengths.size_bytes());
    } else {
      strengths_ = Buffer<double>(device, shares.strengths);
    }
    targets_ = Buffer<Vector3>(device, shares.targets);
    if (grid_ && problem.period) {
      targets_ = Buffer<Vector3>(device, owned_.size());
      for_each(device, owned_, ListNode{*grid_, packed_view(targets_.data(), owned_)});
    }
    allocate_results();
    return reduce_list(device, static_cast<int>(shares.strengths.size()), StrengthTotals{},
                       AddTotals{}, TotalsOfStrength{strengths().first});
  });
  totals_ = comm.all_reduce(own, AddTotals{});
}

void PointData::allocate_results() {
  const std::size_t count = grid_ ? owned_.size() : target_layout().count();
  vectors_.reserve(device_, count);
  if (!has_moments_) scalars_.reserve(device_, count);
}

nbody::PointList PointData::listed_targets() const {
  if (at_sources_) return sources();
  return {nbody::Strided::of(targets_.data()),
          grid_ ? static_cast<int>(targets_.span().size()) : target_layout_.count()};
}

nbody::Targets PointData::targets() const {
  if (at_sources_) return nbody::AtSources{};
  if (grid_ && !is_periodic_) return nbody::GridBlock{*grid_, owned_};
  return listed_targets();
}

nbody::SamplePlaces PointData::find(const nbody::Sample& sample) const {
  if (!grid_) return nbody::find_members(device_, sample, target_layout().ids());
  nbody::SamplePlaces places(sample.size);
  for (int i = 0; i < sample.size; ++i) {
    const Index3 node = node_of(grid_->shape, sample.member(i));
    places[i] = owned_.contains(node) ? packed_view<double>(nullptr, owned_).offset(node) : -1;
  }
  return places;
}

void PointData::follow_curve(const nbody::ScaledKernel& kernel) {
  if (!source_layout_.is_at_home()) return;
  if (has_moments_) {
    source_layout_.follow_curve(kernel, sources().positions, 0, positions_, moments_);
  } else {
    source_layout_.follow_curve(kernel, sources().positions, 0, positions_, strengths_);
  }
  if (!at_sources_ && !grid_)
    target_layout_.follow_curve(kernel, listed_targets().positions, 0, targets_);
  comm_.collective_try([&] { allocate_results(); });
}

void PointData::return_home() {
  positions_ = {};
  moments_ = {};
  targets_ = {};
  if (at_sources_) return source_layout_.return_home(vectors_, scalars_, strengths_);
  strengths_ = {};
  if (has_moments_) return target_layout_.return_home(vectors_);
  target_layout_.return_home(vectors_, scalars_);
}

double PointData::weighted_scalar() const {
  return comm_.sum(reduce_list(device_, source_layout_.count(), 0.0, Sum{},
                               WeightedScalar{strengths_.data(), scalars_.data()}));
}

void PointData::write(const Box& box, int components, double factor, bool times_strength,
                      double* to) const {
  const double* values = components == 1 ? sums().scalars : sums().vectors;
  for_each(device_, box,
           WriteResult{packed_view(values, owned_), components, factor,
                       times_strength ? strengths_.data() : nullptr, packed_view(to, box)});
}

}  // namespace halostep::field
