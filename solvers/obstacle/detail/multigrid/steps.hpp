#pragma once

#include <halostep/core/detail/buffer.hpp>
#include <halostep/solvers/obstacle/detail/multigrid/operations.hpp>

namespace halostep::obstacle::multigrid {

/// An operation on a box of one grid.
struct Step {
  Operation operation;
  std::uint8_t tier;
  Box box;
};

/// Steps that one launch carries out in turn. It fits in a kernel's arguments.
struct Batch {
  std::array<Step, 128> steps;
  int count = 0;
};

/// Carries out steps in their order. On small grids a step costs less than its launch, so those
/// wait and go together.
class StepQueue {
 public:
  /// The views of all grids but the finest must not change.
  StepQueue(const Device& device, std::span<const TierView> tiers);

  void run(const TierView& tier, const Step& step);
  /// Call it before anything else touches the arrays.
  void flush();

 private:
  Device device_;
  Buffer<TierView> tiers_;
  Batch batch_{};
};

/// Copies the values that lie under a box of coarse nodes.
void inject(const Device& device, const TierView& fine, View<const double> from, View<double> to,
            const Box& box);

void run_on_cpu(int threads, const TierView& tier, const Step& step);

}  // namespace halostep::obstacle::multigrid
