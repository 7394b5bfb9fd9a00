#include <halostep/solvers/replicate/detail/runner.hpp>

#include <halostep/core/detail/bandwidth.hpp>
#include <halostep/core/detail/boxes.hpp>
#include <halostep/core/detail/gpu.hpp>

namespace halostep::replicate::detail {
namespace {

constexpr int threads_a_multiprocessor = 2048;
constexpr std::uint64_t blocks_in_a_trial = 128;

}  // namespace

Runner::Runner(const Device& device, Model model, std::uint64_t seed)
    : device_(model.on_gpu_ ? device : Device::cpu(device.threads())),
      model_(std::move(model)),
      seed_(seed) {}

int Runner::wave() const {
  return device_.is_gpu() ? gpu::multiprocessors() * threads_a_multiprocessor : device_.threads();
}

Mapping Runner::choose(Mapping asked, int count) {
  if (!device_.is_gpu()) return mapping_;
  if (asked != Mapping::automatic) return mapping_ = asked;
  // Once threads fill the chip, even 32 branches in turn cost no more than 32 warps would.
  if (count == 0 || count >= wave()) return mapping_;
  return mapping_ = trial_seconds(Mapping::warp, count) < trial_seconds(Mapping::thread, count)
                        ? Mapping::warp
                        : Mapping::thread;
}

double Runner::trial_seconds(Mapping mapping, int count) {
  Batch batch = batch_on_gpu(0, count);
  batch.most_blocks = blocks_in_a_trial;
  return seconds_per_call(device_, [&] { model_.on_gpu_(batch, mapping, device_.stream()); }, 2);
}

Batch Runner::batch_on_gpu(std::int64_t first, int count) {
  if (std::ssize(values_.span()) < count) values_ = Buffer<double>(device_, count);
  return {seed_, first, count, values_.data()};
}

void Runner::run(std::int64_t first, std::span<double> values) {
  const auto count = static_cast<int>(values.size());
  if (count == 0) return;
  if (device_.is_gpu()) {
    model_.on_gpu_(batch_on_gpu(first, count), mapping_, device_.stream());
    return transfer(device_, values_.data(), values.data(), values.size_bytes());
  }
  const int parts = std::min(count, 64 * device_.threads());
#pragma omp parallel for schedule(dynamic) num_threads(device_.threads())
  for (int index = 0; index < parts; ++index) {
    const Box part = slice({{}, {count, 1, 1}}, 0, index, parts);
    model_.on_cpu_({seed_, first, count, values.data()}, part.lower.x, part.upper.x);
  }
}

}  // namespace halostep::replicate::detail
