#include <halostep/nbody/direct_sum.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/nbody/fmm/tuning.hpp>

namespace halostep::nbody {
namespace {

/// A leaf of a grid has a tile for each lane of a warp. Those of points vary in size, and are
/// smaller, so that a warp can fill its lanes with several groups.
constexpr int direct_grid_leaf_size = 128;
constexpr int direct_list_leaf_size = 96;
/// The limits on the sources of a round, for the sake of memory and of the loops' efficiency.
constexpr double max_round_sources = 1 << 20;
constexpr double min_round_sources = 1 << 10;

/// The number of parts into which to cut the sources, so that few leaves still occupy a device.
int parts_for(const Device& device, const Tree& tree, int sources) {
  constexpr int gpu_jobs = 1 << 15;
  constexpr int jobs_per_thread = 8;
  constexpr int min_sources = 512;
  const int wanted = device.is_gpu() ? gpu_jobs : jobs_per_thread * device.threads();
  return std::max(std::min(wanted / tree.size(), sources / min_sources), 1);
}

}  // namespace

DirectSum::DirectSum(Communicator comm, const Device& device, const ScaledKernel& kernel,
                     Precision precision, double accuracy)
    : comm_(std::move(comm)),
      device_(device),
      kernel_(kernel),
      precision_(precision),
      accuracy_(std::max(accuracy, full_accuracy)),
      tree_(device) {}

double DirectSum::cost(const ScaledKernel& kernel, double all_sources, double targets) {
  if (!kernel.is_periodic()) return all_sources * targets;
  return EwaldCutoffs::choose(kernel.period, full_accuracy, all_sources, targets).cost;
}

bool DirectSum::arrange(const PointList& sources, const Targets& targets) {
  at_sources_ = std::holds_alternative<AtSources>(targets);
  if (const auto* block = std::get_if<GridBlock>(&targets)) {
    comm_.collective_try([&] { tree_.build(kernel_, *block, direct_grid_leaf_size); });
  } else {
    const PointList& list = at_sources_ ? sources : std::get<PointList>(targets);
    const Curve curve = Curve::around(comm_, device_, kernel_, list);
    if (!curve.exists()) return false;
    comm_.collective_try([&] { tree_.build(kernel_, curve, list, direct_list_leaf_size, false); });
  }

  offsets_ = offsets_of(comm_, sources.count);
  const auto all_sources = static_cast<double>(offsets_.back());
  const auto most_targets = static_cast<double>(comm_.max(tree_.points()));
  const double seconds =
      comm_.max(cost(kernel_, all_sources, most_targets) / pairs_per_second(device_, precision_));
  rounds_ = static_cast<int>(std::ceil(std::max(
      {std::min(seconds, all_sources / min_round_sources), all_sources / max_round_sources, 1.0})));
  comm_.collective_try([&] {
    if (!at_sources_) positions_.load_positions(device_, kernel_, sources, nullptr);
    if (kernel_.is_periodic() && !ewald_) {
      ewald_.emplace(device_, kernel_,
                     EwaldCutoffs::choose(kernel_.period, accuracy_, all_sources, most_targets));
    }
  });
  return true;
}

void DirectSum::start(Strided strengths, double unit, const Sums& sums) {
  kernel_.strength_unit = unit;
  sums_ = sums;
  rounds_done_ = 0;
  comm_.collective_try([&] {
    const auto count = static_cast<int>(offsets_[comm_.rank() + 1] - offsets_[comm_.rank()]);
    strengths_.load_strengths(device_, kernel_, strengths, count,
                              at_sources_ ? tree_.order() : nullptr);
    clear(device_, sums, tree_.points());
  });
}

Range DirectSum::slice_of(int rank) const {
  const auto count = static_cast<int>(offsets_[rank + 1] - offsets_[rank]);
  const Box part = slice({{}, {count, 1, 1}}, 0, rounds_done_, rounds_);
  return {part.lower.x, part.shape().x};
}

SourceView DirectSum::own_sources() const {
  return {at_sources_ ? tree_.coordinates() : positions_.view(), strengths_.view()};
}

int DirectSum::gather_others() {
  const Range own = slice_of(comm_.rank());
  std::vector<int> counts(comm_.size());
  std::vector<int> places(comm_.size());
  int others = 0;
  for (int rank = 0; rank < comm_.size(); ++rank) {
    counts[rank] = slice_of(rank).count;
    if (rank != comm_.rank()) places[rank] = std::exchange(others, others + counts[rank]);
  }
  places[comm_.rank()] = others;  // this rank's own come last, and stay on the host

  std::vector<double> plane;
  comm_.collective_try([&] {
    plane.resize(others + own.count + 1);
    others_.resize(device_, record_size(kernel_.form), others);
  });
  for (int part = 0; part < record_size(kernel_.form); ++part) {
    if (own.count > 0)
      transfer(device_, &own_sources()(part, own.first), &plane[others],
               own.count * sizeof(double));
    check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, plane.data(), counts.data(),
                             places.data(), MPI_DOUBLE, comm_.handle()));
    transfer(device_, plane.data(), &others_.view()(part, 0), others * sizeof(double));
  }
  return others;
}

void DirectSum::add(const SourceView& sources, Range range, bool excludes_self) {
  if (range.count == 0 || tree_.size() == 0) return;
  PairSums job{kernel_,       precision_, tree_.targets(), {0, tree_.size()}, sources,
               excludes_self, sums_};
  job.direct = range;
  job.parts = parts_for(device_, tree_, range.count);
  const auto targets = static_cast<std::size_t>(tree_.points());
  if (job.parts > 1) {
    const std::size_t slots = job.parts * targets;
    double* partial = make_room(device_, partial_sums_, 4 * slots);
    job.part_stride = tree_.points();
    job.sums = {partial, sums_.scalars != nullptr ? partial + 3 * slots : nullptr};
    clear(device_, job.sums, static_cast<std::int64_t>(slots));
  }
  if (ewald_) {
    ewald_->add_short_range(job);
  } else {
    sum_pairs(device_, job);
  }
  if (job.parts == 1) return;
  add_up(device_, job.sums.vectors, job.parts, {sums_.vectors, 3 * targets});
  if (sums_.scalars != nullptr)
    add_up(device_, job.sums.scalars, job.parts, {sums_.scalars, targets});
}

bool DirectSum::advance() {
  const ProfileRange range("nbody: direct sums");
  const int others = comm_.size() > 1 ? gather_others() : 0;
  comm_.collective_try([&] {
    add(own_sources(), slice_of(comm_.rank()), at_sources_);
    if (others > 0) add(SourceView::in(others_.view()), {0, others}, false);
  });
  if (++rounds_done_ < rounds_) return false;
  if (ewald_) {
    const auto count = static_cast<int>(offsets_[comm_.rank() + 1] - offsets_[comm_.rank()]);
    ewald_->long_range().add(comm_, own_sources(), count, tree_.coordinates(), tree_.order(),
                             static_cast<int>(tree_.points()), sums_);
  }
  return true;
}

}  // namespace halostep::nbody
