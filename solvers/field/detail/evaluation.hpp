#pragma once

#include <halostep/core/precision.hpp>
#include <halostep/solvers/field/detail/plan.hpp>

namespace halostep::field {

/// Carries out a plan on a device, and keeps the targets' values there. The constructor uploads the
/// plan and queues the upward pass.
class Evaluation {
 public:
  /// The device memory that the evaluation of a plan needs.
  static double bytes(KernelForm form, const Plan& plan);

  Evaluation(Device device, const ScaledKernel& kernel, Precision precision, const Sources& sources,
             Plan plan);

  /// Sums patches until this fraction of all pairs is done. At 1 it also runs the downward pass,
  /// which completes the values. It must not be called again after that.
  void advance_to(double fraction);

  /// Copies `factor` times some outputs of a box of targets to the device's memory, target by
  /// target.
  void write(const Targets& targets, Range outputs, double factor, const Box& box,
             std::span<double> to) const;
  /// All the outputs of a few targets, target by target, in scaled units.
  [[nodiscard]] std::vector<double> values_at(const Targets& targets,
                                              std::span<const Index3> nodes) const;

 private:
  [[nodiscard]] PlanArrays arrays() const;
  void finish();

  Device device_;
  ScaledKernel kernel_;
  Precision precision_;
  Plan plan_;
  Buffer<Patch> patches_;
  Buffer<Range> ranges_;
  Buffer<double> coordinates_;
  Buffer<double> sources_;
  Buffer<double> values_;
  double all_pairs_;
  double pairs_done_ = 0;
  int patches_done_ = 0;
};

}  // namespace halostep::field
