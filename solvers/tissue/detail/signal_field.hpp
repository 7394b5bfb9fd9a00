#pragma once

#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/tissue/detail/lattice.hpp>
#include <halostep/solvers/tissue/problem.hpp>

namespace halostep::tissue {

/// One signal's levels. A rank works them out for its sites and one more all round, from the
/// secretion within the kernel's range.
class SignalField {
 public:
  SignalField(const Lattice& lattice, const Signal& signal);

  static double bytes(const Lattice& lattice, const Signal& signal);
  /// The floats that `spread` needs for any of these signals.
  static std::int64_t scratch_size(const Lattice& lattice, const std::vector<Signal>& signals);

  [[nodiscard]] View<float> secretion() const { return secretion_.view(); }
  [[nodiscard]] View<float> levels() const { return levels_.view(); }
  void load(const BoxReader<double>& read) const;

  /// One step, where all secretion lies within `sources`. Collective.
  void spread(const Box& sources, std::span<float> scratch);

 private:
  /// A Gaussian's factor on each axis, which has the cube root of its weight.
  struct Taps {
    Buffer<float> values;
    int radius;
  };

  void add_term(const Taps& taps, const Box& sources, std::span<float> scratch) const;

  Device device_;
  float retention_;
  SharedArray<float> secretion_;
  DistributedArray<float> levels_;
  std::vector<Taps> terms_;
};

}  // namespace halostep::tissue
