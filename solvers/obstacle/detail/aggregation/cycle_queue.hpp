#pragma once

#include <halostep/solvers/obstacle/detail/aggregation/level_operations.hpp>

namespace halostep::obstacle::aggregation {

/// One operation of a cycle, on all the nodes of a level.
struct CycleTask {
  enum class Kind : std::uint8_t {
    relax_from_zero,
    relax,
    find_defect,
    restrict_defect,
    add_correction,
    invert
  };

  Kind kind;
  std::uint8_t level;  ///< an index into the queue's levels
  std::uint8_t colour = 0;
  bool from_scratch = false;  ///< a relaxation goes from x to the scratch vector, or back
  float factor = 1;
};

/// What the tasks need of a level.
struct CycleLevel {
  SparseGraph graph;
  ListedMembers members;
  float *rhs, *x, *scratch;
  const double* inverse;
};

/// Carries out the tasks of a cycle in their order. A W-cycle visits its small levels hundreds of
/// times, and there a task costs a GPU less than its launch. Such tasks are collected, and one
/// block of threads does them all in one launch.
class CycleQueue {
 public:
  /// Tasks that one launch carries out. They travel in its arguments, which are limited to 4 KiB.
  struct Batch {
    static constexpr int capacity = 480;

    std::array<CycleTask, capacity> tasks;
    int count = 0;
  };

  CycleQueue() = default;
  CycleQueue(const Device& device, std::vector<CycleLevel> levels)
      : device_(device), levels_(std::move(levels)), on_device_(device, levels_) {}

  void submit(const CycleTask& task);
  /// Launches the collected tasks. Call it before anything else touches the vectors.
  void flush();

 private:
  Device device_ = Device::cpu(1);
  std::vector<CycleLevel> levels_;
  Buffer<CycleLevel> on_device_;
  Batch batch_{};
};

}  // namespace halostep::obstacle::aggregation
