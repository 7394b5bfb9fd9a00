#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/solvers/field/detail/evaluation.hpp>
#include <halostep/solvers/field/detail/fmm/interpolation.hpp>
#include <halostep/solvers/field/detail/kernels/patch_sums.hpp>

namespace halostep::field {
namespace {

/// Copies the outputs of a box of targets from their separate arrays into one, target by target. If
/// there is a `permutation`, it gives the index of each target's value.
struct Interleave {
  View<const double> values;
  const std::int64_t* permutation;
  std::int64_t output_stride;
  int outputs;
  double factor;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t slot = to.offset(node);
    const double* first =
        values.data + (permutation != nullptr ? permutation[slot] : values.offset(node));
    for (int i = 0; i < outputs; ++i)
      to.data[slot * outputs + i] = factor * first[i * output_stride];
  }
};

std::int64_t value_index(const Targets& targets, Index3 node) {
  HALOSTEP_ASSERT(targets.owned().contains(node));
  const std::int64_t offset = packed_view<double>(nullptr, targets.owned()).offset(node);
  return targets.permutation().empty() ? offset : targets.permutation()[offset];
}

void interleave(const Device& device, Interleave job, std::span<const std::int64_t> permutation,
                const Box& box) {
  const Buffer<std::int64_t> uploaded(device, permutation);
  job.permutation = uploaded.data();
  for_each(device, box, job);
  device.synchronize();
}

}  // namespace

double Evaluation::bytes(KernelForm form, const Plan& plan) {
  const std::int64_t doubles = plan.values * output_count(form) + plan.records * record_size(form) +
                               std::ssize(plan.coordinates);
  return static_cast<double>(doubles * sizeof(double) + plan.patches.size() * sizeof(Patch) +
                             plan.ranges.span().size_bytes());
}

Evaluation::Evaluation(Device device, const ScaledKernel& kernel, Precision precision,
                       const Sources& sources, Plan plan)
    : device_(std::move(device)),
      kernel_(kernel),
      precision_(precision),
      plan_(std::move(plan)),
      patches_(device_, plan_.patches),
      ranges_(device_.is_gpu() ? Buffer<Range>(device_, plan_.ranges.span())
                               : std::move(plan_.ranges)),
      coordinates_(device_, plan_.coordinates),
      sources_(device_, plan_.records * record_size(kernel.form)),
      values_(device_, plan_.values * output_count(kernel.form)),
      all_pairs_(plan_.pairs()) {
  const ProfileRange range("field: upward pass");
  transfer(device_, sources.records.data(), sources_.data(), sources.records.span().size_bytes());
  for (std::size_t level = 1; level < plan_.proxy_levels.size(); ++level) {
    make_proxies(device_, kernel.form, arrays(), plan_.proxy_levels[level - 1],
                 plan_.proxy_levels[level]);
  }
}

PlanArrays Evaluation::arrays() const {
  return {patches_.data(), ranges_.data(), coordinates_.data(),
          sources_.data(), values_.data(), plan_.values};
}

void Evaluation::advance_to(double fraction) {
  const ProfileRange range("field: pair sums");
  const int first = patches_done_;
  while (patches_done_ < plan_.target_patches() &&
         (fraction >= 1 || pairs_done_ < fraction * all_pairs_)) {
    pairs_done_ += plan_.patches[patches_done_++].pairs();
  }
  const PatchSums sums{kernel_, precision_, arrays(),
                       std::span(plan_.patches).subspan(first, patches_done_ - first), first};
  if (!device_.is_gpu()) sum_on_cpu(device_.threads(), sums);
  if constexpr (gpu::built) {
    if (device_.is_gpu()) sum_on_gpu(device_, sums);
  }
  if (fraction >= 1) finish();
}

void Evaluation::finish() {
  HALOSTEP_ASSERT(patches_done_ == plan_.target_patches());
  const ProfileRange range("field: downward pass");
  for (std::size_t level = 2; level < plan_.target_levels.size(); ++level) {
    interpolate_down(device_, kernel_.form, arrays(), plan_.target_levels[level - 1],
                     plan_.target_levels[level]);
  }
  device_.synchronize();
}

void Evaluation::write(const Targets& targets, Range outputs, double factor, const Box& box,
                       std::span<double> to) const {
  HALOSTEP_ASSERT(outputs.first + outputs.count <= output_count(kernel_.form));
  HALOSTEP_ASSERT(std::ssize(to) == box.size() * outputs.count);
  const ProfileRange range("field: read values");
  std::vector<std::int64_t> permutation;
  for (int x = box.lower.x; !targets.permutation().empty() && x < box.upper.x; ++x)
    permutation.push_back(value_index(targets, {x, 0, 0}));
  const View<double> values =
      packed_view(values_.data() + outputs.first * plan_.values, targets.owned());
  interleave(device_,
             {values, nullptr, plan_.values, outputs.count, factor, packed_view(to.data(), box)},
             permutation, box);
}

std::vector<double> Evaluation::values_at(const Targets& targets,
                                          std::span<const Index3> nodes) const {
  std::vector<std::int64_t> permutation(nodes.size());
  std::ranges::transform(nodes, permutation.begin(),
                         [&](Index3 node) { return value_index(targets, node); });
  const int outputs = output_count(kernel_.form);
  std::vector<double> picked(nodes.size() * outputs);
  const View<double> values = packed_view(values_.data(), targets.owned());
  const Box list{{}, {static_cast<int>(nodes.size()), 1, 1}};
  download(device_, list, std::span(picked), [&](View<double> packed) {
    interleave(device_, {values, nullptr, plan_.values, outputs, 1, packed}, permutation, list);
  });
  return picked;
}

}  // namespace halostep::field
