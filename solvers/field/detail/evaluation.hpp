#pragma once

#include <halostep/core/precision.hpp>
#include <halostep/solvers/field/detail/plan.hpp>

namespace halostep::field {

/// Carries out a plan on a device, and keeps the targets' values there.
class Evaluation {
 public:
  /// The device memory that it takes.
  static double bytes(Law law, const Plan& plan);

  Evaluation(Device device, const Interaction& interaction, Precision precision,
             const Sources& sources, Plan plan);

  /// Does the sums until this fraction of the pairs is done. At 1 the values are complete.
  void advance_to(double fraction);

  /// Puts `factor` times some outputs of a box of targets into host memory, target by target.
  void read(const Targets& targets, Range outputs, double factor, const Box& box,
            std::span<double> to) const;
  /// All the outputs of a few targets, target by target.
  [[nodiscard]] std::vector<double> pick(const Targets& targets,
                                         std::span<const Index3> nodes) const;

 private:
  [[nodiscard]] Workspace workspace() const;
  void finish();

  Device device_;
  Interaction interaction_;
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
