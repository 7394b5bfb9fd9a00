#include <halostep/apps/run/device_choice.hpp>

#include <halostep/apps/run/placement_advice.hpp>

namespace halostep {
namespace {

void place_ranks(Context& context, DeviceChoice choice) {
  const Communicator& comm = context.comm;
  const std::optional<int> index = context.caller.gpu_index;
  if (choice == DeviceChoice::cuda && index) {
    const int threads = choose_device(comm.handle(), DeviceChoice::cpu).threads();
    context.device = comm.collective_try([&] { return Device::cuda(*index, threads); });
  } else {
    context.device = choose_device(comm.handle(), choice);
  }
  context.placement.is_settled = true;
  context.placement.advice = placement_advice(context.comm, context.device, choice);
  for (const std::string& text : context.placement.advice) context.settings.warn(text);
}

}  // namespace

void open_device(Context& context) {
  const Communicator& comm = context.comm;
  const Settings& settings = context.settings;
  const DeviceChoice choice =
      comm.collective_try([&] { return settings.general().device.value(); });
  if (comm.min(choice == DeviceChoice::automatic && !settings.resumes()))
    context.device = choose_device(comm.handle(), DeviceChoice::cpu);
  else
    place_ranks(context, choice);
}

void settle_device(Context& context, JobSize size) {
  if (context.comm.min(size.work < size.break_even))
    settle_on_cpu(context, "the job is too small to repay starting CUDA");
  else
    settle_on_any_gpu(context);
}

void settle_on_any_gpu(Context& context) {
  if (!context.placement.is_settled) place_ranks(context, DeviceChoice::automatic);
}

void settle_on_cpu(Context& context, std::string reason) {
  if (context.placement.is_settled) return;
  context.placement.reason = std::move(reason);
  place_ranks(context, DeviceChoice::cpu);
}

}  // namespace halostep
