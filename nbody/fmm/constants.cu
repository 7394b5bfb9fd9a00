#include <halostep/core/detail/math/vectors.hpp>
#include <halostep/core/detail/parallel/for_each_warp.hpp>
#include <halostep/nbody/fmm/far_field.hpp>

namespace halostep::nbody {
namespace {

struct AddConstant {
  [[maybe_unused]] static constexpr int resident_warps = 48;

  FarField job;

  HALOSTEP_HOST_DEVICE void operator()(int i, std::int64_t* /*scratch*/) const {
    const int index = job.cells.first + i;
    const List list = job.far.lists[index];
    ListReader reader(job.far.chunks, list);
    double sum = 0;
    warp::each(list.count, [&](int k) {
      const Entry entry = reader(k);
      const Vector3 offset = job.targets[index].centre - job.far.sources[entry.cell].centre -
                             job.far.images[entry.image];
      sum += job.multipoles.load(entry.cell, 0) /
             std::sqrt(dot(offset, offset) + job.kernel.squared_softening);
    });
    sum = warp::sum(sum);
    warp::once([&] { job.locals.add(index, 0, sum); });
  }
};

}  // namespace

void add_constants(const Device& device, const FarField& job) {
  for_each_warp(device, job.cells.count, {}, AddConstant{job});
}

}  // namespace halostep::nbody
