#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/replicate/input.hpp>
#include <halostep/apps/commands/replicate/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>

namespace halostep {
namespace replicate {
namespace {

constexpr const char* description = R"(
MODEL is one of these, whose means are known. The library runs your own, written in C++.
  pi     4 times the share of random points in a square that lie in its circle
  walk   the squared distance after a random walk with 32 kinds of move
  queue  the mean wait before service in an M/M/1 queue

Example:
  mpirun -n 2 halostep replicate queue --arrival-rate 0.9 --replications 1e4 -o waits.h5
)";

/// In points, moves or customers, summed over the replications.
JobSize size_of(const ReplicateSettings& settings) {
  constexpr double break_even = 1e8;
  return {static_cast<double>(settings.replications.value()) *
              static_cast<double>(settings.length.value()),
          break_even};
}

Job start(Context& context, ReplicateSettings& settings) {
  Request request = read_request(context, settings);
  settle_device(context, size_of(settings));
  const auto output = std::make_shared<Output>(context, settings.output, 0);
  const auto checkpoints = std::make_shared<Checkpoints>(context, settings.checkpoint, *output);
  const auto stepper =
      std::make_shared<ReplicateStepper>(context, std::move(request), checkpoints->take_state());
  return {stepper, output, checkpoints};
}

}  // namespace
}  // namespace replicate

Command replicate_command() {
  return Command::of("replicate",
                     "Run many replications of a stochastic model, and give a confidence interval",
                     replicate::description, replicate::start);
}

}  // namespace halostep
